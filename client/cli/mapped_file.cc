#include "client/cli/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <list>
#include <span>
#include <tuple>

#include "client/cli/command_line.h"
#include "client/cli/output_file.h"
#include "compiler/base/footprint.h"

namespace bitlathe::cli {
namespace {

// Loading more at once than this could push out what it has just loaded.
constexpr size_t kMostLoadedBytes = size_t{32} << 20;

struct Mapping {
  std::span<std::byte> bytes;
  wire::Descriptor file;
  int64_t end_in_file;
  std::string failure;
};

// Only the main thread changes it, and not while a kernel runs.
std::list<Mapping>& Mappings() {
  static auto& mappings = *new std::list<Mapping>;
  return mappings;
}

const Mapping* MappingAt(const void* address) {
  for (const Mapping& mapping : Mappings()) {
    if (address >= mapping.bytes.data() && address < mapping.bytes.data() + mapping.bytes.size())
      return &mapping;
  }
  return nullptr;
}

void OnBusError(int signal, siginfo_t* about, void* /*context*/) {
  RemoveDraft();
  if (const Mapping* mapping = MappingAt(about->si_addr)) {
    for (const std::string_view part : {std::string_view("bitlathe: "), {mapping->failure}, {"\n"}})
      std::ignore = write(STDERR_FILENO, part.data(), part.size());
    _exit(kExitFailure);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

StatusOr<Tensor> Map(int descriptor, int64_t offset, int64_t size, int access, const std::string& name) {
  const int64_t lead = offset % getpagesize();
  void* start = mmap(nullptr, lead + size, access, MAP_SHARED, descriptor, offset - lead);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map it");
  struct sigaction action{};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
  const auto entry = Mappings().insert(Mappings().end(),
                                       {{static_cast<std::byte*>(start), static_cast<size_t>(lead + size)},
                                        wire::Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
                                        offset + size,
                                        name + ": it shrank, or its disk failed, while it was being read"});
  const std::shared_ptr<const void> owner(start, [entry](const void*) {
    munmap(entry->bytes.data(), entry->bytes.size());
    Mappings().erase(entry);
  });
  return Tensor({DType::kUint8, {size}}, entry->bytes.data() + lead, owner);
}

// The whole pages that a tensor touches, if it is in a file.
std::span<std::byte> PagesOf(const Tensor& part) {
  if (part.type().element_count() == 0 || MappingAt(part.data()) == nullptr) return {};
  const Tensor bytes = BytesOf(part);
  const size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
  return {bytes.data() - lead, lead + bytes.type().byte_size()};
}

std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";  // /tmp is often in memory.
}

Status TemporaryFailure(int error) {
  return absl::ErrnoToStatus(error,
                             fmt::format("cannot write a temporary file in {} (TMPDIR)", TemporaryFolder()));
}

}  // namespace

StatusOr<Tensor> MapFile(int descriptor, int64_t offset, int64_t size, const std::string& name) {
  return Map(descriptor, offset, size, PROT_READ, name);
}

StatusOr<wire::Descriptor> OpenTemporary() {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a write fails, and says why.
  std::string path = TemporaryFolder() + "/bitlathe-XXXXXX";
  wire::Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open() || unlink(path.c_str()) != 0) return TemporaryFailure(errno);
  return file;
}

Status WriteTemporary(const wire::Descriptor& file, std::string_view bytes) {
  return WriteAll(file.get(), bytes) ? OkStatus() : TemporaryFailure(errno);
}

StatusOr<Tensor> AllocateOnDisk(const TensorType& type) {
  BITLATHE_ASSIGN(const wire::Descriptor file, OpenTemporary());
  if (const int error = posix_fallocate(file.get(), 0, type.byte_size())) return TemporaryFailure(error);
  BITLATHE_ASSIGN(const Tensor bytes,
                  Map(file.get(), 0, type.byte_size(), PROT_READ | PROT_WRITE, "a temporary file"));
  return Tensor(type, bytes.data(), bytes.owner());
}

void LoadPages(const Tensor& part) {
  const std::span<std::byte> pages = PagesOf(part);
  if (pages.empty() || pages.size() > kMostLoadedBytes) return;
  // In huge pages, Linux reads well ahead, so the disk fetches the next part while this one is worked on.
  const std::span<std::byte> file = MappingAt(part.data())->bytes;
  madvise(pages.data(), std::min<size_t>(2 * pages.size(), &file.back() + 1 - pages.data()), MADV_HUGEPAGE);
  // What fails here is met again by the kernel that reads.
  madvise(pages.data(), pages.size(), MADV_POPULATE_READ);
}

void ReleasePages(const Tensor& part) {
  if (const std::span<std::byte> pages = PagesOf(part); !pages.empty())
    madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

Tensor MovedInto(const Tensor& memory, const Tensor& source) {
  if (!source.IsRowMajor()) return PackedInto(memory, source);
  constexpr int64_t kPartBytes = 2 << 20;
  for (int64_t done = 0, size = source.type().byte_size(); done < size; done += kPartBytes) {
    const int64_t count = std::min(kPartBytes, size - done);
    std::memcpy(memory.data() + done, source.data() + done, count);
    ReleasePages(Tensor({DType::kUint8, {count}}, source.data() + done, source.owner()));
  }
  return memory;
}

Status CheckFilesAreWhole() {
  for (const Mapping& mapping : Mappings()) {
    struct stat about{};
    if (fstat(mapping.file.get(), &about) == 0 && S_ISREG(about.st_mode) &&
        about.st_size < mapping.end_in_file)
      return absl::DataLossError(mapping.failure);
  }
  return OkStatus();
}

}  // namespace bitlathe::cli
