#pragma once

#include <fmt/core.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>

#include <string>

namespace bitlathe::wire {

// Keeps the first complaint of protobuf's text parser, as "line:column: cause".
class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int column, const std::string& message) override {
#else
  void RecordError(int line, int column, absl::string_view message) override {
#endif
    if (text.empty()) text = fmt::format("{}:{}: {}", line + 1, column + 1, message);
  }

  std::string text;
};

}  // namespace bitlathe::wire
