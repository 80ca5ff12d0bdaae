// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <span>
#include <string>

#include "client/cli/stored_type.h"
#include "client/cpp/request.h"

namespace bitlathe::cli {

// The array called `name`. If `or_only` is set, an archive with one array gives it under any name.
StatusOr<StoredArray> ReadNpz(const std::string& path, const std::string& name, bool or_only);

// Uncompressed, and in order.
Status WriteNpz(const std::string& path, std::span<const client::Output> outputs);

}  // namespace bitlathe::cli
