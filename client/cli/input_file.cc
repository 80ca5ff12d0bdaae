#include "client/cli/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "client/cli/mapped_file.h"

namespace bitlathe::cli {
namespace {

constexpr int64_t kLeastMappedBytes = int64_t{1} << 20;
constexpr int64_t kMostSpooledInMemory = int64_t{32} << 20;
constexpr int kPipeBytes = 1 << 20;

Status Failure() { return absl::ErrnoToStatus(errno, "cannot read it"); }

// Stops short only at the end.
StatusOr<int64_t> Fill(ReadSome read, std::span<std::byte> room) {
  int64_t size = 0;
  for (int64_t got = 1; got > 0 && size < std::ssize(room); size += got) {
    BITLATHE_ASSIGN(got, read(room.subspan(size)));
  }
  return size;
}

}  // namespace

StatusOr<Tensor> Spool(ReadSome read, int64_t most) {
  const int64_t room = std::min(most, kMostSpooledInMemory);
  const Tensor buffer = Tensor::Allocate({DType::kUint8, {room}});
  BITLATHE_ASSIGN(int64_t got, Fill(read, {buffer.data(), static_cast<size_t>(room)}));
  if (got < room || got == most) return Tensor({DType::kUint8, {got}}, buffer.data(), buffer.owner());

  BITLATHE_ASSIGN(const wire::Descriptor file, OpenTemporary());
  int64_t size = 0;
  while (got > 0) {
    BITLATHE_TRY(
        WriteTemporary(file, {reinterpret_cast<const char*>(buffer.data()), static_cast<size_t>(got)}));
    size += got;
    BITLATHE_ASSIGN(got, Fill(read, {buffer.data(), static_cast<size_t>(std::min(room, most - size))}));
  }
  return MapFile(file.get(), 0, size, "a temporary file");
}

StatusOr<InputFile> InputFile::Open(const std::string& path) {
  InputFile input;
  input.name_ = path;
  input.file_ = wire::Descriptor(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const int file = input.file_.get();
  struct stat about{};
  if (!input.file_.is_open() || fstat(file, &about) != 0) return Failure();
  input.is_generator_ = S_ISCHR(about.st_mode);
  if (S_ISFIFO(about.st_mode)) std::ignore = fcntl(file, F_SETPIPE_SZ, kPipeBytes);
  // The small files of /proc and /sys do not have the sizes that they claim.
  if (S_ISBLK(about.st_mode) || (S_ISREG(about.st_mode) && about.st_size >= kLeastMappedBytes)) {
    input.offset_ = lseek(file, 0, SEEK_CUR);
    input.size_ = std::max<int64_t>(lseek(file, 0, SEEK_END), input.offset_);
    if (lseek(file, input.offset_, SEEK_SET) < 0) return Failure();
  }
  return input;
}

StatusOr<Tensor> InputFile::Take(int64_t most) {
  const int64_t size = std::min(most, remaining().value_or(0));
  if (size < kLeastMappedBytes)
    return Spool([this](std::span<std::byte> room) { return Read(room); }, size_ ? size : most);
  BITLATHE_ASSIGN(Tensor bytes, MapFile(file_.get(), offset_, size, name_));
  offset_ += size;
  if (lseek(file_.get(), offset_, SEEK_SET) < 0) return Failure();
  return bytes;
}

StatusOr<int64_t> InputFile::Read(std::span<std::byte> room) {
  const ssize_t got = TEMP_FAILURE_RETRY(read(file_.get(), room.data(), room.size()));
  if (got < 0) return Failure();
  offset_ += got;
  return got;
}

bool InputFile::IsReady(int milliseconds) const {
  pollfd wanted{file_.get(), POLLIN};
  return poll(&wanted, 1, milliseconds) > 0;
}

}  // namespace bitlathe::cli
