// The inputs of an exported function, some of whose extents are left open.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/program.h"

namespace bitlathe {

struct Signature {
  // `factor * parameter + offset`, or only the offset.
  struct Extent {
    static constexpr int kFixed = -1;

    int parameter = kFixed;
    int64_t factor = 1;
    int64_t offset = 0;

    bool IsOpen() const { return parameter != kFixed; }
  };
  struct Input {
    std::string name;
    DType dtype;
    std::vector<Extent> extents;
  };

  std::vector<Input> inputs;
  // What the function is told at each call: a name from a layout, or "packed_0" for a -1 on that axis.
  std::vector<std::string> parameters;

  // Each layout is NAME=TYPE[EXTENT,...], where an extent is a number, -1, or a name such as `rows`,
  // `2*rows` or `2*rows+1`. The inputs are put in the program's order.
  static StatusOr<Signature> Parse(std::span<const std::string> layouts, const Program& program);

  // Row-major and without data, for a value of each parameter.
  StatusOr<std::vector<Argument>> ArgumentsAt(std::span<const int64_t> values) const;
};

}  // namespace bitlathe
