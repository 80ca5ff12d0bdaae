#include "compiler/frontend/text/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <compare>

#include "compiler/eval/evaluate.h"
#include "compiler/frontend/limits.h"

namespace bitlathe::frontend {
namespace {

int64_t BitLength(const Int& integer) { return static_cast<int64_t>(mpz_sizeinbase(integer.get_mpz_t(), 2)); }

Status TooLarge() { return InvalidArgument("this integer is past the limit of {} bits", kMaxIntegerBits); }

// Rounded once, as Python's is: the quotient is taken to 64 bits or more, with any remainder kept in the
// last.
double Quotient(const Int& a, const Int& b) {
  const int64_t shift = std::max<int64_t>(0, 64 + BitLength(b) - BitLength(a));
  const Int scaled = abs(a) << shift;
  Int quotient = scaled / abs(b);
  if (quotient * abs(b) != scaled) quotient |= 1;
  const double magnitude = std::ldexp(NearestDouble(quotient), static_cast<int>(-shift));
  return (a < 0) != (b < 0) ? -magnitude : magnitude;
}

StatusOr<Value> FloatArithmetic(std::string_view op, double a, double b) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  if (op == "//" || op == "%") {
    const std::array operands = {std::bit_cast<Bits>(a), std::bit_cast<Bits>(b)};
    return std::bit_cast<double>(
        Evaluate(op == "%" ? Op::kMod : Op::kFloorDiv, DType::kFloat64, DType::kFloat64, operands));
  }
  if (op != "**") return InvalidArgument("`{}` is not defined for floats", op);
  if (a == 0 && b < 0) return InvalidArgument("division by zero");
  if (a < 0 && b != std::trunc(b)) return InvalidArgument("this power is complex: write the number with `j`");
  return std::pow(a, b);
}

StatusOr<Int> IntegerArithmetic(std::string_view op, const Int& a, const Int& b) {
  if (op == "+") return Int(a + b);
  if (op == "-") return Int(a - b);
  if (op == "*") return Int(a * b);
  if (op == "&") return Int(a & b);
  if (op == "|") return Int(a | b);
  if (op == "^") return Int(a ^ b);
  Int result;
  if (op == "//" || op == "%") {
    (op == "%" ? mpz_fdiv_r : mpz_fdiv_q)(result.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
    return result;
  }
  if (b < 0) return InvalidArgument("a Python int cannot be shifted by a negative count");
  // Any larger count gives the same result or one past the limit. This one keeps its parity.
  const uint64_t count = b > kMaxIntegerBits ? kMaxIntegerBits + 2 + (b.get_ui() & 1) : b.get_ui();
  if (op == "<<") return Int(a << count);
  if (op == ">>") return Int(a >> count);
  BITLATHE_CHECK(op == "**");
  if ((BitLength(a) - 1) * count > kMaxIntegerBits) return TooLarge();
  mpz_pow_ui(result.get_mpz_t(), a.get_mpz_t(), count);
  return result;
}

std::partial_ordering Order(const Value& a, const Value& b) {
  if (a.IsInteger() && b.IsInteger()) return cmp(a.integer(), b.integer()) <=> 0;
  if (a.IsInteger() && !std::isnan(b.real())) return cmp(a.integer(), b.real()) <=> 0;
  if (b.IsInteger() && !std::isnan(a.real())) return 0 <=> cmp(b.integer(), a.real());
  return a.real() <=> b.real();
}

}  // namespace

StatusOr<Value> NumberArithmetic(std::string_view op, const Value& a, const Value& b) {
  if ((op == "/" || op == "//" || op == "%") && b.real() == 0) return InvalidArgument("division by zero");
  if (!a.IsInteger() || !b.IsInteger() || (op == "**" && b.integer() < 0))
    return FloatArithmetic(op, a.real(), b.real());
  if (op == "/") return Quotient(a.integer(), b.integer());
  BITLATHE_ASSIGN(Int result, IntegerArithmetic(op, a.integer(), b.integer()));
  if (BitLength(result) > kMaxIntegerBits) return TooLarge();
  if (a.is<bool>() && b.is<bool>() && (op == "&" || op == "|" || op == "^")) return result != 0;
  return result;
}

bool CompareNumbers(std::string_view op, const Value& a, const Value& b) {
  const std::partial_ordering order = Order(a, b);
  if (op == "==") return std::is_eq(order);
  if (op == "!=") return std::is_neq(order);
  if (op == "<") return std::is_lt(order);
  if (op == "<=") return std::is_lteq(order);
  return op == ">" ? std::is_gt(order) : std::is_gteq(order);
}

}  // namespace bitlathe::frontend
