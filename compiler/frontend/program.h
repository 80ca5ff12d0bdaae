// A user's program, before its inputs are known, and the way from there to the core IR.
#pragma once

#include <memory>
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

struct Argument {
  std::string name;
  // Its data is read only if it decides a shape. The data may be null, when only the type is known.
  Tensor value;
  bool big_endian = false;  // The program gets an array of that byte order, such as ">u2".
};

struct Specialization {
  Graph graph;  // Its inputs are the arguments, in their order.
  // Positions of the small arguments whose values were read. The graph holds for any arguments with
  // the same names, types, strides and byte orders, and with the same values in these.
  std::vector<int> shape_deciding;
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
  virtual StatusOr<Specialization> Specialize(std::span<const Argument> arguments) const = 0;
};

// `file_name` appears in messages. An empty `entry_point` means the last function.
StatusOr<std::shared_ptr<const Program>> ParseProgramText(std::string_view text, std::string_view file_name,
                                                          std::string_view entry_point,
                                                          const ProgramLimits& limits = {});

StatusOr<std::shared_ptr<const Program>> ReadGraphMessage(const v1::Graph& message,
                                                          const ProgramLimits& limits = {});

}  // namespace bitlathe
