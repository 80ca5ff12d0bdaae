// What the prelude needs of the core IR. It alone can `import core`, and it checks the arguments first.
#include <algorithm>

#include "compiler/frontend/numpy/data_sizes.h"
#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/subscript.h"

namespace bitlathe::frontend {
namespace {

std::optional<Op> Combiner(const Call& call) {
  if (!call.has("combine")) return std::nullopt;
  const auto found = std::ranges::find(AllOps(), call.text("combine"), &OpInfo::name);
  BITLATHE_CHECK(found != AllOps().end());
  return found->op;
}

StatusOr<Value> Scan(Call& call) {
  Builder& graph = call.graph;
  const DType dtype = call.array("x").dtype();
  const NodeId terms = graph.Convert(call.node("x"), dtype == DType::kBool ? DType::kUint8 : dtype);
  return call.Result(graph.Convert(graph.Scan(terms, Combiner(call).value(), call.axis()), dtype));
}

StatusOr<Value> Scatter(Call& call) {
  Builder& graph = call.graph;
  const NodeId indices = call.node("indices");
  const NodeId updates =
      graph.Broadcast(graph.Convert(call.node("updates"), call.array("base").dtype()), graph.shape(indices));
  return NewArray(call.context,
                  Scattered(graph, call.node("base"), indices, updates, {Combiner(call), call.axis()}));
}

StatusOr<Value> CombineAt(Call& call) {
  BITLATHE_TRY(CombineItem(call.context, call.array("a"), call.value("key"), call.value("value"),
                           Combiner(call).value()));
  return None{};
}

StatusOr<Value> Positions(Call& call) {
  const DType dtype =
      call.flag("narrow") ? IndexTypeFor(call.array("counts").type.element_count()) : DType::kInt64;
  BITLATHE_ASSIGN(const NodeId positions, RepeatedPositions(call.context, call.node("counts"), dtype));
  return NewArray(call.context, positions);
}

// The value of a constant is tested now, and any other when the program runs.
StatusOr<Value> Require(Call& call) {
  Context& context = call.context;
  const NodeId values = call.node("values");
  const std::string_view message = call.text("message");
  const size_t field = message.find("{}");
  RequireAttrs range{call.integer("low"), call.integer("high"), std::string(message.substr(0, field)),
                     std::string(message.substr(field + 2))};
  if (!context.IsSmallConstant(values)) {
    range.before = fmt::format("{}: {}", context.place.Text(), range.before);
    context.Hold(std::ssize(range.before) + std::ssize(range.after));
    return call.Result(call.graph.Require(values, std::move(range)));
  }
  BITLATHE_ASSIGN(const Tensor known, context.Known(values));
  for (int64_t i = 0; i < known.type().element_count(); ++i) {
    if (!range.Admits(known.dtype(), known.At(i))) return range.Failure(known.dtype(), known.At(i));
  }
  return call.Result(values);
}

StatusOr<Value> Checked(Call& call) {
  BITLATHE_ASSIGN(const NodeId indices,
                  CheckedIndices(call.context, call.node("indices"), static_cast<int>(call.integer("axis")),
                                 call.integer("extent")));
  return call.Result(indices);
}

StatusOr<Value> Measure(Call& call) {
  return call.context.Measure(call.graph.Convert(call.node("size"), DType::kInt64));
}

StatusOr<Value> IsConstant(Call& call) { return call.context.IsSmallConstant(call.node("x")); }

StatusOr<Value> Letters(Call& call) {
  const std::string_view text = call.text("text");
  BITLATHE_TRY(call.context.Spend(std::ssize(text)));
  Values letters;
  for (size_t i = 0; i < text.size(); ++i) letters.emplace_back(text.substr(i, 1));
  return call.context.List(std::move(letters));
}

}  // namespace

Family IntrinsicFamily() {
  // clang-format off
  return {"Intrinsics", {
    {"core.scan", "x: array, combine: str, axis: axis", Scan, "`combine` is the name of a core operation. Bools are 0 and 1."},
    {"core.scatter", "base: array, indices: array, updates: array, combine: str = None, axis: axis = 0", Scatter,
     "A new array. The updates broadcast to the indices, and an index outside the axis has no effect."},
    {"core.combine_at", "a: out, key: any, value: array, combine: str", CombineAt, "`a[key] = combine(a[key], value)`, one place after another."},
    {"core.positions", "counts: array, narrow: bool = False", Positions, "RepeatedPositions, as `int64` unless `narrow`."},
    {"core.require", "values: array, low: int, high: int, message: str", Require, "The integers. One that is out of range goes in the message's `{}`."},
    {"core.checked", "indices: array, axis: int, extent: int", Checked, "CheckedIndices."},
    {"core.measure", "size: array", Measure, "A Python integer, from a scalar that may depend on bulk data."},
    {"core.is_constant", "x: array", IsConstant, "Whether it depends on no input, and is cheap to compute."},
    {"core.letters", "text: str", Letters, "A list of its bytes, each as a string."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
