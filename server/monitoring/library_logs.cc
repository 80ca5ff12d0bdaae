// Older releases of each library have a hook of their own, and newer ones log through Abseil.
#include "server/monitoring/library_logs.h"

#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <string>

#ifdef BITLATHE_HAS_ABSL_LOG
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>
#endif
#if GOOGLE_PROTOBUF_VERSION < 4022000
#include <google/protobuf/stubs/logging.h>
#endif

namespace bitlathe::server {
namespace {

// Never destroyed: gRPC's threads outlive `main`, and so spdlog's registry.
spdlog::logger& Logger() {
  static const auto* const logger = new std::shared_ptr<spdlog::logger>(spdlog::default_logger());
  return **logger;
}

void Forward(const char* library, bool is_problem, const std::string& message) {
  Logger().log(is_problem ? spdlog::level::warn : spdlog::level::debug, "{}: {}", library, message);
}

#ifdef BITLATHE_HAS_ABSL_LOG
class AbseilSink : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    Forward("gRPC", entry.log_severity() >= absl::LogSeverity::kWarning, std::string(entry.text_message()));
  }
};
#endif

}  // namespace

void ForwardLibraryLogs() {
  Logger();
#ifdef BITLATHE_HAS_ABSL_LOG
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new AbseilSink);
#endif
#ifdef BITLATHE_HAS_GPR_LOG
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Forward("gRPC", entry->severity == GPR_LOG_SEVERITY_ERROR, entry->message);
  });
#endif
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
        Forward("protobuf", level != google::protobuf::LOGLEVEL_INFO, message);
      });
#endif
}

}  // namespace bitlathe::server
