// What `-o` writes. A failure's message names the file.
#pragma once

#include <span>
#include <string>

#include "client/cli/output_file.h"
#include "client/cpp/request.h"

namespace bitlathe::cli {

// Whether the path asks for the elements alone, with no header.
bool IsBare(const std::string& path);

// One array, as .npy or bare, whose elements come in pieces.
class ArrayWriter {
 public:
  // `outputs` need no data, and for a bare file there need be none.
  Status Open(const std::string& path, std::span<const client::Output> outputs);
  Status Append(const Tensor& row_major);
  Status Commit();

 private:
  std::string path_;
  OutputFile file_;
};

Status Save(const std::string& path, std::span<const client::Output> outputs);

}  // namespace bitlathe::cli
