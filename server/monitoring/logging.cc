#include "server/monitoring/logging.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "proto/wire/utf8.h"
#include "server/monitoring/library_logs.h"

namespace bitlathe::server {
namespace {

thread_local LogScope* current_scope = nullptr;

struct Line {
  std::string time;
  std::string level;
  std::string message;
  std::optional<CallFields> call;
};

// Nothing is left that ends a line or steers a terminal.
std::string Escaped(const std::string& text) {
  // In UTF-8, 0xC2 begins the C1 controls, and 0xE2 the line separators and the marks that reorder text.
  const bool is_harmless = text.find_first_of("\xC2\xE2") == std::string::npos && wire::IsUtf8(text);
  return absl::StrReplaceAll(is_harmless ? absl::Utf8SafeCHexEscape(text) : absl::CHexEscape(text),
                             {{R"(\\)", R"(\\)"}, {R"(\')", "'"}, {R"(\")", "\""}});
}

std::string AsText(const Line& line) {
  std::string text = fmt::format("{} {} ", line.time, line.level);
  if (line.call) {
    text +=
        fmt::format("[{}] {} from {}", line.call->request_id, line.call->method, Escaped(line.call->peer));
    if (const auto& outcome = line.call->outcome) {
      text += fmt::format(" in {:.3f} ms, {}", 1e3 * outcome->seconds, outcome->code);
    }
    text += ": ";
  }
  return text + Escaped(line.message);
}

std::string AsJson(const Line& line) {
  nlohmann::ordered_json object = {{"time", line.time}, {"level", line.level}, {"message", line.message}};
  if (line.call) {
    object["request_id"] = line.call->request_id;
    object["method"] = line.call->method;
    object["peer"] = line.call->peer;
    if (const auto& outcome = line.call->outcome) {
      object["code"] = outcome->code;
      object["seconds"] = outcome->seconds;
    }
  }
  return object.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

// It runs on the thread that logs.
class Formatter : public spdlog::formatter {
 public:
  explicit Formatter(std::string (*write)(const Line&)) : write_(write) {}

  void format(const spdlog::details::log_msg& event, spdlog::memory_buf_t& buffer) override {
    const auto level = spdlog::level::to_string_view(event.level);
    Line line{absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(event.time), absl::UTCTimeZone()),
              {level.begin(), level.end()},
              {event.payload.begin(), event.payload.end()}};
    if (current_scope != nullptr) line.call = current_scope->Fields();
    const std::string text = write_(line) + '\n';
    buffer.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<Formatter>(write_); }

 private:
  std::string (*write_)(const Line&);
};

}  // namespace

void StartLogging(const LogOptions& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("bitlathe"));
  spdlog::set_formatter(std::make_unique<Formatter>(options.format == "json" ? AsJson : AsText));
  spdlog::set_level(spdlog::level::from_str(options.level));
  ForwardLibraryLogs();
}

LogScope::LogScope() : outer_(std::exchange(current_scope, this)) {}

LogScope::~LogScope() { current_scope = outer_; }

}  // namespace bitlathe::server
