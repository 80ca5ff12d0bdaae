#include "compiler/ir/printer.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "compiler/base/half_floats.h"

namespace bitlathe {
namespace {

std::string Quoted(const std::string& name) { return '"' + absl::Utf8SafeCEscape(name) + '"'; }

template <typename Float>
std::string PrintFloat(Float value, Bits bits) {
  return std::isnan(value) ? fmt::format("nan({:#x})", bits) : fmt::format("{}", value);
}

std::string PrintElement(DType type, Bits bits) {
  switch (type) {
    case DType::kBool: return bits != 0 ? "true" : "false";
    case DType::kFloat16: return PrintFloat(FromFloat16(bits), bits);
    case DType::kBfloat16: return PrintFloat(FromBfloat16(bits), bits);
    case DType::kFloat32: return PrintFloat(std::bit_cast<float>(static_cast<uint32_t>(bits)), bits);
    case DType::kFloat64: return PrintFloat(std::bit_cast<double>(bits), bits);
    default: break;
  }
  const int64_t value = IntegerValue(type, bits);
  if (bits <= 0xFFFF || (IsSigned(type) && value < 0)) return std::to_string(value);
  return fmt::format("{:#x}", bits);
}

// A long constant ends in a hash of its content.
std::string PrintConstant(const Tensor& value) {
  constexpr int64_t kShown = 32;
  const int64_t count = value.type().element_count();
  std::string text = "{";
  for (int64_t i = 0; i < std::min(count, kShown); ++i) {
    text += (i > 0 ? ", " : "") + PrintElement(value.dtype(), value.At(i));
  }
  if (count > kShown) {
    const std::string_view bytes(reinterpret_cast<const char*>(value.data()), value.type().byte_size());
    text += fmt::format(", ... #{:016x}", std::hash<std::string_view>{}(bytes));
  }
  return text + "}";
}

// The source's index, in terms of the result's indices i, j, k and so on.
std::string PrintView(const View& view) {
  std::string text = "[";
  for (int source = 0; source < view.starts.size(); ++source) {
    const auto* axis = std::ranges::find(view.axes, source, &View::Axis::source);
    if (source > 0) text += ", ";
    const bool shows_start = view.starts[source] != 0 || axis == view.axes.end();
    if (shows_start) text += std::to_string(view.starts[source]);
    if (axis == view.axes.end()) continue;
    if (axis->step < 0 || shows_start) text += axis->step < 0 ? '-' : '+';
    if (std::abs(axis->step) != 1) text += fmt::format("{}*", std::abs(axis->step));
    text += static_cast<char>('i' + (axis - view.axes.begin()));
  }
  return text + "]";
}

class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph), names_(graph.size()), has_line_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (graph.SplatValue(id)) continue;
      has_line_[id] = true;
      // Elsewhere an operand's type or shape does not follow from the line.
      if (IsElementwise(graph[id].op) && Info(graph[id].op).type_rule != TypeRule::kChosen) continue;
      for (NodeId operand : graph[id].operands) has_line_[operand] = true;
    }
    for (const Graph::Port& output : graph.outputs()) has_line_[output.node] = true;
    int next = 0;
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (has_line_[id]) names_[id] = fmt::format("%{}", next++);
    }
  }

  const std::string& name(NodeId id) const { return names_[id]; }

  std::string Line(NodeId id) const {
    if (!has_line_[id]) return "";
    return fmt::format("{} = {} : {}", names_[id], Definition(id), ToString(graph_[id].type));
  }

 private:
  std::string Operand(const Node& user, int index) const {
    const NodeId id = user.operands[index];
    const std::optional<Bits> splat = graph_.SplatValue(id);
    const bool is_inline = IsElementwise(user.op) && Info(user.op).type_rule != TypeRule::kChosen;
    return splat && is_inline ? PrintElement(graph_[id].dtype(), *splat) : names_[id];
  }

  std::string Definition(NodeId id) const {
    const Node& node = graph_[id];
    if (const std::optional<Bits> splat = graph_.SplatValue(id))
      return "constant " + PrintElement(node.dtype(), *splat);
    std::string text(Info(node.op).name);
    for (int i = 0; i < node.operands.size(); ++i) {
      text += (i > 0 ? ", " : " ") + Operand(node, i);
      if (i == 0 && std::holds_alternative<View>(node.attrs)) text += PrintView(node.as<View>());
    }
    return text + Attributes(node);
  }

  std::string Attributes(const Node& node) const {
    switch (node.op) {
      case Op::kInput: return " " + Quoted(graph_.inputs()[node.as<InputAttrs>().index].name);
      case Op::kConstant: return " " + PrintConstant(node.as<ConstantAttrs>().value);
      case Op::kConcat:
      case Op::kGather: return fmt::format(" axis={}", node.as<AxisAttrs>().axis);
      case Op::kScan:
        return fmt::format(" by {} axis={}", Info(node.as<ScanAttrs>().combine).name,
                           node.as<ScanAttrs>().axis);
      case Op::kScatter: {
        const auto& [combine, axis] = node.as<ScatterAttrs>();
        return fmt::format("{}{} axis={}", combine ? " by " : "", combine ? Info(*combine).name : "", axis);
      }
      case Op::kRequire:
        return fmt::format(" in {}..{}", node.as<RequireAttrs>().low, node.as<RequireAttrs>().high);
      case Op::kReduce:
        return fmt::format(" by {} axes={}", Info(node.as<ReduceAttrs>().combine).name,
                           ToString(node.as<ReduceAttrs>().axes));
      case Op::kTopK: return node.as<TopKAttrs>().largest ? " largest" : " smallest";
      default: return "";
    }
  }

  const Graph& graph_;
  std::vector<std::string> names_;
  std::vector<bool> has_line_;
};

}  // namespace

std::vector<std::string> PrintNodes(const Graph& graph) {
  const Printer printer(graph);
  std::vector<std::string> lines(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) lines[id] = printer.Line(id);
  return lines;
}

std::string Print(const Graph& graph) {
  const Printer printer(graph);
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::string line = printer.Line(id); !line.empty()) text += line + '\n';
  }
  for (const Graph::Port& output : graph.outputs()) {
    text += fmt::format("output {} = {}\n", Quoted(output.name), printer.name(output.node));
  }
  for (NodeId check : graph.checks()) text += fmt::format("check {}\n", printer.name(check));
  return text;
}

}  // namespace bitlathe
