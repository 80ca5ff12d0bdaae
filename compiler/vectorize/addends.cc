#include "compiler/vectorize/addends.h"

#include <algorithm>

namespace bitlathe {
namespace {

Bits Magnitude(const ValueFacts& facts) { return static_cast<Bits>(std::max(facts.max, -facts.min)); }

std::optional<Addends> AsProducts(ScalarBody& body, std::span<const ExprId> terms) {
  const int size = ByteSize(body[terms[0]].dtype);
  if (size < 4) return std::nullopt;
  Addends products{.largest = 1};
  for (const ExprId term : terms) {
    const bool is_converted = body[term].Is(Op::kCast);
    const ScalarExpr& product = body[is_converted ? body[term].operands[0] : term];
    if (!product.Is(Op::kMul) || !IsInteger(product.dtype)) return std::nullopt;
    const ValueFacts a = body.FactsOf(product.operands[0]);
    const ValueFacts b = body.FactsOf(product.operands[1]);
    if (!a.FitsIn(DType::kInt16) || !b.FitsIn(DType::kInt16)) return std::nullopt;
    const auto [min, max] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
    const ValueFacts pair{.min = 2 * min, .max = 2 * max};
    const bool may_wrap =
        !ValueFacts{.min = min, .max = max}.FitsIn(product.dtype) || !pair.FitsIn(DType::kInt32);
    // Wrapping at 32 bits is harmless in a sum of that width.
    if (may_wrap && (size > 4 || ByteSize(product.dtype) < 4)) return std::nullopt;
    products.values.push_back(body.LowHalfWord(product.operands[0]));
    products.factors.push_back(body.LowHalfWord(product.operands[1]));
    products.largest = std::max(products.largest, 2 * Magnitude(pair) + 1);
  }
  return products;
}

}  // namespace

std::optional<Addends> AsAddends(ScalarBody& body, std::span<const ExprId> terms) {
  const ScalarExpr& first = body[terms[0]];
  if (!IsInteger(first.dtype)) return std::nullopt;
  if (std::optional<Addends> products = AsProducts(body, terms)) return products;
  if (!first.Is(Op::kCast)) return std::nullopt;
  const DType narrow = body[first.operands[0]].dtype;
  if (IsFloat(narrow) || ByteSize(narrow) >= ByteSize(first.dtype)) return std::nullopt;
  Addends addends{.largest = 1};
  for (const ExprId term : terms) {
    if (!body[term].Is(Op::kCast) || body[body[term].operands[0]].dtype != narrow) return std::nullopt;
    const ExprId value = body[term].operands[0];
    const Bits magnitude = Magnitude(body.FactsOf(value));
    addends.largest = std::max(addends.largest,
                               IsSigned(narrow) ? std::min(2 * magnitude + 1, AllOnes(narrow)) : magnitude);
    addends.values.push_back(narrow == DType::kBool ? body.Apply(Op::kCast, DType::kUint8, {value}) : value);
  }
  return addends;
}

}  // namespace bitlathe
