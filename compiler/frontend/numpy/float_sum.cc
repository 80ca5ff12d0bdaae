#include "compiler/frontend/numpy/float_sum.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/pairwise_sum.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// In elements: what np.getbufsize() gives by default.
constexpr int64_t kBufferSize = 8192;

// A total's terms form rows, and each row is cut into runs, of which the last may be shorter.
struct Runs {
  int64_t row = 1;
  int64_t length = 1;
};

// Whether NumPy cannot work on the array where it lies, and copies it through a buffer.
bool NeedsCast(const Array& array, DType dtype) {
  return array.element_type() != ElementType{dtype} || !array.IsAligned();
}

// `out` has its say about the order of the kept axes.
AxisOrder VisitingOrder(const FloatSum& sum) {
  const Array& source = *sum.source;
  if (sum.out == nullptr || !sum.out->strides) return IterationOrder(source);
  Array totals{.type = source.type, .strides = sum.out->strides};
  for (int64_t axis : sum.axes) {
    if (totals.strides->size() < source.rank()) totals.strides->insert(totals.strides->begin() + axis, 0);
    totals.type.shape[axis] = 1;
  }
  return IterationOrder(source.shape(), {{&source, &totals}});
}

// The extents of the summed axes that lie inside all the kept ones, innermost first. Axes that continue
// one another in memory count as one.
Dims InnerExtents(const FloatSum& sum, const Dims& order) {
  Dims extents;
  int64_t next_stride = 0;
  for (int64_t axis : order | std::views::reverse) {
    const int64_t extent = sum.source->shape()[axis];
    if (extent == 1) continue;
    if (!HasAxis(sum.axes, static_cast<int>(axis))) break;
    const int64_t stride = sum.source->strides.value()[axis];
    if (extents.empty() || stride != next_stride) extents.push_back(1);
    extents.back() *= extent;
    if (__builtin_mul_overflow(stride, extent, &next_stride)) next_stride = 0;
  }
  return extents;
}

// A run is the innermost extent, unless it goes through the buffer. The buffer takes as many whole inner
// extents as fit, and NumPy uses it for that alone if the longer runs repay the copy.
Runs FindRuns(const FloatSum& sum, const Dims& order, DType dtype) {
  const Dims extents = InnerExtents(sum, order);
  if (extents.empty() || dtype == DType::kBfloat16) return {};  // ml_dtypes has no pairwise loop.
  const int casts_terms = NeedsCast(*sum.source, dtype) ? 1 : 0;
  const int casts_totals = sum.out != nullptr && NeedsCast(*sum.out, dtype) ? 1 : 0;
  bool is_buffered = casts_terms + casts_totals > 0;
  int64_t row = extents.front();
  int64_t unit = 1;
  // NumPy's cost for each run is one, and one more for each operand that is copied.
  const bool copy_pays = (2 + casts_totals) * row <= (1 + casts_terms + casts_totals) * kBufferSize;
  for (size_t outer = 1; copy_pays && outer < extents.size() && row < kBufferSize; ++outer) {
    unit = row;
    row *= extents[outer];
    is_buffered = true;
  }
  return {row, is_buffered && row > kBufferSize ? kBufferSize / unit * unit : row};
}

// `x` as [totals, terms].
NodeId AsMatrix(Builder& graph, NodeId x, const Dims& axes) {
  Dims order;
  Shape shape = {1, 1};
  for (int axis = 0; axis < graph.rank(x); ++axis) {
    if (!HasAxis(axes, axis)) order.push_back(axis);
    shape[HasAxis(axes, axis) ? 1 : 0] *= graph.shape(x)[axis];
  }
  order.insert(order.end(), axes.begin(), axes.end());
  return graph.Shaped(graph.Permute(x, order), shape);
}

// From [totals, terms] to [totals, runs]. A run of float16 is summed in float32.
StatusOr<NodeId> SumRuns(Context& context, NodeId terms, const Runs& runs, int64_t lanes) {
  Builder& graph = context.graph;
  const int64_t totals = graph.shape(terms)[0];
  const int64_t rows = graph.count(terms) / runs.row;
  terms = graph.Shaped(graph.Convert(terms, Promote(graph.dtype(terms), DType::kFloat32)), {rows, runs.row});
  NodeIds sums;
  for (int64_t start = 0; start < runs.row;) {
    const int64_t length = std::min(runs.length, runs.row - start);
    const int64_t count = (runs.row - start) / length;
    const NodeId alike = graph.Shaped(graph.Slice(terms, 1, start, count * length), {rows * count, length});
    BITLATHE_ASSIGN(const NodeId each, PairwiseSum(context, alike, lanes));
    sums.push_back(graph.Shaped(each, {rows, count}));
    start += count * length;
  }
  const NodeId joined = graph.Join(sums, 1);
  return graph.Shaped(joined, {totals, graph.count(joined) / totals});
}

// Adds up each row of a matrix in sequence, rounding the total to `dtype` each time.
StatusOr<NodeId> AddInSequence(Context& context, NodeId addends, DType dtype, std::optional<NodeId> initial) {
  Builder& graph = context.graph;
  const Shape column = {graph.shape(addends)[0], 1};
  const DType wide = graph.dtype(addends);
  if (wide == dtype) {
    if (initial) addends = graph.Join({graph.Broadcast(*initial, column), addends}, 1);
    return graph.Reduce(addends, Op::kAdd, {1});
  }
  NodeId total = graph.Broadcast(initial.value_or(graph.Splat(dtype, 0)), column);
  for (int64_t i = 0; i < graph.shape(addends)[1]; ++i) {
    BITLATHE_TRY(context.Spend());
    const NodeId next = graph.Apply(Op::kAdd, {graph.Convert(total, wide), graph.Slice(addends, 1, i, 1)});
    total = graph.Convert(next, dtype);
  }
  return total;
}

// The core's sums start from +0, but a sum that starts from -0 stays there while every term is -0.
NodeId WithSignOfZero(Builder& graph, NodeId totals, const FloatSum& sum, NodeId initial) {
  const DType dtype = graph.dtype(totals);
  if (graph.SplatValue(initial).value_or(SignBit(dtype)) != SignBit(dtype)) return totals;
  const DType bits = UnsignedOfSize(ByteSize(dtype));
  const NodeId sign =
      graph.Apply(Op::kAnd, {graph.SameBits(initial, bits), graph.Splat(bits, SignBit(dtype))});
  const NodeId in_all =
      graph.Reduce(AsMatrix(graph, graph.SameBits(sum.terms, bits), sum.axes), Op::kAnd, {1});
  const NodeId shared_sign = graph.Shaped(graph.Apply(Op::kAnd, {in_all, sign}), graph.shape(totals));
  return graph.SameBits(graph.Apply(Op::kOr, {graph.SameBits(totals, bits), shared_sign}), dtype);
}

}  // namespace

StatusOr<NodeId> InNumPysOrder(Context& context, const FloatSum& sum) {
  Builder& graph = context.graph;
  const DType dtype = graph.dtype(sum.terms);
  const AxisOrder order = VisitingOrder(sum);
  if (!order) {
    return InvalidArgument(
        "the order of a float sum depends on the memory layout, and that of this {} is not known: call "
        ".copy() on it first",
        ToString(sum.source->type));
  }
  // The summed axes change places among themselves, so that they are in the order of their visits.
  Dims permutation = AllAxes(graph.rank(sum.terms));
  Shape kept = graph.shape(sum.terms);
  int64_t count = 1;
  for (const int64_t* place = sum.axes.data(); int64_t axis : *order) {
    if (HasAxis(sum.axes, static_cast<int>(axis))) permutation[*place++] = axis;
  }
  for (int64_t axis : sum.axes | std::views::reverse) {
    count *= kept[axis];
    kept.erase(kept.begin() + axis);
  }
  const NodeId terms = graph.Permute(sum.terms, permutation);
  const Runs runs = graph.count(terms) == 0 ? Runs{} : FindRuns(sum, *order, dtype);

  std::optional<NodeId> initial = sum.initial;
  if (sum.out != nullptr && Promote(dtype, sum.out->dtype()) != sum.out->dtype()) {
    if (count > runs.length) {
      return InvalidArgument(
          "NumPy rounds this {} sum to the {} of out= whenever its buffer is full: leave out= out, and "
          "assign the result",
          DTypeName(dtype), DTypeName(sum.out->dtype()));
    }
    if (initial) initial = graph.Convert(graph.Convert(*initial, sum.out->dtype()), dtype);
  }
  if (runs.length == 1 && !initial && !sum.axes.empty()) return graph.Reduce(terms, Op::kAdd, sum.axes);

  NodeId addends = AsMatrix(graph, terms, sum.axes);
  if (runs.length > 1) {
    BITLATHE_ASSIGN(addends, SumRuns(context, addends, runs, sum.lanes));
    if (runs.length == count && !initial) return graph.Shaped(graph.Convert(addends, dtype), kept);
  }
  BITLATHE_ASSIGN(const NodeId totals, AddInSequence(context, addends, dtype, initial));
  return graph.Shaped(initial ? WithSignOfZero(graph, totals, sum, *initial) : totals, kept);
}

}  // namespace bitlathe::frontend
