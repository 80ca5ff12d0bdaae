#include "compiler/vectorize/bundler.h"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/base/status.h"
#include "compiler/vectorize/shuffle_networks.h"

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

// One mask move's worth of bools.
constexpr size_t kBoolsInAMask = 32;

// Unlike expressions can pair up in exponentially many ways. Past this, each gets its own vector.
constexpr int kMaxMixedBundles = 2000;

struct Distinct {
  Bundle lanes;
  std::vector<int64_t> positions;  // Of each original lane among them.
};

Distinct DistinctLanes(const Bundle& bundle) {
  Distinct distinct;
  absl::flat_hash_map<Lane, int64_t> seen;
  for (const Lane& lane : bundle) {
    const auto [entry, is_new] = seen.try_emplace(lane, std::ssize(distinct.lanes));
    if (is_new) distinct.lanes.push_back(lane);
    distinct.positions.push_back(entry->second);
  }
  return distinct;
}

}  // namespace

InstId Bundler::Build(Bundle bundle) {
  bundle.resize(std::bit_ceil(bundle.size()), bundle.back());
  for (Lane& lane : bundle) {
    if (!body_.Varies(lane.expr)) lane.iteration = 0;
  }
  if (const auto known = built_.find(bundle); known != built_.end()) return known->second;
  const InstId vector = BuildNew(bundle);
  built_.emplace(std::move(bundle), vector);
  return vector;
}

InstId Bundler::BuildNew(const Bundle& bundle) {
  const auto all = [&](auto predicate) { return std::ranges::all_of(bundle, predicate, &Lane::expr); };
  const ExprId first = bundle[0].expr;
  const DType type = body_[first].dtype;
  if (all([&](ExprId id) { return body_[id].kind == Kind::kLiteral; })) {
    std::vector<int64_t> literals;
    for (const Lane& lane : bundle) literals.push_back(body_[lane.expr].immediate);
    return builder_.Constant(type, std::move(literals));
  }

  Distinct distinct = DistinctLanes(bundle);
  const bool is_splat = distinct.lanes.size() == 1 && bundle.size() > 1;
  if (!is_splat) {
    if (const std::optional<InstId> loaded = TryLoad(bundle)) return *loaded;
    if (const std::optional<InstId> shuffled = TryByteShuffle(bundle)) return *shuffled;
  }
  // Repeated lanes are computed once if that takes fewer registers.
  const bool spans_registers = bundle.size() * ByteSize(type) > builder_.target().register_bytes;
  const bool halves = distinct.lanes.size() <= bundle.size() / 2;
  if (is_splat || (spans_registers && halves)) {
    return builder_.Shuffle(Build(distinct.lanes), std::move(distinct.positions));
  }

  if (const std::optional<InstId> totals = along_terms_ ? TryAlongTerms(bundle) : std::nullopt)
    return *totals;
  if (all([&](ExprId id) { return id == first; })) return BuildAlike(bundle);
  if (++mixed_bundles_ > kMaxMixedBundles) return BuildByKind(bundle, [](ExprId id) { return id; });
  if (all([&](ExprId id) { return body_.Signature(id) == body_.Signature(first); }))
    return BuildAlike(bundle);
  if (const std::optional<ExprId> lead = MergeableLead(bundle)) return BuildOp(bundle, *lead);
  return BuildByKind(bundle, [&](ExprId id) { return body_.Signature(id); });
}

InstId Bundler::BuildAlike(const Bundle& bundle) {
  const ScalarExpr& expr = body_[bundle[0].expr];
  switch (expr.kind) {
    case Kind::kParameter:
      return builder_.Add(
          {.kind = Inst::Kind::kParameter, .dtype = expr.dtype, .lanes = 1, .data = {expr.immediate}});
    case Kind::kLoad: {
      const std::optional<InstId> looked_up = TryLookup(bundle);
      return builder_.Cast(looked_up ? *looked_up : BuildGather(bundle), expr.dtype);
    }
    case Kind::kIndex: return BuildIndex(bundle);
    case Kind::kOp: {
      const Lane tallest =
          std::ranges::max(bundle, {}, [&](const Lane& lane) { return body_.Height(lane.expr); });
      return BuildOp(bundle, tallest.expr);
    }
    case Kind::kJoin: return BuildJoin(bundle);
    case Kind::kPart: return BuildParts(bundle);
    case Kind::kRequire:
      return builder_.Add({.kind = Inst::Kind::kRequire,
                           .dtype = expr.dtype,
                           .lanes = static_cast<int>(bundle.size()),
                           .operands = {Build(OperandsAt(bundle, 0)), Build(OperandsAt(bundle, 1)),
                                        Build(OperandsAt(bundle, 2))},
                           .data = {expr.immediate}});
    case Kind::kLiteral: break;
  }
  BITLATHE_UNREACHABLE();
}

// The tallest lane whose operation the others can do too, as `x >> 0` or `x & ones`.
std::optional<ExprId> Bundler::MergeableLead(const Bundle& bundle) const {
  // Lanes that differ only from one section to the next are cheaper to compute apart.
  const size_t section = kSectionBytes / ByteSize(body_[bundle[0].expr].dtype);
  bool differ_within_a_section = false;
  std::optional<ExprId> lead;
  for (size_t i = 0; i < bundle.size(); ++i) {
    const ExprId id = bundle[i].expr;
    const ScalarExpr& expr = body_[id];
    differ_within_a_section |= body_.Signature(id) != body_.Signature(bundle[i - i % section].expr);
    if (expr.kind != Kind::kOp || expr.op == Op::kFloorDiv || !RightIdentity(expr.op, expr.dtype)) continue;
    if (!lead || body_.Height(id) > body_.Height(*lead)) lead = id;
  }
  return differ_within_a_section ? lead : std::nullopt;
}

InstId Bundler::BuildOp(const Bundle& bundle, ExprId lead) {
  const ScalarExpr& model = body_[lead];
  std::vector<Bundle> operands(model.operands.size());
  absl::flat_hash_map<ExprId, ExprIds> aligned;
  for (const auto& [id, iteration] : bundle) {
    const auto [entry, is_new] = aligned.try_emplace(id, body_[id].operands);
    ExprIds& own = entry->second;
    if (is_new && !body_[id].Is(model.op))
      own = {id, body_.Literal(model.dtype, RightIdentity(model.op, model.dtype).value())};
    if (is_new && HasTrait(model.op, kCommutative)) {
      const auto likeness = [&](int a, int b) {
        return body_.Likeness(own[a], model.operands[0]) + body_.Likeness(own[b], model.operands[1]);
      };
      if (likeness(1, 0) > likeness(0, 1)) std::swap(own[0], own[1]);
    }
    for (size_t i = 0; i < own.size(); ++i) operands[i].push_back({own[i], iteration});
  }
  absl::InlinedVector<InstId, 3> vectors;
  for (Bundle& operand : operands) vectors.push_back(Build(std::move(operand)));
  if (model.op == Op::kCast) return builder_.Cast(vectors[0], model.dtype);
  if (model.op == Op::kBitcast) return builder_.Bitcast(vectors[0], model.dtype);
  return builder_.Apply(model.op, std::move(vectors));
}

// Computes each kind of lane in a vector of its own, and shuffles them together.
InstId Bundler::BuildByKind(const Bundle& bundle, absl::FunctionRef<int(ExprId)> kind_of) {
  std::map<int, Bundle> kinds;
  std::vector<LaneOf> lanes;
  for (const Lane& lane : bundle) {
    Bundle& kind = kinds[kind_of(lane.expr)];
    lanes.push_back({kNoInst, static_cast<int>(kind.size())});
    kind.push_back(lane);
  }
  absl::flat_hash_map<int, InstId> vectors;
  for (auto& [key, kind] : kinds) vectors[key] = Build(std::move(kind));
  for (size_t i = 0; i < bundle.size(); ++i) lanes[i].vector = vectors.at(kind_of(bundle[i].expr));
  return Assemble(builder_, lanes);
}

InstId Bundler::BuildJoin(const Bundle& bundle) {
  Bundle narrow;
  for (const auto& [id, iteration] : bundle) {
    for (ExprId operand : body_[id].operands) narrow.push_back({operand, iteration});
  }
  const DType narrow_type = body_[narrow[0].expr].dtype;
  const bool is_mask = narrow_type == DType::kBool;
  const size_t piece = std::min(
      narrow.size(), is_mask ? kBoolsInAMask : builder_.target().register_bytes / ByteSize(narrow_type));
  std::vector<InstId> pieces;
  for (auto first = narrow.begin(); first != narrow.end(); first += static_cast<int>(piece)) {
    const InstId vector = Build({first, first + static_cast<int>(piece)});
    pieces.push_back(is_mask ? builder_.Bitcast(vector, UnsignedOfSize(static_cast<int>(piece) / 8))
                             : vector);
  }
  return builder_.Bitcast(builder_.Concat(pieces), body_[bundle[0].expr].dtype);
}

InstId Bundler::BuildParts(const Bundle& bundle) {
  auto [wholes, picks] = DistinctLanes(OperandsAt(bundle, 0));
  const DType type = body_[bundle[0].expr].dtype;
  const int parts = ByteSize(body_[wholes[0].expr].dtype) / ByteSize(type);
  for (size_t i = 0; i < bundle.size(); ++i) picks[i] = picks[i] * parts + body_[bundle[i].expr].immediate;
  return builder_.Shuffle(builder_.Bitcast(Build(std::move(wholes)), type), std::move(picks));
}

InstId Bundler::BuildIndex(const Bundle& bundle) {
  std::vector<InstId> rows;
  std::vector<int64_t> offsets;
  for (const Lane& lane : bundle) {
    Address address = AddressOf(lane);
    offsets.push_back(std::exchange(address.offset, 0));
    rows.push_back(
        builder_.Add({.kind = Inst::Kind::kCounter, .dtype = DType::kInt64, .lanes = 1, .address = address}));
  }
  const bool one_row = std::ranges::count(rows, rows[0]) == std::ssize(rows);
  const InstId base =
      one_row ? builder_.Splat(rows[0], static_cast<int>(rows.size())) : builder_.Concat(rows);
  return builder_.Apply(Op::kAdd, {base, builder_.Constant(DType::kInt64, std::move(offsets))});
}

Bundle Bundler::OperandsAt(const Bundle& bundle, int position) const {
  Bundle operands;
  for (const auto& [id, iteration] : bundle) {
    const ExprId operand = body_[id].operands[position];
    operands.push_back({operand, body_.Varies(operand) ? iteration : 0});
  }
  return operands;
}

}  // namespace bitlathe
