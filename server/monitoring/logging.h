// The log: one line for each event on standard error, as text or as JSON. Write to it with spdlog. A
// message may quote anything that a user sent, since it is escaped here.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bitlathe::server {

struct LogOptions {
  std::string level = "info";   // debug, info, warning or error.
  std::string format = "text";  // Or json.
};

// Also takes over what gRPC and protobuf log.
void StartLogging(const LogOptions& options);

// What a line says of the call that it is about.
struct CallFields {
  std::string request_id;
  std::string_view method;
  std::string peer;
  // Only on the line that ends a request.
  struct Outcome {
    std::string code;
    double seconds;
  };
  std::optional<Outcome> outcome;
};

// While one lives, every line that its thread logs is about its call.
class LogScope {
 public:
  LogScope();
  LogScope(const LogScope&) = delete;
  LogScope& operator=(const LogScope&) = delete;

  // Asked only when a line is written.
  virtual CallFields Fields() = 0;

 protected:
  ~LogScope();

 private:
  LogScope* outer_;
};

}  // namespace bitlathe::server
