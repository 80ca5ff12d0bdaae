// Operations that build a larger array from pieces or copies. All are concats and broadcasts of views.
#include <algorithm>
#include <array>
#include <vector>

#include "compiler/frontend/numpy/data_sizes.h"
#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// `shape` with the extent along `axis` set to a number that may be far too big.
Status CheckExtent(const Shape& shape, int axis, const Int& extent) {
  if (!extent.fits_slong_p()) return InvalidArgument("an extent of {} is too big", extent.get_str());
  return CheckShape(ReplaceAxis(shape, axis, {extent.get_si()}));
}

StatusOr<NodeId> Concatenated(Builder& graph, NodeIds pieces, int64_t given_axis, DType dtype) {
  const TensorType first = graph.type(pieces.front());
  if (first.rank() == 0) return InvalidArgument("cannot concatenate arrays of rank 0: use np.stack");
  BITLATHE_ASSIGN(const int axis, NormalizeAxis(given_axis, first.rank()));
  Int total = 0;
  for (NodeId& piece : pieces) {
    const Shape& shape = graph.shape(piece);
    if (shape.size() != first.rank() || ReplaceAxis(shape, axis, {}) != ReplaceAxis(first.shape, axis, {})) {
      return InvalidArgument("cannot concatenate {} and {} along axis {}: their other extents must match",
                             ToString(first), ToString(graph.type(piece)), axis);
    }
    total += shape[axis];
    piece = graph.Convert(piece, dtype);
  }
  BITLATHE_TRY(CheckExtent(first.shape, axis, total));
  return graph.Join(pieces, axis);
}

// In the type that `dtype=` or `out=` names, or else the common one.
StatusOr<Value> JoinAlong(Call& call, const NodeIds& pieces, int64_t axis, const Array* out = nullptr) {
  Values arrays;
  for (NodeId piece : pieces) arrays.emplace_back(NewArray(call.context, piece));
  const DType dtype = out != nullptr ? out->dtype() : call.dtype().value_or(ResultType(arrays));
  for (const Value& array : arrays) BITLATHE_TRY(CheckCast(array, dtype, call.text("casting")));
  BITLATHE_ASSIGN(const NodeId joined, Concatenated(call.graph, pieces, axis, dtype));
  if (out != nullptr) return call.ResultOrOut(joined, "no");
  std::vector<Shape> shapes;
  for (NodeId piece : pieces) shapes.push_back(call.graph.shape(piece));
  return LaidOut(NewArray(call.context, joined, call.element_type("dtype").big_endian),
                 JoinedOrder(call.arrays(), shapes));
}

StatusOr<Value> Concatenate(Call& call) {
  NodeIds pieces = call.nodes("arrays");
  if (!call.has("axis")) {
    for (NodeId& piece : pieces) piece = call.graph.Flat(piece);
  }
  return JoinAlong(call, pieces, call.has("axis") ? call.integer("axis") : 0, call.value("out").array());
}

StatusOr<Value> Stack(Call& call) {
  Builder& graph = call.graph;
  NodeIds pieces = call.nodes("arrays");
  const TensorType first = graph.type(pieces.front());
  if (first.rank() == kMaxRank)
    return InvalidArgument("rank {} is past the limit of {}", kMaxRank + 1, kMaxRank);
  BITLATHE_ASSIGN(const int axis, NormalizeAxis(call.integer("axis"), first.rank() + 1));
  for (NodeId& piece : pieces) {
    if (graph.shape(piece) != first.shape) {
      return InvalidArgument("cannot stack {} and {}: all must have one shape", ToString(first),
                             ToString(graph.type(piece)));
    }
    piece = graph.InsertAxis(piece, axis, 1);
  }
  return JoinAlong(call, pieces, axis, call.value("out").array());
}

// Raises each piece's rank to `new_axes.size()`. One of rank r gets its next axis at `new_axes[r]`.
StatusOr<Value> RaiseAndJoin(Call& call, const Dims& new_axes, int axis) {
  Builder& graph = call.graph;
  NodeIds pieces = call.nodes("tup");
  for (NodeId& piece : pieces) {
    while (graph.rank(piece) < new_axes.size())
      piece = graph.InsertAxis(piece, static_cast<int>(new_axes[graph.rank(piece)]), 1);
  }
  return JoinAlong(call, pieces, std::min(axis, graph.rank(pieces.front()) - 1));
}

StatusOr<Value> Tile(Call& call) {
  Builder& graph = call.graph;
  NodeId x = call.node("A");
  Dims repeats = call.integers("reps");
  if (repeats.size() > kMaxRank)
    return InvalidArgument("rank {} is past the limit of {}", repeats.size(), kMaxRank);
  while (graph.rank(x) < repeats.size()) x = graph.InsertAxis(x, 0, 1);
  repeats.insert(repeats.begin(), graph.rank(x) - repeats.size(), 1);
  for (int axis = graph.rank(x) - 1; axis >= 0; --axis) {
    if (repeats[axis] < 0)
      return InvalidArgument("cannot tile a negative number of times, {}", repeats[axis]);
    BITLATHE_TRY(CheckExtent(graph.shape(x), axis, Int(graph.shape(x)[axis]) * repeats[axis]));
    x = graph.Tile(x, axis, repeats[axis]);
  }
  const Array& source = call.array("A");
  Array* tiled = NewArray(call.context, x, source.big_endian);
  if (graph.count(x) <= 1 || graph.count(x) != source.type.element_count()) return tiled;
  return LaidOut(tiled, JoinedOrder({{&source}}, {&tiled->shape(), 1}));  // NumPy makes a plain copy.
}

// Each run of equal counts is one piece.
StatusOr<NodeId> RepeatedInPieces(Context& context, NodeId x, int axis, const Dims& repeats) {
  Builder& graph = context.graph;
  const int64_t extent = graph.shape(x)[axis];
  NodeIds pieces = {graph.Slice(x, axis, 0, 0)};
  for (auto run = repeats.begin(); run != repeats.end();) {
    const int64_t times = *run;
    const auto end = std::find_if(run, repeats.end(), [&](int64_t other) { return other != times; });
    const int64_t length = repeats.size() == 1 ? extent : end - run;
    if (times < 0) return InvalidArgument("cannot repeat a negative number of times, {}", times);
    BITLATHE_TRY(CheckExtent(graph.shape(x), axis, Int(length) * times));
    pieces.push_back(graph.Repeat(graph.Slice(x, axis, run - repeats.begin(), length), axis, times));
    BITLATHE_TRY(context.Spend());
    run = end;
  }
  return Concatenated(graph, pieces, axis, graph.dtype(x));
}

StatusOr<NodeId> Repeated(Call& call) {
  Context& context = call.context;
  Builder& graph = call.graph;
  const auto [x, axis] = call.AlongAxis("a");
  const int64_t extent = graph.shape(x)[axis];
  const Array* given = call.value("repeats").array();
  BITLATHE_ASSIGN(const NodeId counts,
                  ToNode(context, call.value("repeats"), given != nullptr ? given->dtype() : DType::kInt64));
  if (graph.rank(counts) > 1 || IsFloat(graph.dtype(counts)))
    return InvalidArgument("the counts of np.repeat must be a list of integers, not {}",
                           ToString(graph.type(counts)));
  if (graph.count(counts) != 1 && graph.count(counts) != extent) {
    return InvalidArgument("np.repeat got {} counts for {} elements: give one, or one for each",
                           graph.count(counts), extent);
  }
  if (context.DependenceOf(counts) < Dependence::kBulkData && graph.count(counts) <= kMaxSmallInputElements) {
    BITLATHE_ASSIGN(const Dims known,
                    ToIntegers(context, NewArray(context, graph.Convert(counts, DType::kInt64))));
    return RepeatedInPieces(context, x, axis, known);
  }
  BITLATHE_ASSIGN(const NodeId positions,
                  RepeatedPositions(context, graph.Broadcast(counts, {extent}), IndexTypeFor(extent)));
  return TakeChecked(graph, x, positions, axis);
}

StatusOr<Value> Repeat(Call& call) {
  BITLATHE_ASSIGN(const NodeId repeated, Repeated(call));
  return NewArray(call.context, repeated, call.array("a").big_endian);
}

StatusOr<Value> Roll(Call& call) {
  Builder& graph = call.graph;
  NodeId x = call.has("axis") ? call.node("a") : graph.Flat(call.node("a"));
  const Dims axes = call.has("axis") ? call.integers("axis") : Dims{0};
  const Dims& shifts = call.integers("shift");
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    return InvalidArgument("np.roll got {} shifts for {} axes", shifts.size(), axes.size());
  }
  Dims totals(graph.rank(x), 0);
  for (size_t i = 0; i < (shifts.size() == 1 ? axes.size() : shifts.size()); ++i) {
    BITLATHE_ASSIGN(const int axis, NormalizeAxis(axes[i % axes.size()], graph.rank(x)));
    const int64_t extent = std::max<int64_t>(graph.shape(x)[axis], 1);
    totals[axis] = (totals[axis] + shifts[i % shifts.size()] % extent + extent) % extent;
  }
  for (int axis = 0; axis < totals.size(); ++axis) {
    const int64_t stays = graph.shape(x)[axis] - totals[axis];
    if (totals[axis] > 0)
      x = graph.Join({graph.Slice(x, axis, stays, totals[axis]), graph.Slice(x, axis, 0, stays)}, axis);
  }
  const Array& source = call.array("a");
  Array* rolled = NewArray(call.context, graph.Shaped(x, source.shape()), source.big_endian);
  return call.has("axis") ? LaidOut(rolled, KeptOrder(source)) : rolled;
}

// `width` elements of `period`, endlessly repeated: those that end just before a period, or that start one.
NodeId Periodic(Builder& graph, NodeId period, int axis, int64_t width, bool before) {
  const int64_t length = graph.shape(period)[axis];
  const NodeId whole = graph.Tile(period, axis, width / length);
  const NodeId part = graph.Slice(period, axis, before ? length - width % length : 0, width % length);
  return graph.Join(before ? NodeIds{part, whole} : NodeIds{whole, part}, axis);
}

// The padding on one side of `x`, in any mode but constant.
NodeId Border(Builder& graph, NodeId x, int axis, int64_t width, bool before, std::string_view mode) {
  const int64_t extent = graph.shape(x)[axis];
  if (mode == "edge" || extent == 1)
    return graph.Tile(graph.Slice(x, axis, before ? 0 : extent - 1, 1), axis, width);
  if (mode == "wrap") return Periodic(graph, x, axis, width, before);
  const int64_t skip = mode == "reflect" ? 1 : 0;  // It does not repeat the edge.
  if (width <= extent - skip)
    return graph.Slice(x, axis, before ? width - 1 + skip : extent - 1 - skip, width, -1);
  const NodeId mirror = graph.Slice(x, axis, extent - 1 - skip, extent - 2 * skip, -1);
  return Periodic(graph, graph.Join(before ? NodeIds{x, mirror} : NodeIds{mirror, x}, axis), axis, width,
                  before);
}

// The argument `name` as [rank, 2]: a value before and after each axis.
StatusOr<NodeId> PairForEachAxis(Call& call, std::string_view name) {
  const Shape pairs = {call.array("array").rank(), 2};
  if (!BroadcastsTo(call.array(name).shape(), pairs)) {
    return InvalidArgument("{} has the shape {}: give one value, one pair, or a pair for each of the {} axes",
                           name, ToString(call.array(name).shape()), pairs[0]);
  }
  return call.graph.Broadcast(call.node(name), pairs);
}

StatusOr<Value> Pad(Call& call) {
  Builder& graph = call.graph;
  const std::string_view mode = call.text("mode");
  constexpr std::array<std::string_view, 5> kModes = {"constant", "edge", "reflect", "symmetric", "wrap"};
  if (std::ranges::count(kModes, mode) == 0) {
    return InvalidArgument(
        "the pad mode '{}' is not supported: use constant, edge, reflect, symmetric or wrap", mode);
  }
  if (mode != "constant" && call.has("constant_values"))
    return InvalidArgument("constant_values needs mode='constant'");
  BITLATHE_ASSIGN(const NodeId width_pairs, PairForEachAxis(call, "pad_width"));
  BITLATHE_ASSIGN(const Dims widths,
                  ToIntegers(call.context, NewArray(call.context, graph.Flat(width_pairs))));
  NodeId x = call.node("array");
  NodeId fills = graph.Splat(graph.dtype(x), 0, graph.shape(width_pairs));
  if (call.has("constant_values")) {
    BITLATHE_ASSIGN(fills, PairForEachAxis(call, "constant_values"));
    fills = graph.Convert(fills, graph.dtype(x));
  }

  for (int axis = 0; axis < graph.rank(x); ++axis) {
    const Shape shape = graph.shape(x);
    const std::array sides = {widths[size_t{2} * axis], widths[size_t{2} * axis + 1]};
    if (sides[0] < 0 || sides[1] < 0)
      return InvalidArgument("pad widths must not be negative: slice to remove elements");
    BITLATHE_TRY(CheckExtent(shape, axis, Int(sides[0]) + shape[axis] + sides[1]));
    NodeIds pieces = {x};
    for (const int side : {0, 1}) {
      if (sides[side] == 0) continue;
      if (mode != "constant" && shape[axis] == 0)
        return InvalidArgument("cannot extend the empty axis {} in mode '{}'", axis, mode);
      const NodeId border = mode == "constant"
                                ? graph.Broadcast(graph.Through(fills, {.starts = {axis, side}}),
                                                  ReplaceAxis(shape, axis, {sides[side]}))
                                : Border(graph, x, axis, sides[side], side == 0, mode);
      pieces.insert(side == 0 ? pieces.begin() : pieces.end(), border);
    }
    x = graph.Join(pieces, axis);
  }
  return LaidOut(NewArray(call.context, x, call.array("array").big_endian), AnyOrder(call.array("array")));
}

}  // namespace

Family JoinFamily() {
  constexpr std::string_view kPieces = "tup: arrays, dtype: dtype = None, casting: str = 'same_kind'";
  // clang-format off
  return {"Joining and repeating", {
    {"np.concatenate np.concat", "arrays: arrays, axis: int? = 0, out: out = None, dtype: dtype = None, casting: str = 'same_kind'", Concatenate,
     "In the promoted type. `axis=None` flattens the pieces."},
    {"np.stack", "arrays: arrays, axis: int = 0, out: out = None, dtype: dtype = None, casting: str = 'same_kind'", Stack, "The pieces have one shape."},
    {"np.hstack", kPieces, [](Call& c) { return RaiseAndJoin(c, {0}, 1); }, "Along axis 1, or axis 0 for vectors."},
    {"np.vstack", kPieces, [](Call& c) { return RaiseAndJoin(c, {0, 0}, 0); }, "Along axis 0; vectors are rows."},
    {"np.dstack", kPieces, [](Call& c) { return RaiseAndJoin(c, {0, 0, 2}, 2); }, "Along axis 2."},
    {"np.column_stack", kPieces, [](Call& c) { return RaiseAndJoin(c, {0, 1}, 1); }, "Along axis 1; vectors are columns."},
    {"np.tile", "A: array, reps: ints", Tile, "Counts may be 0."},
    {"np.repeat .repeat", "a: array, repeats: any, axis: axis = None", Repeat, "One count, or one for each element. They may [come from the data](#sizes-that-come-from-the-data)."},
    {"np.roll", "a: array, shift: ints, axis: ints = None", Roll, "The shifts must be known as shapes are."},
    {"np.pad", "array: array, pad_width: array, mode: str = 'constant', constant_values: array = None", Pad,
     "Modes `constant`, `edge`, `reflect`, `symmetric` and `wrap`, of any width."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
