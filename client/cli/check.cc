#include <absl/strings/escaping.h>

#include "client/cli/commands.h"
#include "client/cli/file.h"
#include "compiler/eval/evaluate.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

// Any NaN stands for any other.
bool AreSame(DType dtype, Bits a, Bits b) {
  const auto is_nan = [&](Bits bits) { return Evaluate(Op::kNe, DType::kBool, dtype, {{bits, bits}}) != 0; };
  return a == b || (is_nan(a) && is_nan(b));
}

Dims IndexOf(int64_t position, const Shape& shape) {
  Dims index = RowMajorStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) index[axis] = position / index[axis] % shape[axis];
  return index;
}

Status Compare(const Tensor& compiled, const Tensor& expected) {
  if (compiled.type() != expected.type()) {
    return absl::InternalError(fmt::format("compiled code gives {}, and the interpreter {}",
                                           ToString(compiled.type()), ToString(expected.type())));
  }
  if (AsText(compiled) == AsText(expected)) return OkStatus();
  const DType dtype = expected.dtype();
  int64_t differences = 0;
  int64_t first = 0;
  for (int64_t i = expected.type().element_count() - 1; i >= 0; --i) {
    if (AreSame(dtype, compiled.At(i), expected.At(i))) continue;
    ++differences;
    first = i;
  }
  if (differences == 0) return OkStatus();
  return absl::InternalError(
      fmt::format("{} of {} elements differ: at {}, compiled code gives {}, and the interpreter {}",
                  differences, expected.type().element_count(), ToString(IndexOf(first, expected.shape())),
                  FormatElement(dtype, compiled.At(first), NumberFormat::kDecimal),
                  FormatElement(dtype, expected.At(first), NumberFormat::kDecimal)));
}

}  // namespace

Status Check(const CommandLine& line, Session& session) {
  BITLATHE_ASSIGN(client::Request request, session.ReadRequest(line));
  request.options.set_engine(v1::ENGINE_KIND_JIT);
  BITLATHE_ASSIGN(const client::Result compiled, session.Execute(request));
  request.options.set_engine(v1::ENGINE_KIND_INTERPRETER);
  request.options.set_no_optimize(true);
  BITLATHE_ASSIGN(const client::Result expected, session.Execute(request));

  BITLATHE_CHECK(compiled.outputs.size() == expected.outputs.size());
  for (size_t i = 0; i < expected.outputs.size(); ++i) {
    const std::string name = absl::Utf8SafeCHexEscape(expected.outputs[i].name);
    BITLATHE_TRY(wire::WithContext(Compare(compiled.outputs[i].tensor, expected.outputs[i].tensor), name));
    fmt::print("{}: {} matches the interpreter\n", name, ToString(expected.outputs[i].tensor.type()));
  }
  return OkStatus();
}

}  // namespace bitlathe::cli
