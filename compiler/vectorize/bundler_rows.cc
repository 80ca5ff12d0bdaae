// Short reductions whose terms lie side by side in memory. Each is loaded as it lies, and the partial totals
// of all the lanes are then combined together, which costs less than transposing the terms.
#include <algorithm>

#include "compiler/vectorize/addends.h"
#include "compiler/vectorize/bundler.h"
#include "compiler/vectorize/lane_sums.h"

namespace bitlathe {

std::optional<InstId> Bundler::TryAlongTerms(const Bundle& bundle) {
  const ScalarExpr& first = body_[bundle[0].expr];
  const size_t group = body_.AdjacentTerms(bundle[0].expr).size();
  if (group == 0) return std::nullopt;
  std::vector<ExprId> terms;
  for (const Lane& lane : bundle) {
    const std::span<const ExprId> own = body_.AdjacentTerms(lane.expr);
    if (!body_[lane.expr].Is(first.op) || own.size() != group) return std::nullopt;
    terms.insert(terms.end(), own.begin(), own.end());
  }

  std::optional<Addends> addends = first.op == Op::kAdd ? AsAddends(body_, terms) : std::nullopt;
  if (addends) {
    // Widening adds neighbours, which must belong to one total.
    const DType narrow = body_[addends->values[0]].dtype;
    const size_t neighbours = narrow == DType::kUint8 ? 8 : ByteSize(first.dtype) / ByteSize(narrow);
    if (group < neighbours || terms.size() * ByteSize(narrow) < kSectionBytes) addends.reset();
  }
  // A sum of truncated terms is the truncated sum.
  const auto truncates = [&](ExprId id) {
    if (!body_[id].Is(Op::kCast)) return false;
    const DType wide = body_[body_[id].operands[0]].dtype;
    return IsInteger(wide) && ByteSize(wide) > ByteSize(first.dtype) &&
           wide == body_[body_[terms[0]].operands[0]].dtype;
  };
  if (addends) {
    terms = addends->values;
  } else if (first.op == Op::kAdd && std::ranges::all_of(terms, truncates)) {
    for (ExprId& term : terms) term = body_[term].operands[0];
  }

  const size_t count =
      std::min<size_t>(terms.size(), builder_.target().register_bytes / ByteSize(body_[terms[0]].dtype));
  const auto build = [&](std::span<const ExprId> all, size_t start) {
    Bundle lanes;
    for (size_t i = start; i < start + count; ++i) lanes.push_back({all[i], bundle[i / group].iteration});
    return Build(std::move(lanes));
  };
  std::vector<InstId> partials;
  for (size_t start = 0; start < terms.size();) {
    std::vector<InstId> vectors;
    for (const size_t end = start + std::max(group, count); start < end; start += count) {
      const InstId values = build(terms, start);
      const bool multiplies = addends && !addends->factors.empty();
      vectors.push_back(multiplies ? SumOfPairProducts(builder_, values, build(addends->factors, start))
                                   : values);
    }
    partials.push_back(
        addends ? WideningSum(builder_, std::move(vectors), addends->largest, ByteSize(first.dtype))
                : CombineVectors(builder_, first.op, std::move(vectors)));
  }
  return builder_.Cast(CombineGroups(builder_, first.op, partials, static_cast<int>(bundle.size())),
                       first.dtype);
}

}  // namespace bitlathe
