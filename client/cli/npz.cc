#include "client/cli/npz.h"

#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <unistd.h>
#include <zip.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <deque>
#include <memory>

#include "client/cli/input_file.h"
#include "client/cli/npy.h"
#include "client/cli/output_file.h"

namespace bitlathe::cli {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

StatusOr<Archive> Open(const std::string& path) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive != nullptr) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  Status status = InvalidArgument("{}", zip_error_strerror(&error));
  zip_error_fini(&error);
  return status;
}

Status Failure(const Archive& archive) { return InvalidArgument("{}", zip_strerror(archive.get())); }

StatusOr<zip_int64_t> Locate(const Archive& archive, const std::string& name, bool or_only) {
  const zip_int64_t index = zip_name_locate(archive.get(), (name + ".npy").c_str(), 0);
  if (index >= 0) return index;
  const zip_int64_t count = zip_get_num_entries(archive.get(), 0);
  if (count == 1 && or_only) return 0;
  std::string names;
  for (zip_int64_t i = 0; i < count; ++i) {
    const char* member = zip_get_name(archive.get(), i, 0);
    if (member == nullptr) return Failure(archive);
    names += (i > 0 ? ", " : "") + absl::Utf8SafeCHexEscape(absl::StripSuffix(member, ".npy"));
  }
  return InvalidArgument("it has no array '{}': choose among [{}] with FILE:NAME", name, names);
}

zip_buffer_fragment_t Fragment(void* data, size_t size) { return {static_cast<zip_uint8_t*>(data), size}; }

// Where libzip writes a new archive. By itself it would replace links, and leave its draft after a signal.
struct Sink {
  OutputFile file;
  Status status;

  static zip_int64_t Serve(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Sink& sink = *static_cast<Sink*>(state);
    const auto seek = [&](zip_int64_t offset, int whence) {
      const off_t position = lseek(sink.file.descriptor(), offset, whence);
      if (position < 0) sink.status = absl::ErrnoToStatus(errno, "cannot write an archive to it");
      return position;
    };
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE:
        sink.status.Update(sink.file.Write({static_cast<const char*>(data), size}));
        return sink.status.ok() ? static_cast<zip_int64_t>(size) : -1;
      case ZIP_SOURCE_TELL_WRITE: return seek(0, SEEK_CUR);
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto& to = *static_cast<const zip_source_args_seek_t*>(data);
        return seek(to.offset, to.whence) < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_ERROR: {
        constexpr std::array kError = {ZIP_ER_WRITE, EIO};
        std::memcpy(data, kError.data(), sizeof kError);
        return sizeof kError;
      }
      default: return 0;  // It reads as empty, and the file is committed after the archive is closed.
    }
  }
};

}  // namespace

StatusOr<StoredArray> ReadNpz(const std::string& path, const std::string& name, bool or_only) {
  BITLATHE_ASSIGN(const Archive archive, Open(path));
  BITLATHE_ASSIGN(const zip_int64_t index, Locate(archive, name, or_only));
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive.get(), index, 0),
                                                                  zip_fclose);
  if (member == nullptr) return Failure(archive);
  // Spool asks for little at a time, which matters: libzip miscounts one read of 4 GiB.
  const auto read = [&](std::span<std::byte> room) -> StatusOr<int64_t> {
    const zip_int64_t got = zip_fread(member.get(), room.data(), room.size());
    if (got < 0) return InvalidArgument("it is damaged: {}", zip_file_strerror(member.get()));
    return got;
  };
  BITLATHE_ASSIGN(StoredArray array, ReadNpy([&](int64_t most) { return Spool(read, most); }));
  std::array<std::byte, 4096> unused{};
  for (int64_t got = 1; got > 0;) {  // The checksum is tested at the end.
    BITLATHE_ASSIGN(got, read(unused));
  }
  return array;
}

Status WriteNpz(const std::string& path, std::span<const client::Output> outputs) {
  std::deque<std::string> headers;  // libzip reads them when the archive is closed.
  Sink sink;
  BITLATHE_TRY(sink.file.Open(path));
  zip_source_t* destination = zip_source_function_create(Sink::Serve, &sink, nullptr);
  Archive archive(zip_open_from_source(destination, ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  BITLATHE_CHECK(archive != nullptr);
  for (const client::Output& output : outputs) {
    BITLATHE_CHECK(output.tensor.IsRowMajor());
    std::string& header = headers.emplace_back(NpyHeader(output.tensor.type(), output.element));
    const std::array fragments = {Fragment(header.data(), header.size()),
                                  Fragment(output.tensor.data(), output.tensor.type().byte_size())};
    zip_source_t* source = zip_source_buffer_fragment(archive.get(), fragments.data(), fragments.size(), 0);
    if (source == nullptr) return Failure(archive);
    const zip_int64_t index =
        zip_file_add(archive.get(), (output.name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
      return Failure(archive);
  }
  if (zip_close(archive.get()) != 0) return sink.status.ok() ? Failure(archive) : sink.status;
  std::ignore = archive.release();  // Closing freed it.
  return sink.file.Commit();
}

}  // namespace bitlathe::cli
