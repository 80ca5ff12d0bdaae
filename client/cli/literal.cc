#include "client/cli/literal.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "client/cli/scanner.h"
#include "compiler/eval/evaluate.h"

namespace bitlathe::cli {
namespace {

struct Number {
  // What NumPy takes it for by itself: bool, int64, uint64 or float64. An integer past 64 bits has none.
  std::optional<DType> dtype;
  __int128 integer = 0;
  double real = 0;
  std::string_view text;
};

std::optional<Number> ParseInteger(std::string digits, bool negative) {
  int base = 10;
  if (digits.size() > 2 && digits[0] == '0') {
    constexpr std::string_view kPrefixes = "bBoOxX";
    constexpr std::array kBases = {2, 8, 16};
    if (const size_t found = kPrefixes.find(digits[1]); found != std::string_view::npos) {
      base = kBases[found / 2];
      digits.erase(0, 2);
    }
  }
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (error == std::errc::invalid_argument || *end != '\0') return std::nullopt;
  const __int128 value = negative ? -__int128{magnitude} : __int128{magnitude};
  if (error != std::errc() || value < INT64_MIN) return Number{};
  return Number{value > INT64_MAX ? DType::kUint64 : DType::kInt64, value, static_cast<double>(value)};
}

std::optional<Number> ParseNumber(std::string_view text) {
  if (text == "True" || text == "true") return Number{DType::kBool, 1, 1, text};
  if (text == "False" || text == "false") return Number{DType::kBool, 0, 0, text};
  std::string plain(text);
  std::erase(plain, '_');
  const size_t sign = plain.find_first_of("+-") == 0 ? 1 : 0;
  std::optional<Number> number = ParseInteger(plain.substr(sign), plain.starts_with('-'));
  if (!number || !number->dtype) {
    char* end = nullptr;
    const double real = std::strtod(plain.c_str(), &end);
    if (plain.empty() || *end != '\0') return std::nullopt;
    number = Number{number ? std::nullopt : std::optional(DType::kFloat64), 0, real};
  }
  number->text = text;
  return number;
}

// Appends the elements, and gives the shape.
StatusOr<Shape> ParseNested(Scanner& scanner, int depth, std::vector<Number>& numbers) {
  const bool is_list = scanner.Take("[");
  if (!is_list && !scanner.Take("(")) {
    const std::string_view token = scanner.TakeUntil(",]) \t\r\n");
    const std::optional<Number> number = ParseNumber(token);
    if (!number) return InvalidArgument("'{}' is not a number", token);
    numbers.push_back(*number);
    return Shape();
  }
  if (depth == kMaxRank) return InvalidArgument("the lists nest deeper than {}", kMaxRank);
  const std::string_view close = is_list ? "]" : ")";
  Shape shape;
  int64_t count = 0;
  for (bool has_comma = true; !scanner.Take(close); ++count) {
    if (!has_comma || scanner.AtEnd())
      return InvalidArgument("expected ',' or '{}' at '{}'", close, scanner.rest());
    BITLATHE_ASSIGN(const Shape item, ParseNested(scanner, depth + 1, numbers));
    if (count > 0 && item != shape) return InvalidArgument("its rows differ in length");
    shape = item;
    has_comma = scanner.Take(",");
    if (!is_list && count == 0 && !has_comma && scanner.Take(close)) return shape;  // (3) is 3.
  }
  shape.insert(shape.begin(), count);
  return shape;
}

StatusOr<DType> CommonType(const std::vector<Number>& numbers) {
  DType common = numbers.empty() ? DType::kFloat64 : DType::kBool;
  for (const Number& number : numbers) {
    if (!number.dtype) return InvalidArgument("{} does not fit in 64 bits", number.text);
    if (*number.dtype == DType::kBool || *number.dtype == common) continue;
    common = common == DType::kBool ? *number.dtype : DType::kFloat64;
  }
  return common;
}

StatusOr<Bits> Convert(const Number& number, DType dtype) {
  if (dtype == DType::kBool) return Bits{number.real != 0};
  if (IsFloat(dtype))
    return Evaluate(Op::kCast, dtype, DType::kFloat64, {{std::bit_cast<Bits>(number.real)}});
  __int128 value = number.integer;
  if (number.dtype == DType::kFloat64) {
    if (number.real != std::trunc(number.real))
      return InvalidArgument("{} is not a whole number", number.text);
    value = static_cast<__int128>(std::clamp(number.real, -0x1p100, 0x1p100));
  }
  const __int128 lowest = IsSigned(dtype) ? -__int128{SignBit(dtype)} : 0;
  if (!number.dtype || value < lowest || value > lowest + AllOnes(dtype)) {
    return InvalidArgument("{} does not fit in {}", number.text, DTypeName(dtype));
  }
  return static_cast<Bits>(value) & AllOnes(dtype);
}

}  // namespace

bool LooksLikeLiteral(std::string_view text) {
  Scanner scanner(text);
  if (scanner.Take("[") || scanner.Take("(")) return true;
  return ParseNumber(scanner.TakeUntil(", ")).has_value();
}

StatusOr<Tensor> ParseLiteral(std::string_view text, std::optional<DType> dtype) {
  Scanner scanner(text);
  std::vector<Number> numbers;
  BITLATHE_ASSIGN(const Shape shape, ParseNested(scanner, 0, numbers));
  if (!scanner.AtEnd()) return InvalidArgument("unexpected '{}' (a list needs brackets)", scanner.rest());
  BITLATHE_ASSIGN(const DType type, dtype ? *dtype : CommonType(numbers));
  Tensor tensor = Tensor::Allocate({type, shape});
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    BITLATHE_ASSIGN(const Bits bits, Convert(numbers[i], type));
    tensor.Set(i, bits);
  }
  return tensor;
}

}  // namespace bitlathe::cli
