#pragma once

#include <optional>
#include <string_view>

#include "compiler/base/tensor.h"

namespace bitlathe::cli {

// Whether the text begins as a literal does, and so is not a file's name.
bool LooksLikeLiteral(std::string_view text);

// A Python number or bool, or nested lists of them: what np.asarray(literal, dtype) gives. Unlike
// NumPy, it refuses a fraction for an integer type.
StatusOr<Tensor> ParseLiteral(std::string_view text, std::optional<DType> dtype);

}  // namespace bitlathe::cli
