// The VALUE in `-i NAME=VALUE`, in each of its local forms.
#pragma once

#include <cstdint>
#include <string>

#include "client/cli/input_file.h"
#include "client/cli/stored_type.h"
#include "compiler/base/buffer_pool.h"

namespace bitlathe::cli {

struct ValueOptions {
  std::string name;  // The input's. It picks an array from a .npz, and joins the seed.
  uint64_t seed = 0;
  // Leaves large random data out, for a command that runs nothing.
  bool types_suffice = false;
  // If this is given and empty, a pipe whose first extent is open goes here unread, and its array has no
  // rows.
  std::optional<InputFile>* stream = nullptr;
};

StatusOr<StoredArray> ReadValue(const std::string& text, const ValueOptions& options, BufferPool& pool);

}  // namespace bitlathe::cli
