#include "client/cli/session.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "client/cli/input_value.h"
#include "client/cli/local_engine.h"
#include "client/cli/mapped_file.h"
#include "client/cli/owner.h"
#include "client/cli/program_file.h"
#include "client/cli/resident_value.h"
#include "client/cli/saving.h"
#include "compiler/base/footprint.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

// Redraws one line of standard error, at each new percent of a transfer that is long enough to notice.
class ProgressLine {
 public:
  void operator()(const client::Progress& progress) {
    if (progress.total_bytes < kMinBytes) return;
    const int64_t percent = 100 * progress.done_bytes / progress.total_bytes;
    if (percent == std::exchange(percent_, percent)) return;
    fmt::print(stderr, "\r{} {} MiB: {:3}%{}", progress.sending ? "sending" : "receiving",
               progress.total_bytes >> 20, percent, percent == 100 ? "\n" : "");
  }

 private:
  static constexpr int64_t kMinBytes = int64_t{16} << 20;
  int64_t percent_ = -1;
};

StatusOr<client::ClientOptions> ClientOptionsFor(const CommandLine& line) {
  client::ClientOptions options{.retries = line.retries, .token_file = line.token_file};
  if (line.has_tls) options.tls = line.tls;
  if (line.timeout_seconds > 0) {
    options.timeout =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(line.timeout_seconds));
  }
  if (line.command != Command::kBench && (line.progress || isatty(STDERR_FILENO) != 0)) {
    options.on_progress = ProgressLine();
  }
  if (line.keep || line.command == Command::kPut || line.command == Command::kList) {
    BITLATHE_ASSIGN(options.owner, OwnerSecret());
  }
  return options;
}

}  // namespace

StatusOr<Session> Session::Open(const CommandLine& line) {
  Session session;
  if (!line.server.empty()) {
    BITLATHE_ASSIGN(client::ClientOptions options, ClientOptionsFor(line));
    session.client_.emplace(line.server, std::move(options));
    return session;
  }
  BITLATHE_ASSIGN(session.local_, LocalEngine::Create(line));
  return session;
}

StatusOr<client::Request> Session::ReadRequest(const CommandLine& line) {
  client::Request request;
  BITLATHE_ASSIGN(request.program, ReadProgram(line.program));
  for (const std::string& argument : line.inputs) {
    StatusOr<client::Input> input = ReadInput(argument, line);
    if (!input.ok()) return wire::WithContext(input.status(), argument);
    request.inputs.push_back(*std::move(input));
  }
  v1::EngineKind engine{};
  BITLATHE_CHECK(v1::EngineKind_Parse("ENGINE_KIND_" + absl::AsciiStrToUpper(line.engine), &engine));
  request.options.set_engine(engine);
  request.options.set_no_optimize(line.no_optimize);
  return request;
}

StatusOr<client::Input> Session::ReadInput(const std::string& argument, const CommandLine& line) {
  const size_t equals = argument.find('=');
  client::Input input{argument.substr(0, equals)};
  const std::string text = argument.substr(equals + 1);
  if (client_ && IsResidentValue(text)) {
    BITLATHE_ASSIGN(input.value, FindResident(text, *client_));
  } else {
    const bool may_stream = local_ != nullptr && line.command == Command::kRun && IsBare(line.output);
    BITLATHE_ASSIGN(StoredArray array, ReadValue(text,
                                                 {input.name, line.seed, line.command == Command::kExplain,
                                                  may_stream ? &local_->stream : nullptr},
                                                 pool_));
    if (line.command == Command::kBench) {  // It times memory, and not a file's pages.
      BITLATHE_ASSIGN(const Tensor memory, pool_.Allocate(array.tensor.type()));
      array.tensor = MovedInto(memory, array.tensor);
    }
    input.value = array.tensor;
    input.big_endian = array.big_endian;
    input.element = array.element;
  }
  return input;
}

StatusOr<client::Result> Session::Execute(const client::Request& request) {
  return client_ ? client_->Execute(request) : local_->Execute(request);
}

StatusOr<client::Result> Session::Compile(const client::Request& request) {
  return client_ ? client_->Compile(request) : local_->Compile(request);
}

StatusOr<std::string> Session::Explain(const client::Request& request, v1::Stage stage) {
  return client_ ? client_->Explain(request, stage) : local_->Explain(request, stage);
}

StatusOr<v1::Stats> Session::Stats() { return client_ ? client_->Stats() : local_->Stats(); }

}  // namespace bitlathe::cli
