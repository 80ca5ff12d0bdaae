#include "client/cli/file.h"

#include <absl/strings/ascii.h>

#include "client/cli/input_file.h"
#include "client/cli/output_file.h"

namespace bitlathe::cli {

StatusOr<Tensor> ReadFile(const std::string& path, int64_t most_bytes) {
  BITLATHE_ASSIGN(InputFile file, InputFile::Open(path));
  BITLATHE_ASSIGN(Tensor bytes, file.Take(most_bytes + 1));
  if (bytes.type().byte_size() > most_bytes)
    return InvalidArgument("it is past the limit of {} bytes", most_bytes);
  return bytes;
}

Status WriteFile(const std::string& path, std::initializer_list<std::string_view> parts) {
  OutputFile file;
  BITLATHE_TRY(file.Open(path));
  for (const std::string_view part : parts) BITLATHE_TRY(file.Write(part));
  return file.Commit();
}

std::string Extension(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] != '.') return "";
  return absl::AsciiStrToLower(std::string(path.substr(dot)));
}

}  // namespace bitlathe::cli
