// Whole files, in and out. A failure's message does not name the file: the caller adds that.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "compiler/base/tensor.h"

namespace bitlathe::cli {

// A flat uint8 tensor. The file may be a pipe.
StatusOr<Tensor> ReadFile(const std::string& path, int64_t most_bytes);

// All of it or nothing: see OutputFile.
Status WriteFile(const std::string& path, std::initializer_list<std::string_view> parts);

// The bytes of a row-major tensor.
inline std::string_view AsText(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), static_cast<size_t>(tensor.type().byte_size())};
}

// In lower case, with its dot.
std::string Extension(std::string_view path);

}  // namespace bitlathe::cli
