// A user's program, before its inputs are known, and the way from there to the core IR.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/limits.h"
#include "compiler/ir/graph.h"

namespace bitlathe {

namespace v1 {
class Graph;
}
namespace frontend {
class Context;
}

struct Argument {
  std::string name;
  // Its data is read only if it decides a shape. The data may be null, when only the type is known.
  Tensor value;
  bool big_endian = false;  // The program gets an array of that byte order, such as ">u2".
  // Unless it is empty, the program gets records or complex numbers, whose bytes are the value's last axis.
  // It is their type as the header of a .npy file spells it: "[('time', '<u4'), ('flags', '|u1')]" or
  // "'<c8'".
  std::string element;

  // The value may be only this part of a row-major input, whose other elements are 0.
  struct Window {
    Shape whole;
    View part;  // It slices each axis, and has the value's shape.
  };
  std::optional<Window> window;

  TensorType type() const { return {value.dtype(), window ? window->whole : value.shape()}; }
};

// The bytes of one such element.
StatusOr<int64_t> ElementSize(std::string_view element);

struct Specialization {
  Graph graph;  // Its inputs are the arguments, in their order.
  // Positions of the small arguments whose values were read. The graph holds for any arguments with
  // the same names, types, strides and byte orders, and with the same values in these.
  std::vector<int> shape_deciding;
  // One for each output, as in Argument.
  std::vector<std::string> output_elements;
  // The program has come to a size that depends on bulk data, such as that of x[mask]. This graph only works
  // that out, as its one output, an int64.
  bool is_measurement = false;
};

// Immutable, so threads may share it.
class Program {
 public:
  virtual ~Program() = default;

  virtual std::vector<std::string> input_names() const = 0;

  // Roughly what it holds, which may be many times its source.
  virtual int64_t memory_bytes() const = 0;

  // Applies NumPy's rules to these arguments, which may come in any order. A refusal names the place
  // and the cause. It is INVALID_ARGUMENT, unless the program is past one of its ProgramLimits.
  //
  // `sizes` has the results of the measurements that earlier calls asked for, in order. If it is null, a size
  // that depends on bulk data is refused.
  StatusOr<Specialization> Specialize(std::span<const Argument> arguments, const Dims* sizes = nullptr) const;

 protected:
  explicit Program(const ProgramLimits& limits) : limits_(limits) {}

  const ProgramLimits& limits() const { return limits_; }

 private:
  // Adds the inputs, the operations and the outputs to the context's graph.
  virtual Status Build(frontend::Context& context, std::span<const Argument> arguments) const = 0;

  ProgramLimits limits_;
};

// `file_name` appears in messages. An empty `entry_point` means the last function.
StatusOr<std::shared_ptr<const Program>> ParseProgramText(std::string_view text, std::string_view file_name,
                                                          std::string_view entry_point,
                                                          const ProgramLimits& limits = {});

StatusOr<std::shared_ptr<const Program>> ReadGraphMessage(const v1::Graph& message,
                                                          const ProgramLimits& limits = {});

}  // namespace bitlathe
