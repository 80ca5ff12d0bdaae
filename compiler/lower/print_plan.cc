#include "compiler/lower/print_plan.h"

#include <fmt/format.h>

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

std::string Operand(const Kernel& kernel, ExprId id) {
  const ScalarExpr& expr = kernel.exprs[id];
  if (expr.kind == Kind::kParameter) return fmt::format("p{}", expr.immediate);
  if (expr.kind != Kind::kLiteral) return fmt::format("v{}", id);
  if (IsSigned(expr.dtype)) return fmt::to_string(IntegerValue(expr.dtype, expr.immediate));
  const auto bits = static_cast<Bits>(expr.immediate);
  return IsFloat(expr.dtype) ? fmt::format("bits({:#x})", bits) : fmt::to_string(bits);
}

std::string Place(const Kernel& kernel, const ScalarExpr& access) {
  std::string offset = fmt::to_string(access.address.constant());
  for (size_t i = 0; i < access.operands.size(); i += 2) {
    offset += fmt::format(" + {} * {}", Operand(kernel, access.operands[i]),
                          Operand(kernel, access.operands[i + 1]));
  }
  return fmt::format("s{}[{}]", access.immediate, offset);
}

std::string Definition(const Kernel& kernel, const ScalarExpr& expr) {
  std::vector<std::string> operands;
  for (ExprId operand : expr.operands) operands.push_back(Operand(kernel, operand));
  const auto call = [&](std::string_view name) {
    return fmt::format("{}({})", name, fmt::join(operands, ", "));
  };
  switch (expr.kind) {
    case Kind::kLoad: return Place(kernel, expr);
    case Kind::kIndex: return fmt::format("s{} + {}", expr.immediate, expr.address.constant());
    case Kind::kJoin: return call("join");
    case Kind::kPart: return call(fmt::format("part{}", expr.immediate));
    case Kind::kRequire: return call("require");
    default: return call(Info(expr.op).name);
  }
}

std::string PrintBody(const Kernel& kernel) {
  std::vector<bool> is_place(kernel.exprs.size());
  for (const Store& store : kernel.stores) is_place[store.place] = true;
  std::string text;
  for (ExprId id = 0; id < kernel.exprs.size(); ++id) {
    const ScalarExpr& expr = kernel.exprs[id];
    if (is_place[id] || expr.kind == Kind::kLiteral || expr.kind == Kind::kParameter) continue;
    text += fmt::format("  v{}: {} = {}\n", id, DTypeName(expr.dtype), Definition(kernel, expr));
  }
  for (const auto& [place, value, accumulation] : kernel.stores) {
    std::string stored = Operand(kernel, value);
    if (accumulation) {
      stored = fmt::format("{} {} of {}", accumulation->running ? "running" : "total",
                           Info(accumulation->combine).name, stored);
    }
    text += fmt::format("  {} = {}\n", Place(kernel, kernel.exprs[place]), stored);
  }
  return text;
}

std::string PrintLaunch(const Plan& plan, const Launch& launch) {
  const Kernel& kernel = plan.kernels[launch.kernel].kernel;
  std::string text = fmt::format("run kernel {}", launch.kernel);
  for (int loop = 0; loop < kernel.loop_count(); ++loop) {
    text += fmt::format("{} i{} < {}", loop == 0 ? " for" : ",", loop, launch.extents[loop]);
    if (kernel.loops[loop].reduced) text += " (reduced)";
    if (loop != kernel.vector_loop && kernel.loops[loop].step > 1)
      text += fmt::format(" (tiles of {})", kernel.loops[loop].step);
    if (loop == kernel.vector_loop) text += " (vector)";
  }
  if (launch.total_without_a_hit) text += ", until a hit";
  if (launch.strip_loop) {
    text += fmt::format(", in strips of i{} for the top-k", *launch.strip_loop);
  } else if (launch.is_streamed) {
    text += ", streamed";
    if (launch.aligned_kernel) text += fmt::format(" by kernel {} where aligned", *launch.aligned_kernel);
  }
  text += '\n';
  for (int index = 0; const auto& [buffer, start, strides] : launch.streams) {
    text += fmt::format("  s{} = {}{}", index++,
                        buffer == Launch::kNoBuffer ? "" : plan.buffers[buffer].name + " + ", start);
    for (int loop = 0; loop < strides.size(); ++loop) {
      if (strides[loop] != 0) text += fmt::format(" + {} * i{}", strides[loop], loop);
    }
    text += '\n';
  }
  for (int index = 0; int64_t parameter : launch.parameters)
    text += fmt::format("  p{} = {}\n", index++, parameter);
  return text;
}

}  // namespace

std::string Print(const Plan& plan, std::span<const std::vector<std::string>> remarks) {
  std::string text;
  for (const Buffer& buffer : plan.buffers) {
    constexpr std::array kKinds = {"input", "output", "constant", "temporary"};
    text +=
        fmt::format("{} {}: {}", kKinds[static_cast<int>(buffer.kind)], buffer.name, ToString(buffer.type));
    text += buffer.reason.empty() ? "\n" : fmt::format("  # not fused: {}\n", buffer.reason);
  }
  text += '\n';
  for (const Step& step : plan.steps) {
    if (const auto* routine = std::get_if<RoutineStep>(&step.work)) {
      std::vector<std::string> operands;
      for (const RoutineStep::Operand& operand : routine->operands)
        operands.push_back(plan.buffers[operand.buffer].name);
      if (routine->elements) text += plan.buffers[*routine->elements].name + ", ";
      text += fmt::format("{} = {}({})\n", plan.buffers[routine->result].name, Info(routine->node.op).name,
                          fmt::join(operands, ", "));
    } else {
      text += PrintLaunch(plan, std::get<Launch>(step.work));
    }
  }
  for (size_t index = 0; index < plan.kernels.size(); ++index) {
    text += fmt::format("\nkernel {}\n", index);
    for (const std::string& remark : remarks[index]) text += fmt::format("  # {}\n", remark);
    text += PrintBody(plan.kernels[index].kernel);
  }
  return text;
}

}  // namespace bitlathe
