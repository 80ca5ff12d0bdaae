#pragma once

#include <cstdint>
#include <string>

#include "compiler/base/tensor.h"

namespace bitlathe::cli {

// Hexadecimal and binary show an element's raw bits, at its full width.
enum class NumberFormat : uint8_t { kDecimal, kHex, kBinary };

// A float has the fewest digits that read back as the same value of its type.
std::string FormatElement(DType dtype, Bits bits, NumberFormat format);

// Nested lists, a row to a line. Unless `whole`, a large tensor shows only the ends of its axes.
std::string FormatTensor(const Tensor& tensor, NumberFormat format, bool whole);

}  // namespace bitlathe::cli
