// The ONNX operators that rearrange or repeat one tensor's elements.
#include <algorithm>

#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

StatusOr<NodeIds> Identity(NodeCall& call) { return NodeIds{call.data()}; }

StatusOr<NodeIds> Reshape(NodeCall& call) {
  const TensorType& from = call.graph.type(call.data());
  BITLATHE_ASSIGN(Shape shape, call.KnownIntegers("shape"));
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < -1) return InvalidArgument("an extent must be at least -1, not {}", shape[axis]);
    if (shape[axis] != 0 || call.flag("allowzero")) continue;
    if (axis >= from.rank())
      return InvalidArgument("a 0 copies the extent of axis {}, which {} lacks", axis, ToString(from));
    shape[axis] = from.shape[axis];
  }
  return call.Numpy("np.reshape", {{call.AsArray(call.data()), call.AsTuple(shape)}});
}

StatusOr<NodeIds> Flatten(NodeCall& call) {
  const Shape& shape = call.graph.shape(call.data());
  const int rank = call.graph.rank(call.data());
  BITLATHE_ASSIGN(const int axis, call.integer("axis", 1) == rank ? rank : call.Axis(1));
  const auto cut = shape.begin() + axis;
  return NodeIds{call.graph.Shaped(
      call.data(), {ElementCount(Shape(shape.begin(), cut)), ElementCount(Shape(cut, shape.end()))})};
}

// The list `name` as axes of the first input, or None.
StatusOr<Value> AxesOrNone(NodeCall& call, std::string_view name) {
  if (!call.has(name)) return None{};
  BITLATHE_ASSIGN(const Dims given, call.KnownIntegers(name));
  BITLATHE_ASSIGN(const Dims axes, NormalizeAxes(given, call.graph.rank(call.data())));
  return call.AsTuple(axes);
}

StatusOr<NodeIds> Transpose(NodeCall& call) {
  BITLATHE_ASSIGN(const Value order, AxesOrNone(call, "perm"));
  return call.Numpy("np.transpose", {{call.AsArray(call.data()), order}});
}

StatusOr<NodeIds> Squeeze(NodeCall& call) {
  BITLATHE_ASSIGN(Value axes, AxesOrNone(call, "axes"));
  // An empty attribute is as good as none, whereas an empty input squeezes nothing.
  if (call.node.attributes.contains("axes") && axes.sequence()->empty()) axes = None{};
  return call.Numpy("np.squeeze", {{call.AsArray(call.data()), axes}});
}

StatusOr<NodeIds> Unsqueeze(NodeCall& call) {
  BITLATHE_ASSIGN(const Dims axes, call.KnownIntegers("axes"));
  return call.Numpy("np.expand_dims", {{call.AsArray(call.data()), call.AsTuple(axes)}});
}

// Unlike np.broadcast_to, it broadcasts both ways: a 1 in `shape` keeps the input's extent.
StatusOr<NodeIds> Expand(NodeCall& call) {
  BITLATHE_ASSIGN(const Shape given, call.KnownIntegers("shape"));
  BITLATHE_TRY(CheckShape(given));
  BITLATHE_ASSIGN(const Shape shape, BroadcastShapes(call.graph.shape(call.data()), given));
  return NodeIds{call.graph.Broadcast(call.data(), shape)};
}

StatusOr<NodeIds> Tile(NodeCall& call) {
  const TensorType& type = call.graph.type(call.data());
  BITLATHE_ASSIGN(Dims repeats, call.KnownIntegers("repeats", Dims(type.rank(), 1)));
  if (call.has("tiles")) {
    BITLATHE_ASSIGN(const int64_t given_axis, call.KnownInteger("axis"));
    BITLATHE_ASSIGN(const int axis, NormalizeAxis(given_axis, type.rank()));
    BITLATHE_ASSIGN(repeats[axis], call.KnownInteger("tiles"));
  }
  if (repeats.size() != type.rank())
    return InvalidArgument("`repeats` needs a count for each axis of {}, not {}", ToString(type),
                           repeats.size());
  return call.Numpy("np.tile", {{call.AsArray(call.data()), call.AsTuple(repeats)}});
}

StatusOr<int64_t> BlockSize(NodeCall& call) {
  const TensorType& type = call.graph.type(call.data());
  if (type.rank() != 4) return InvalidArgument("the input is {}, but must be [N, C, H, W]", ToString(type));
  const int64_t block = call.integer("blocksize");
  if (block < 1) return InvalidArgument("`blocksize` must be positive, not {}", block);
  BITLATHE_TRY(CheckShape({block, block}));
  return block;
}

// Whether the deep tensor's channels are ordered by place in the block first, and by depth second.
StatusOr<bool> IsBlockFirst(NodeCall& call) {
  const std::string_view mode = call.text("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") return InvalidArgument("`mode` must be DCR or CRD, not '{}'", mode);
  return mode == "DCR";
}

// Splits axes, permutes them, and merges each run of `runs[i]` axes into axis i of the result.
StatusOr<NodeIds> Regrouped(NodeCall& call, const Shape& split, const Dims& order, const Dims& runs) {
  Builder& graph = call.graph;
  BITLATHE_TRY(CheckShape(split));
  const NodeId permuted = graph.Permute(graph.Shaped(call.data(), split), order);
  Shape merged;
  for (auto next = graph.shape(permuted).begin(); int64_t run : runs) {
    merged.push_back(ElementCount(Shape(next, next + run)));
    next += run;
  }
  return NodeIds{graph.Shaped(permuted, merged)};
}

StatusOr<NodeIds> DepthToSpace(NodeCall& call) {
  BITLATHE_ASSIGN(const int64_t block, BlockSize(call));
  const Shape& in = call.graph.shape(call.data());
  if (in[1] % (block * block) != 0)
    return InvalidArgument("the depth, {}, is not a multiple of {} x {}", in[1], block, block);
  const int64_t depth = in[1] / (block * block);
  BITLATHE_ASSIGN(const bool block_first, IsBlockFirst(call));
  if (block_first)
    return Regrouped(call, {in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2}, {1, 1, 2, 2});
  return Regrouped(call, {in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3}, {1, 1, 2, 2});
}

StatusOr<NodeIds> SpaceToDepth(NodeCall& call) {
  BITLATHE_ASSIGN(const int64_t block, BlockSize(call));
  const Shape& in = call.graph.shape(call.data());
  if (in[2] % block != 0 || in[3] % block != 0)
    return InvalidArgument("the height and width, {} and {}, must be multiples of {}", in[2], in[3], block);
  BITLATHE_ASSIGN(const bool block_first, IsBlockFirst(call));
  return Regrouped(call, {in[0], in[1], in[2] / block, block, in[3] / block, block},
                   block_first ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4}, {1, 3, 1, 1});
}

}  // namespace

std::vector<Operator> ShapeOperators() {
  // clang-format off
  return {
    {"Identity",      1, "input:T",                    "",                                 kAllTypes, Identity},
    {"Reshape",       1, "data:T",                     "shape:ints consumed_inputs:ints?", kAllTypes, Reshape},
    {"Reshape",       5, "data:T shape:index",         "",                                 kAllTypes, Reshape},
    {"Reshape",      14, "data:T shape:index",         "allowzero:int?",                   kAllTypes, Reshape},
    {"Flatten",       1, "input:T",                    "axis:int?",                        kAllTypes, Flatten},
    {"Transpose",     1, "data:T",                     "perm:ints?",                       kAllTypes, Transpose},
    {"Squeeze",       1, "data:T",                     "axes:ints?",                       kAllTypes, Squeeze},
    {"Squeeze",      13, "data:T axes:index?",         "",                                 kAllTypes, Squeeze},
    {"Unsqueeze",     1, "data:T",                     "axes:ints",                        kAllTypes, Unsqueeze},
    {"Unsqueeze",    13, "data:T axes:index",          "",                                 kAllTypes, Unsqueeze},
    {"Expand",        8, "input:T shape:index",        "",                                 kAllTypes, Expand},
    {"Tile",          1, "input:T tiles:any axis:any", "",                                 kAllTypes, Tile},
    {"Tile",          6, "input:T repeats:index",      "",                                 kAllTypes, Tile},
    {"DepthToSpace",  1, "input:T",                    "blocksize:int",                    kAllTypes, DepthToSpace},
    {"DepthToSpace", 11, "input:T",                    "blocksize:int mode:string?",       kAllTypes, DepthToSpace},
    {"SpaceToDepth",  1, "input:T",                    "blocksize:int",                    kAllTypes, SpaceToDepth},
    {"SpaceToDepth", 28, "input:T",                    "blocksize:int mode:string?",       kAllTypes, SpaceToDepth},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
