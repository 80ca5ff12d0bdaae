#include "proto/wire/messages.h"

#include <absl/strings/escaping.h>
#include <unistd.h>

#include <array>

#include "proto/busy.h"

namespace bitlathe::wire {

v1::Error ToError(const Status& status) {
  constexpr size_t kMaxBytes = 2000;  // Percent-encoding may triple it.
  std::string text(status.message());
  if (text.size() > kMaxBytes) {
    size_t end = kMaxBytes;
    while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 character.
    text.replace(end, std::string::npos, "...");
  }
  v1::Error error;
  error.set_code(static_cast<int>(status.code()));
  error.set_message(std::move(text));
  return error;
}

Status FromError(const v1::Error& error) {
  const auto code =
      error.code() == 0 ? absl::StatusCode::kUnknown : static_cast<absl::StatusCode>(error.code());
  return {code, error.message()};
}

std::string UnguessableId() {
  std::array<char, 16> bytes{};
  BITLATHE_CHECK(getentropy(bytes.data(), bytes.size()) == 0);
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok() || IsBusy(status)) return status;
  return {status.code(), fmt::format("{}: {}", context, std::string(status.message()))};
}

}  // namespace bitlathe::wire
