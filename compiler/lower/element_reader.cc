#include "compiler/lower/element_reader.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/base/checkpoint.h"
#include "compiler/lower/index_periods.h"
#include "compiler/lower/materialize.h"
#include "compiler/lower/too_intricate.h"

namespace bitlathe {
namespace {

// Planning this much takes about a second, and compiling the result would take far longer.
constexpr int64_t kBaseSteps = 1 << 20;
constexpr int64_t kStepsForEachNode = 4;

// A gather that reads fewer than one in so many of its source's elements computes them one by one.
constexpr int64_t kSparseGather = 16;

// Whether each element is one element of one operand.
bool Forwards(Op op) {
  return op == Op::kView || op == Op::kReshape || op == Op::kConcat || op == Op::kUpdate;
}

__int128 LeastOf(DType type) { return IsSigned(type) ? -static_cast<__int128>(SignBit(type)) : 0; }
__int128 GreatestOf(DType type) { return IsSigned(type) ? SignBit(type) - 1 : AllOnes(type); }

}  // namespace

FusionContext::FusionContext(const Graph& graph, std::span<const Dims> input_strides, Plan* plan)
    : graph(graph),
      plan(*plan),
      storage(graph, input_strides, &plan->buffers),
      exprs(plan->buffers),
      periods_(IndexPeriods(graph)) {}

void FusionContext::Spend(int64_t steps) {
  Checkpoint();
  const int64_t limit = kBaseSteps + kStepsForEachNode * graph.size();
  steps_ += steps;
  if (steps_ <= limit) return;
  throw TooIntricate(fmt::format(
      "planning the program's loops takes more than the limit of {} steps: use the interpreter, or fewer "
      "pieces and overlapping assignments",
      limit));
}

const ValueFacts& FusionContext::FactsOf(NodeId node) {
  if (facts_.empty()) facts_ = AnalyzeValues(graph);
  return facts_[node];
}

const std::vector<int64_t>& FusionContext::PieceStarts(NodeId concat) {
  std::vector<int64_t>& starts = piece_starts_[concat];
  if (starts.empty()) {
    const int axis = graph[concat].as<AxisAttrs>().axis;
    starts.push_back(0);
    for (NodeId piece : graph[concat].operands) starts.push_back(starts.back() + graph[piece].shape()[axis]);
  }
  return starts;
}

int FusionContext::CheckOf(NodeId require) {
  const auto [entry, is_new] = checks_.try_emplace(require, static_cast<int>(plan.checks.size()));
  if (is_new) plan.checks.push_back({graph[require].dtype(), graph[require].as<RequireAttrs>()});
  return entry->second;
}

std::nullopt_t ElementReader::Blocked(NodeId node) {
  obstacle_ = node;
  return std::nullopt;
}

std::optional<NodeId> ElementReader::LostCheck(const Nest& nest) const {
  if (checks_.empty()) return std::nullopt;
  std::vector<ExprId> body = nest.Body(exprs_);
  std::ranges::sort(body);
  for (const auto& [node, expr] : checks_) {
    if (exprs_[expr].kind == ScalarExpr::Kind::kRequire && !std::ranges::binary_search(body, expr))
      return node;
  }
  return std::nullopt;
}

// Only Compute recurses, and the cost model bounds how deep.
std::optional<ExprId> ElementReader::Read(NodeId id, const Affine& position) {
  Element element{id, position};
  while (true) {
    context_.Spend(1);
    if (const std::optional<Bits> splat = graph_.SplatValue(element.node)) {
      return exprs_.Literal(graph_[element.node].dtype(), *splat);
    }
    if (element.node != root_) {
      if (const auto home = context_.storage.Find(element.node)) return Load(*home, element);
    }
    if (!Forwards(graph_[element.node].op)) break;
    std::optional<Element> next = Forward(element);
    if (!next) return Blocked(element.node);
    element = *std::move(next);
  }
  if (const auto known = known_.find(std::pair(element.node, element.position)); known != known_.end()) {
    return known->second;
  }
  const std::optional<ExprId> value = Compute(element);
  if (value) known_.emplace(std::pair(element.node, std::move(element.position)), *value);
  return value;
}

std::optional<ElementReader::Element> ElementReader::Forward(const Element& element) {
  const Node& node = graph_[element.node];
  if (node.op == Op::kConcat) return ForwardConcat(element);
  if (node.op == Op::kUpdate) return ForwardUpdate(element);
  const NodeId source = node.operands[0];
  if (node.op == Op::kReshape) return Element{source, element.position};
  const Layout layout = Layout::RowMajor(graph_[source].shape()).Viewed(node.as<View>());
  std::optional<Affine> position = domain_.Locate(element.position, layout);
  if (!position) return std::nullopt;
  return Element{source, *std::move(position)};
}

std::optional<ElementReader::Element> ElementReader::ForwardConcat(const Element& element) {
  const Node& node = graph_[element.node];
  const std::vector<int64_t>& starts = context_.PieceStarts(element.node);
  const int64_t inner = RowMajorStrides(node.shape())[node.as<AxisAttrs>().axis];
  const std::optional<Domain::Division> row = domain_.Divide(element.position, starts.back() * inner);
  if (!row) return std::nullopt;

  const auto piece_at = [&](int64_t offset) {
    return std::ranges::upper_bound(starts, offset / inner) - starts.begin() - 1;
  };
  const Domain::Range range = domain_.RangeOf(row->remainder);
  const int64_t first = piece_at(range.min);
  const int64_t last = piece_at(range.max);
  if (first != last) {
    const int64_t middle = (first + last + 1) / 2;
    return domain_.NeedCutAt(row->remainder, starts[middle] * inner);
  }
  const int64_t piece_row = (starts[first + 1] - starts[first]) * inner;
  return Element{node.operands[first], row->quotient * piece_row + row->remainder - starts[first] * inner};
}

std::optional<ElementReader::Element> ElementReader::ForwardUpdate(const Element& element) {
  const Node& node = graph_[element.node];
  const View& window = node.as<View>();
  Element in_base{node.operands[0], element.position};
  if (ElementCount(window.shape()) == 0) return in_base;

  // How far into the window each index is, in the window's own direction.
  const int rank = node.type.rank();
  absl::InlinedVector<Affine, 4> distances(rank);
  Affine rest = element.position;
  for (int axis = rank - 1; axis >= 0; --axis) {
    std::optional<Domain::Division> index = domain_.Divide(rest, node.shape()[axis]);
    if (!index) return std::nullopt;
    rest = std::move(index->quotient);
    const auto [source, step, count] = window.axes[axis];
    distances[axis] = (index->remainder - window.starts[axis]) * (step < 0 ? -1 : 1);
    const Domain::Range range = domain_.RangeOf(distances[axis]);
    const bool misses_window = range.max < 0 || range.min > (count - 1) * std::abs(step);
    if (misses_window) return in_base;
  }

  Affine position = 0;
  for (int axis = 0; axis < rank; ++axis) {
    // The step comes before the bounds, so that interleaved updates cut the loops at the same places.
    const auto [source, step, count] = window.axes[axis];
    const std::optional<Domain::Division> index = domain_.Divide(distances[axis], std::abs(step));
    if (!index) return std::nullopt;
    // Each of these is at least 0 where the index is outside the window in that way.
    const Affine between_steps = index->remainder - 1;
    const Affine before_start = index->quotient * -1 - 1;
    const Affine past_end = index->quotient - count;
    for (const Affine& outside : {between_steps, before_start, past_end}) {
      const std::optional<bool> is_outside = domain_.AtLeast(outside, 0);
      if (!is_outside) return std::nullopt;
      if (*is_outside) return in_base;
    }
    position = position * count + index->quotient;
  }
  return Element{node.operands[1], std::move(position)};
}

std::optional<ExprId> ElementReader::Load(const Storage::Home& home, const Element& element) {
  const std::optional<Affine> address = domain_.Locate(element.position, home.layout);
  if (!address) return Blocked(element.node);
  int table_entries = 0;
  const auto is_run_time = [](const Affine::Term& term) { return !IsLoop(term.variable); };
  if (std::ranges::count_if(address->terms(), is_run_time) == 1) {
    const int64_t max = domain_.RangeOf(Affine::Of(address->terms()[0].variable)).max;
    if (max < kMaxTableEntries && max * ByteSize(graph_[element.node].dtype()) < kMaxTableBytes)
      table_entries = static_cast<int>(max) + 1;
  }
  return exprs_.Load(home.buffer, graph_[element.node].dtype(), *address, table_entries);
}

std::optional<ExprId> ElementReader::Compute(const Element& element) {
  const Node& node = graph_[element.node];
  switch (node.op) {
    case Op::kInput:
    case Op::kConstant: return Load(context_.storage.Leaf(element.node), element);
    case Op::kIota: return exprs_.Cast(exprs_.Index(element.position), node.dtype());
    case Op::kPackBits: return ComputeJoin(element, 8);
    case Op::kReinterpret: {
      const int from = ByteSize(graph_[node.operands[0]].dtype());
      const int to = ByteSize(node.dtype());
      return to > from ? ComputeJoin(element, to / from) : ComputePart(element, from / to);
    }
    case Op::kDynamicSlice: return ComputeDynamicSlice(element);
    case Op::kGather: return ComputeGather(element);
    case Op::kRequire: return ComputeRequire(element);
    case Op::kReduce: return ComputeReduce(element);
    default: return ComputeElementwise(element);
  }
}

std::optional<ExprId> ElementReader::ComputeElementwise(const Element& element) {
  const Node& node = graph_[element.node];
  BITLATHE_CHECK(IsElementwise(node.op));
  // A remainder of `arange` repeats, and so becomes literals.
  if (IsAffine(element.node, element.position) && (node.op == Op::kMod || node.op == Op::kAnd)) {
    const std::optional<Affine> value = ReadAffine(element.node, element.position);
    if (!value) return Blocked(element.node);
    return exprs_.Cast(exprs_.Index(*value), node.dtype());
  }
  ExprIds operands;
  for (NodeId operand : node.operands) {
    const std::optional<ExprId> value = Read(operand, element.position);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  return exprs_.Apply(node.op, node.dtype(), std::move(operands));
}

std::optional<ExprId> ElementReader::ComputeJoin(const Element& element, int count) {
  const Node& node = graph_[element.node];
  ScalarExpr join{.kind = ScalarExpr::Kind::kJoin, .dtype = node.dtype()};
  for (int i = 0; i < count; ++i) {
    const std::optional<ExprId> value = Read(node.operands[0], element.position * count + i);
    if (!value) return std::nullopt;
    join.operands.push_back(*value);
  }
  return exprs_.Add(std::move(join));
}

std::optional<ExprId> ElementReader::ComputePart(const Element& element, int count) {
  const Node& node = graph_[element.node];
  const std::optional<Domain::Division> division = domain_.Divide(element.position, count);
  if (!division) return Blocked(element.node);
  const Domain::Range part = domain_.RangeOf(division->remainder);
  if (part.min != part.max) {
    domain_.NeedCutAt(division->remainder, (part.min + part.max + 1) / 2);
    return Blocked(element.node);
  }
  const std::optional<ExprId> whole = Read(node.operands[0], division->quotient);
  if (!whole) return std::nullopt;
  return exprs_.Add(
      {.kind = ScalarExpr::Kind::kPart, .dtype = node.dtype(), .immediate = part.min, .operands = {*whole}});
}

std::optional<Affine> ElementReader::WindowOffset(std::span<const NodeId> starts, const Layout& layout,
                                                  const Shape& lengths) {
  Affine offset = 0;
  for (int axis = 0; axis < starts.size(); ++axis) {
    const std::optional<ExprId> start = Read(starts[axis], 0);
    if (!start) return std::nullopt;
    offset += ClampedIndex(starts[axis], *start, layout.shape[axis] - lengths[axis]) * layout.strides[axis];
  }
  return offset;
}

std::optional<ExprId> ElementReader::ComputeDynamicSlice(const Element& element) {
  const Node& node = graph_[element.node];
  const Layout source = Layout::RowMajor(graph_[node.operands[0]].shape());
  const std::optional<Affine> within = domain_.Locate(element.position, {node.shape(), source.strides});
  if (!within) return Blocked(element.node);
  const std::optional<Affine> offset =
      WindowOffset(std::span(node.operands).subspan(1), source, node.shape());
  if (!offset) return std::nullopt;
  return Read(node.operands[0], *offset + *within);
}

std::optional<ExprId> ElementReader::ComputeGather(const Element& element) {
  const Node& node = graph_[element.node];
  const int axis = node.as<AxisAttrs>().axis;
  const Shape& source_shape = graph_[node.operands[0]].shape();
  Layout other_axes{node.shape(), RowMajorStrides(source_shape)};
  const int64_t stride = std::exchange(other_axes.strides[axis], 0);
  const std::optional<Affine> offset = domain_.Locate(element.position, other_axes);
  if (!offset) return Blocked(element.node);
  if (IsAffine(node.operands[1], element.position)) {
    const std::optional<Affine> index = ReadAffine(node.operands[1], element.position);
    if (!index) return Blocked(element.node);
    if (const auto [min, max] = domain_.RangeOf(*index); min >= 0 && max < source_shape[axis])
      return Read(node.operands[0], *offset + *index * stride);
  }
  const std::optional<ExprId> value = Read(node.operands[1], element.position);
  if (!value) return std::nullopt;
  Affine index = ClampedIndex(node.operands[1], *value, source_shape[axis] - 1);
  const Node& source = graph_[node.operands[0]];
  if (source.op == Op::kReshape && source_shape.size() == 1 &&
      node.shape()[0] <= source_shape[0] / kSparseGather)
    index = SplitIndex(index, graph_[source.operands[0]].shape());
  return Read(node.operands[0], *offset + index * stride);
}

bool ElementReader::IsAffine(NodeId id, const Affine& position) const {
  return context_.PeriodOf(id) > 0 && std::ranges::all_of(position.terms(), IsLoop, &Affine::Term::variable);
}

std::optional<Affine> ElementReader::ReadAffine(NodeId id, const Affine& position) {
  context_.Spend(1);
  const Node& node = graph_[id];
  if (const std::optional<Bits> splat = graph_.SplatValue(id))
    return static_cast<int64_t>(NumberOf(node.dtype(), *splat));
  if (node.op == Op::kIota) return position;
  if (node.op == Op::kView) {
    const std::optional<Element> source = Forward({id, position});
    return source ? ReadAffine(source->node, source->position) : std::nullopt;
  }
  const std::optional<Scaling> scaling = AsScaling(graph_, node);
  std::optional<Affine> first = ReadAffine(scaling ? scaling->operand : node.operands[0], position);
  if (!first || node.op == Op::kCast) return first;
  if (!scaling) {
    const std::optional<Affine> second = ReadAffine(node.operands[1], position);
    return second ? std::optional(*first + *second * (node.op == Op::kAdd ? 1 : -1)) : std::nullopt;
  }
  if (scaling->kind == Scaling::kProduct) return *first * scaling->amount;
  const std::optional<Domain::Division> division = domain_.Divide(*first, scaling->amount);
  if (!division) return std::nullopt;
  return scaling->kind == Scaling::kQuotient ? division->quotient : division->remainder;
}

Affine ElementReader::SplitIndex(const Affine& index, const Shape& shape) {
  if (index.terms().empty()) return index;
  constexpr DType kType = DType::kUint64;
  const ExprId whole = exprs_.Cast(~index.terms()[0].variable, kType);
  const Dims strides = RowMajorStrides(shape);
  Affine split = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const ExprId rows = exprs_.Apply(Op::kFloorDiv, kType, {whole, exprs_.Size(strides[axis], kType)});
    const ExprId along = exprs_.Apply(Op::kMod, kType, {rows, exprs_.Size(shape[axis], kType)});
    split += domain_.RunTimeVariable(along, shape[axis] - 1) * strides[axis];
  }
  return split;
}

Affine ElementReader::ClampedIndex(NodeId node, ExprId value, int64_t max) {
  const DType type = graph_[node].dtype();
  // Memory safety must not rest on facts about bytes that a client can rewrite.
  const bool trusted = !context_.storage.rereads_outputs();
  const __int128 least = trusted ? context_.FactsOf(node).min : LeastOf(type);
  const __int128 greatest = trusted ? context_.FactsOf(node).max : GreatestOf(type);
  if (least < 0) value = exprs_.Apply(Op::kMax, type, {value, exprs_.Literal(type, 0)});
  if (greatest > max) value = exprs_.Apply(Op::kMin, type, {value, exprs_.Size(max, type)});
  if (exprs_[value].kind == ScalarExpr::Kind::kLiteral)
    return std::clamp<int64_t>(exprs_[value].immediate, 0, max);
  return domain_.RunTimeVariable(value, static_cast<int64_t>(std::clamp<__int128>(greatest, 0, max)));
}

std::optional<ExprId> ElementReader::ComputeRequire(const Element& element) {
  const Node& node = graph_[element.node];
  const std::optional<ExprId> value = Read(node.operands[0], element.position);
  if (!value) return std::nullopt;
  const DType type = node.dtype();
  __int128 low = std::max<__int128>(node.as<RequireAttrs>().low, LeastOf(type));
  __int128 high = std::min<__int128>(node.as<RequireAttrs>().high, GreatestOf(type));
  if (low > high) std::tie(low, high) = std::pair(1, 0);  // An empty range that every type can hold.
  const ExprId checked = exprs_.Add({.kind = ScalarExpr::Kind::kRequire,
                                     .dtype = type,
                                     .immediate = context_.CheckOf(element.node),
                                     .operands = {*value, exprs_.Size(static_cast<int64_t>(low), type),
                                                  exprs_.Size(static_cast<int64_t>(high), type)}});
  checks_.emplace_back(element.node, checked);
  return checked;
}

// A short reduction, written out.
std::optional<ExprId> ElementReader::ComputeReduce(const Element& element) {
  const Node& node = graph_[element.node];
  const auto& [combine, axes] = node.as<ReduceAttrs>();
  const Layout source = Layout::RowMajor(graph_[node.operands[0]].shape());
  Layout kept;
  Layout reduced;
  for (int axis = 0; axis < source.shape.size(); ++axis) {
    Layout& layout = std::ranges::binary_search(axes, axis) ? reduced : kept;
    layout.shape.push_back(source.shape[axis]);
    layout.strides.push_back(source.strides[axis]);
  }
  const std::optional<Affine> first = domain_.Locate(element.position, kept);
  if (!first) return Blocked(element.node);

  ExprId total = exprs_.Literal(node.dtype(), ReductionStart(combine, node.dtype()));
  for (int64_t i = 0; i < ReducedCount(graph_, node); ++i) {
    const std::optional<ExprId> value = Read(node.operands[0], *first + domain_.Locate(i, reduced).value());
    if (!value) return std::nullopt;
    const bool starts_from_identity = i == 0 && !IsFloat(node.dtype());
    total = starts_from_identity ? *value : exprs_.Apply(combine, node.dtype(), {total, *value});
  }
  return total;
}

}  // namespace bitlathe
