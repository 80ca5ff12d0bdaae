// A .npy file, or a .npz archive if it starts as one. What is read must survive being saved and read again.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "client/cli/file.h"
#include "client/cli/npy.h"
#include "client/cli/npz.h"

namespace bitlathe::cli {
namespace {

// Of just this size, so that ASan sees a read past the end.
Tensor FileOf(std::string_view bytes) {
  const auto memory = std::make_shared<std::vector<char>>(bytes.begin(), bytes.end());
  return {{DType::kUint8, {std::ssize(bytes)}}, reinterpret_cast<std::byte*>(memory->data()), memory};
}

StatusOr<StoredArray> ReadArray(std::string_view bytes) {
  return ReadNpy([&](int64_t count) -> StatusOr<Tensor> {
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(taken.size());
    return FileOf(taken);
  });
}

StatusOr<StoredArray> ReadArchive(std::string_view bytes) {
  static const int file = memfd_create("npz", 0);
  BITLATHE_CHECK(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == bytes.size());
  return ReadNpz(fmt::format("/proc/self/fd/{}", file), "x", true);
}

void Fuzz(std::string_view bytes) {
  const StatusOr<StoredArray> read = bytes.starts_with("PK") ? ReadArchive(bytes) : ReadArray(bytes);
  if (!read.ok()) return;
  const Tensor dense = read->tensor.RowMajor();
  const StoredArray again = ReadArray(NpyHeader(dense.type(), read->element).append(AsText(dense))).value();
  BITLATHE_CHECK(again.tensor.type() == dense.type() && AsText(again.tensor) == AsText(dense));
  BITLATHE_CHECK(again.element == read->element);
}

}  // namespace
}  // namespace bitlathe::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bitlathe::cli::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
