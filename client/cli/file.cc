#include "client/cli/file.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "client/cli/output_file.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::cli {

StatusOr<Tensor> ReadFile(const std::string& path, BufferPool& pool) {
  const wire::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat about{};
  if (!file.is_open() || fstat(file.get(), &about) != 0) return absl::ErrnoToStatus(errno, "cannot read it");
  // One byte more, to see the end without growing.
  BITLATHE_ASSIGN(Tensor buffer,
                  pool.Allocate({DType::kUint8, {std::max<int64_t>(about.st_size + 1, 4096)}}));
  for (int64_t size = 0;;) {
    if (size == buffer.shape()[0]) {
      BITLATHE_ASSIGN(Tensor larger, pool.Allocate({DType::kUint8, {2 * size}}));
      std::memcpy(larger.data(), buffer.data(), size);
      buffer = std::move(larger);
    }
    const ssize_t got = TEMP_FAILURE_RETRY(read(file.get(), buffer.data() + size, buffer.shape()[0] - size));
    if (got < 0) return absl::ErrnoToStatus(errno, "cannot read it");
    if (got == 0) return Tensor({DType::kUint8, {size}}, buffer.data(), buffer.owner());
    size += got;
  }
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
