// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>

#include "client/cli/stored_type.h"

namespace bitlathe::cli {

// The array in a file's bytes, which it shares. Fortran order becomes strides.
StatusOr<StoredArray> ParseNpy(const Tensor& file);

// What goes before the row-major elements.
std::string NpyHeader(const TensorType& type);

}  // namespace bitlathe::cli
