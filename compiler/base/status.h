// How failures travel: a user's mistake is a Status, and a broken invariant is an InternalError.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace bitlathe {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// The refusal of a program or an input.
template <typename... Args>
Status InvalidArgument(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

// A bug in Bitlathe. It is thrown, so that it costs one request and not the server.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void FailCheck(const char* condition, const char* file, int line);

}  // namespace bitlathe

// Asserts an invariant, in every build type.
#define BITLATHE_CHECK(condition) \
  ((condition) ? void() : ::bitlathe::FailCheck(#condition, __FILE_NAME__, __LINE__))
#define BITLATHE_UNREACHABLE() ::bitlathe::FailCheck("unreachable", __FILE_NAME__, __LINE__)

#define BITLATHE_TRY(expression)                                              \
  do {                                                                        \
    if (::absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

// BITLATHE_ASSIGN(Shape shape, Broadcast(a, b)); declares or assigns, or returns the error.
#define BITLATHE_ASSIGN(target, ...) \
  BITLATHE_ASSIGN_VIA(BITLATHE_JOIN(result_, __LINE__), target, __VA_ARGS__)
#define BITLATHE_ASSIGN_VIA(result, target, ...)       \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define BITLATHE_JOIN(a, b) BITLATHE_JOIN_TOKENS(a, b)
#define BITLATHE_JOIN_TOKENS(a, b) a##b
