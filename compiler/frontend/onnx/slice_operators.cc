// The ONNX operators that cut, join, pad and pick.
#include <algorithm>
#include <functional>

#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/slice_rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

StatusOr<NodeIds> Slice(NodeCall& call) {
  BITLATHE_ASSIGN(const Dims starts, call.KnownIntegers("starts"));
  BITLATHE_ASSIGN(const Dims ends, call.KnownIntegers("ends"));
  BITLATHE_ASSIGN(const Dims axes, call.KnownIntegers("axes", AllAxes(static_cast<int>(starts.size()))));
  BITLATHE_ASSIGN(const Dims steps, call.KnownIntegers("steps", Dims(starts.size(), 1)));
  BITLATHE_ASSIGN(const View view, OnnxSliceView(call.graph.shape(call.data()), starts, ends, axes, steps));
  return NodeIds{call.graph.Through(call.data(), view)};
}

StatusOr<Dims> SplitSizes(NodeCall& call, int64_t extent) {
  if (call.has("split")) {
    if (call.has("num_outputs")) return InvalidArgument("give `split` or `num_outputs`, not both");
    return call.KnownIntegers("split");
  }
  const int64_t pieces = std::ssize(call.node.outputs);
  if (call.integer("num_outputs", pieces) != pieces)
    return InvalidArgument("`num_outputs` is {}, but it has {} outputs", call.integer("num_outputs"), pieces);
  const int64_t size = (extent + pieces - 1) / pieces;
  const int64_t last = extent - size * (pieces - 1);
  // Only `num_outputs` lets the last piece be smaller.
  if (last < 0 || (last != size && !call.has("num_outputs")))
    return InvalidArgument("cannot split {} elements into {} equal pieces: give `split`", extent, pieces);
  Dims sizes(pieces, size);
  sizes.back() = last;
  return sizes;
}

StatusOr<NodeIds> Split(NodeCall& call) {
  BITLATHE_ASSIGN(const int axis, call.Axis(0));
  BITLATHE_ASSIGN(const Dims sizes, SplitSizes(call, call.graph.shape(call.data())[axis]));
  return call.Numpy("bl.split", {{call.AsArray(call.data()), call.AsTuple(sizes), axis}});
}

StatusOr<NodeIds> Concat(NodeCall& call) {
  Values pieces;
  for (NodeId piece : call.tensors("inputs")) pieces.push_back(call.AsArray(piece));
  BITLATHE_ASSIGN(const int axis, call.Axis(1));
  return call.Numpy("np.concatenate", {{call.context.List(std::move(pieces)), axis}});
}

// The widths before and after one axis. A negative one removes elements.
struct Margins {
  int64_t before = 0;
  int64_t after = 0;
};

StatusOr<std::vector<Margins>> MarginsOfEachAxis(NodeCall& call) {
  const int rank = call.graph.rank(call.data());
  BITLATHE_ASSIGN(const Dims pads, call.KnownIntegers(call.has("pads") ? "pads" : "paddings"));
  BITLATHE_ASSIGN(const Dims given_axes, call.KnownIntegers("axes", AllAxes(rank)));
  BITLATHE_ASSIGN(const Dims axes, NormalizeAxes(given_axes, rank));
  if (pads.size() != 2 * axes.size())
    return InvalidArgument("padding {} axes takes {} widths, not {}", axes.size(), 2 * axes.size(),
                           pads.size());
  std::vector<Margins> margins(rank);
  for (size_t i = 0; i < axes.size(); ++i) margins[axes[i]] = {pads[i], pads[axes.size() + i]};
  return margins;
}

// Applies the negative margins.
StatusOr<NodeId> Cropped(Builder& graph, NodeId x, const std::vector<Margins>& margins) {
  for (int axis = 0; axis < margins.size(); ++axis) {
    const int64_t extent = graph.shape(x)[axis];
    const int64_t before = std::min<int64_t>(margins[axis].before, 0);
    const int64_t after = std::min<int64_t>(margins[axis].after, 0);
    if (before < -extent || after < -(extent + before))
      return InvalidArgument("the pads remove more than the {} elements of axis {}", extent, axis);
    x = graph.Slice(x, axis, -before, extent + before + after);
  }
  return x;
}

// Applies the positive margins.
StatusOr<NodeId> Extended(NodeCall& call, NodeId x, const std::vector<Margins>& margins,
                          std::string_view mode, const Value& fill) {
  if (margins.empty()) return x;
  Values widths;
  for (const auto& [before, after] : margins)
    widths.push_back(call.AsTuple({std::max<int64_t>(before, 0), std::max<int64_t>(after, 0)}));
  BITLATHE_ASSIGN(
      const NodeIds padded,
      call.Numpy("np.pad", {{call.AsArray(x), call.context.List(std::move(widths)), mode, fill}}));
  return padded.front();
}

StatusOr<NodeIds> Pad(NodeCall& call) {
  BITLATHE_ASSIGN(const std::vector<Margins> margins, MarginsOfEachAxis(call));
  const std::string_view mode = call.text("mode", "constant");
  NodeId x = call.data();
  if (mode == "reflect" || mode == "edge" || mode == "wrap") {
    // What is removed is not there to be copied.
    BITLATHE_ASSIGN(x, Cropped(call.graph, x, margins));
    BITLATHE_ASSIGN(x, Extended(call, x, margins, mode, None{}));
    return NodeIds{x};
  }
  if (mode != "constant")
    return InvalidArgument("`mode` must be constant, reflect, edge or wrap, not '{}'", mode);
  const std::string_view fill_name = call.has("value") ? "value" : "constant_value";
  BITLATHE_ASSIGN(const NodeId fill,
                  call.has(fill_name) ? call.Scalar(fill_name) : call.graph.Splat(call.graph.dtype(x), 0));
  BITLATHE_ASSIGN(x, Extended(call, x, margins, mode, call.AsArray(fill)));
  BITLATHE_ASSIGN(x, Cropped(call.graph, x, margins));
  return NodeIds{x};
}

StatusOr<NodeIds> Gather(NodeCall& call) {
  BITLATHE_ASSIGN(const int axis, call.Axis(0));
  return call.Numpy("np.take", {{call.AsArray(call.data()), call.AsArray(call.tensor("indices")), axis}});
}

// Unlike np.take_along_axis it never broadcasts: on the other axes, the indices may cover part of the data.
StatusOr<NodeIds> GatherElements(NodeCall& call) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const int axis, call.Axis(0));
  const NodeId indices = call.tensor("indices");
  const Shape& shape = graph.shape(call.data());
  Shape covered = graph.shape(indices);
  if (covered.size() == shape.size()) covered[axis] = shape[axis];
  if (!std::ranges::equal(covered, shape, std::less_equal())) {
    return InvalidArgument("indices of shape {} need the rank of {}, and no larger extents except on axis {}",
                           ToString(graph.shape(indices)), ToString(shape), axis);
  }
  BITLATHE_ASSIGN(const NodeId checked, CheckedIndices(call.context, indices, axis, shape[axis]));
  return NodeIds{graph.Gather(graph.Through(call.data(), View::Identity(covered)), checked, axis)};
}

}  // namespace

std::vector<Operator> SliceOperators() {
  // clang-format off
  return {
    {"Slice",           1, "data:T",                                                  "starts:ints ends:ints axes:ints?",        kAllTypes, Slice},
    {"Slice",          10, "data:T starts:index ends:index axes:index? steps:index?", "",                                        kAllTypes, Slice},
    {"Split",           1, "input:T split:any?",                                      "axis:int? split:ints?",                   kAllTypes, Split},
    {"Split",           2, "input:T",                                                 "axis:int? split:ints?",                   kAllTypes, Split},
    {"Split",          13, "input:T split:index?",                                    "axis:int?",                               kAllTypes, Split},
    {"Split",          18, "input:T split:index?",                                    "axis:int? num_outputs:int?",              kAllTypes, Split},
    {"Concat",          1, "inputs:T*",                                               "axis:int?",                               kAllTypes, Concat},
    {"Concat",          4, "inputs:T*",                                               "axis:int",                                kAllTypes, Concat},
    {"Pad",             1, "data:T",                                                  "paddings:ints mode:string? value:float?", kAllTypes, Pad},
    {"Pad",             2, "data:T",                                                  "pads:ints mode:string? value:float?",     kAllTypes, Pad},
    {"Pad",            11, "data:T pads:index constant_value:T?",                     "mode:string?",                            kAllTypes, Pad},
    {"Pad",            18, "data:T pads:index constant_value:T? axes:index?",         "mode:string?",                            kAllTypes, Pad},
    {"Gather",          1, "data:T indices:index",                                    "axis:int?",                               kAllTypes, Gather},
    {"GatherElements", 11, "data:T indices:index",                                    "axis:int?",                               kAllTypes, GatherElements},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
