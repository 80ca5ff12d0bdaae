#include "compiler/frontend/text/literals.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include "compiler/frontend/limits.h"

namespace bitlathe::frontend {

StatusOr<Value> NumberLiteral(std::string_view token) {
  if (token.size() > kMaxNumberBytes)
    return InvalidArgument("this number is past the limit of {} bytes", kMaxNumberBytes);
  std::string digits = absl::AsciiStrToLower(std::string(token));
  std::erase(digits, '_');
  Status malformed = InvalidArgument("`{:.40}` is not a number", token);

  int base = 10;
  if (digits.starts_with("0x")) base = 16;
  if (digits.starts_with("0o")) base = 8;
  if (digits.starts_with("0b")) base = 2;
  if (base == 10 && digits.find_first_of(".e") != std::string::npos) {
    double real = 0;
    return absl::SimpleAtod(digits, &real) ? StatusOr<Value>(real) : malformed;
  }
  Int integer;
  if (integer.set_str(digits.substr(base == 10 ? 0 : 2), base) != 0) return malformed;
  if (base == 10 && digits.starts_with('0') && integer != 0) {
    return InvalidArgument("a decimal integer cannot start with 0: write 0o for octal");
  }
  if (mpz_sizeinbase(integer.get_mpz_t(), 2) > kMaxIntegerBits) {
    return InvalidArgument("this integer is past the limit of {} bits", kMaxIntegerBits);
  }
  return integer;
}

StatusOr<StringLiteral> ReadStringLiteral(std::string_view token) {
  const std::string prefix = absl::AsciiStrToLower(std::string(token.substr(0, token.find_first_of("'\""))));
  const auto has = [&](char letter) { return prefix.find(letter) != std::string::npos; };
  if (has('b')) return InvalidArgument("bytes literals are not supported: write np.array([...], np.uint8)");
  token.remove_prefix(prefix.size());
  const size_t quotes = token.size() >= 6 && token[1] == token[0] && token[2] == token[0] ? 3 : 1;
  StringLiteral literal{std::string(token.substr(quotes, token.size() - 2 * quotes)), has('f')};
  if (has('r')) return literal;
  // Python's escapes are C's, except that \xNN is a character and not a byte, and that an unknown one,
  // as docstrings often have, is left alone.
  const std::string escaped =
      absl::StrReplaceAll(literal.content, {{R"(\\)", R"(\\)"}, {R"(\x)", R"(\u00)"}});
  if (std::string unescaped; absl::CUnescape(escaped, &unescaped)) literal.content = unescaped;
  return literal;
}

}  // namespace bitlathe::frontend
