// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "client/cli/stored_type.h"

namespace bitlathe::cli {

// The first array of a file, as np.load gives it. `take` gives the file's next bytes, and fewer at its end.
// Fortran order becomes strides.
StatusOr<StoredArray> ReadNpy(absl::FunctionRef<StatusOr<Tensor>(int64_t)> take);

// What goes before the row-major elements. `element` is as in StoredArray.
std::string NpyHeader(TensorType type, std::string_view element);

}  // namespace bitlathe::cli
