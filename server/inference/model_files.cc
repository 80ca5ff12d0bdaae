#include "server/inference/model_files.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>

#include "proto/wire/utf8.h"

namespace bitlathe::inference {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxNameBytes = 255;
constexpr uintmax_t kMaxFileBytes = (uintmax_t{1} << 31) - (uintmax_t{16} << 20);  // It goes in a message.
constexpr std::string_view kFileKeyPrefix = "file:";
constexpr const char* kConfigName = "config.pbtxt";

// Whether it could name an entry of a folder that is not hidden.
bool IsPlainName(std::string_view name) {
  const auto is_special = [](unsigned char c) { return c == '/' || c == '\\' || absl::ascii_iscntrl(c); };
  return !name.empty() && name.size() <= kMaxNameBytes && !name.starts_with('.') &&
         std::ranges::none_of(name, is_special) && wire::IsUtf8(name);
}

Status CannotRead(const std::string& label, int error) {
  return absl::FailedPreconditionError(
      fmt::format("cannot read {}: {}", label, std::generic_category().message(error)));
}

StatusOr<std::string> Read(const fs::path& path, const std::string& label) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);  // It fails for a pipe, which would block.
  if (error) return CannotRead(label, error.value());
  if (size > kMaxFileBytes) return InvalidArgument("{} is past the limit of {} bytes", label, kMaxFileBytes);
  std::ifstream file(path, std::ios::binary);
  if (!file) return CannotRead(label, errno);
  std::string content(size, '\0');
  if (!file.read(content.data(), std::ssize(content))) return CannotRead(label, EIO);
  return content;
}

// A file or a folder. Its label is its path within the models folder, whose own place clients are not told.
struct Entry {
  fs::path path;
  std::string label;
  bool is_folder;

  std::string name() const { return path.filename(); }
  File file() const {
    return {label, [path = path, label = label] { return Read(path, label); }};
  }
};

StatusOr<std::vector<Entry>> List(const Entry& folder) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder.path, error); !error && next != end(next); next.increment(error)) {
    const std::string name = next->path().filename();
    if (!IsPlainName(name)) continue;
    std::error_code broken_link;  // It counts as a file, and fails when it is read.
    entries.push_back({next->path(), fs::path(folder.label) / name, next->is_directory(broken_link)});
  }
  if (error) return CannotRead(folder.label.empty() ? "the models folder" : folder.label, error.value());
  return entries;
}

// NOT_FOUND for a folder that shows no sign of being a model, such as __pycache__.
StatusOr<ModelFiles> ListVersions(const Entry& folder) {
  ModelFiles files;
  bool is_model = false;
  BITLATHE_ASSIGN(const std::vector<Entry> entries, List(folder));
  for (const Entry& entry : entries) {
    const std::string name = entry.name();
    if (name == kConfigName) files.config = entry.file();
    is_model = is_model || name == kConfigName || name == "model.py" || name == "model.onnx";
    const std::optional<int64_t> version = ParseVersion(name);
    if (!version || !entry.is_folder) continue;
    BITLATHE_ASSIGN(const std::vector<Entry> contents, List(entry));
    auto& by_name = files.versions[*version];
    for (const Entry& content : contents) by_name.emplace(content.name(), content.file());
  }
  if (!files.versions.empty()) return files;
  if (!is_model) return absl::NotFoundError("not a model");
  return InvalidArgument("{0} has no version: put the model in {0}/1/model.py or {0}/1/model.onnx",
                         folder.label);
}

ModelFiles AsVersionOne(const Entry& entry, Format format) {
  return {.versions = {{1, {{format == Format::kOnnx ? "model.onnx" : "model.py", entry.file()}}}}};
}

}  // namespace

std::optional<Format> FormatOf(std::string_view file_name) {
  const std::string extension = absl::AsciiStrToLower(fs::path(file_name).extension().string());
  if (extension == ".py") return Format::kText;
  if (extension == ".onnx") return Format::kOnnx;
  return std::nullopt;
}

std::optional<int64_t> ParseVersion(std::string_view text) {
  int64_t version = -1;
  std::from_chars(text.data(), text.data() + text.size(), version);
  if (version < 0 || std::to_string(version) != text) return std::nullopt;
  return version;
}

Status CheckModelName(std::string_view name) {
  if (IsPlainName(name)) return OkStatus();
  return InvalidArgument(
      "a model's name has 1 to {} bytes, no slash, backslash or control character, and no dot at its start",
      kMaxNameBytes);
}

Status AddUploadedFile(const std::string& model, std::string_view key, std::string content,
                       ModelFiles& files) {
  const std::string_view place = key.starts_with(kFileKeyPrefix) ? key.substr(kFileKeyPrefix.size()) : "";
  const size_t slash = place.find('/');
  const std::optional<int64_t> version = ParseVersion(place.substr(0, slash));
  const std::string name(slash == std::string_view::npos ? "" : place.substr(slash + 1));
  if (!version || !IsPlainName(name)) {
    return InvalidArgument(
        "'{}' is not a parameter of a load: expected 'config', or 'file:VERSION/NAME' such as "
        "'file:1/model.py' or 'file:1/model.onnx'",
        key);
  }
  const auto shared = std::make_shared<const std::string>(std::move(content));
  files.versions[*version][name] = {fmt::format("{}/{}", model, place), [shared] { return *shared; }};
  return OkStatus();
}

StatusOr<Listing> ListModels(const std::string& folder) {
  Listing models;
  const auto add = [&](const std::string& name, const StatusOr<ModelFiles>& files) {
    const auto [place, is_new] = models.try_emplace(name, files);
    if (is_new) return;
    place->second =
        InvalidArgument("the folder has more than one of {0}.py, {0}.onnx and {0}/: keep one", name);
  };
  BITLATHE_ASSIGN(const std::vector<Entry> entries, List({folder, "", true}));
  for (const Entry& entry : entries) {
    if (entry.is_folder) {
      const StatusOr<ModelFiles> files = ListVersions(entry);
      // A volume's own folder is closed to all but root.
      if (!absl::IsNotFound(files.status()) && entry.name() != "lost+found") add(entry.name(), files);
    } else if (const std::optional<Format> format = FormatOf(entry.name())) {
      add(entry.path.stem(), AsVersionOne(entry, *format));
    }
  }
  return models;
}

}  // namespace bitlathe::inference
