#include "server/inference/repository.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace bitlathe::inference {

Status Repository::LoadFolder() {
  const std::lock_guard changing(change_mutex_);
  BITLATHE_ASSIGN(const Listing listing, ListFolder());
  for (const auto& [name, files] : listing) {
    const Status status = Install(name, files, std::nullopt);
    if (status.ok()) {
      spdlog::info("loaded model '{}'", name);
      continue;
    }
    spdlog::error("model '{}' is unavailable: {}", name, std::string(status.message()));
    const std::lock_guard lock(entries_mutex_);
    entries_[name] = {.state = {.failure = status}, .failed_at_start = true};
  }
  return OkStatus();
}

bool Repository::is_ready() const {
  const std::lock_guard lock(entries_mutex_);
  return std::ranges::none_of(entries_, [](const auto& named) { return named.second.failed_at_start; });
}

Status Repository::Load(const LoadRequest& request) {
  const std::string& name = request.name;
  BITLATHE_TRY(CheckModelName(name));
  const std::lock_guard changing(change_mutex_);
  if (!request.files.empty()) return LoadUpload(request);

  BITLATHE_ASSIGN(const Listing listing, ListFolder());
  if (const auto listed = listing.find(name); listed != listing.end()) {
    const Status status = Install(name, listed->second, request.json_config);
    if (status.ok()) {
      uploads_.erase(name);
    } else {
      const std::lock_guard lock(entries_mutex_);
      entries_[name].state.failure = status;
    }
    return status;
  }
  if (const auto upload = uploads_.find(name); upload != uploads_.end()) {
    return Install(name, upload->second.files, request.json_config);
  }
  return absl::NotFoundError(fmt::format(
      "there is no model '{}' to load: upload its file, or put it in the server's --models folder", name));
}

Status Repository::LoadUpload(const LoadRequest& request) {
  Upload upload{.file_count = std::ssize(request.files)};
  for (const auto& [key, content] : request.files) upload.bytes += static_cast<int64_t>(content.size());
  int64_t file_count = upload.file_count;
  int64_t bytes = upload.bytes;
  for (const auto& [name, other] : uploads_) {
    if (name == request.name) continue;
    file_count += other.file_count;
    bytes += other.bytes;
  }
  const auto check = [](int64_t total, int64_t limit, const char* unit) {
    if (total <= limit) return OkStatus();
    return absl::ResourceExhaustedError(
        fmt::format("uploaded models would have {0} {2}, past the limit of {1} (--max-uploaded-{2})", total,
                    limit, unit));
  };
  BITLATHE_TRY(check(file_count, options_.max_uploaded_files, "files"));
  BITLATHE_TRY(check(bytes, options_.max_uploaded_bytes, "bytes"));

  for (const auto& [key, content] : request.files) {
    BITLATHE_TRY(AddUploadedFile(request.name, key, content.ToString(), upload.files));
  }
  BITLATHE_TRY(Install(request.name, upload.files, request.json_config));
  uploads_[request.name] = std::move(upload);
  return OkStatus();
}

Status Repository::Install(const std::string& name, const StatusOr<ModelFiles>& files,
                           const std::optional<std::string>& json_config) {
  BITLATHE_TRY(files.status());
  BITLATHE_ASSIGN(Versions versions, LoadVersions(name, *files, json_config, engine_));
  const std::lock_guard lock(entries_mutex_);
  entries_[name] = {.state = {.versions = std::move(versions)}};
  return OkStatus();
}

void Repository::Unload(const std::string& name) {
  const std::scoped_lock lock(change_mutex_, entries_mutex_);
  uploads_.erase(name);
  entries_.erase(name);
}

StatusOr<Versions> Repository::FindAll(const std::string& name, const std::string& version) const {
  const std::lock_guard lock(entries_mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end()) return absl::NotFoundError(fmt::format("no model '{}' is loaded", name));
  const auto& [versions, failure] = entry->second.state;
  if (versions.empty()) {
    return absl::NotFoundError(
        fmt::format("model '{}' failed to load: {}", name, std::string(failure.message())));
  }
  if (version.empty()) return versions;
  const auto found = std::ranges::find(versions, version, &Model::version);
  if (found != versions.end()) return Versions{*found};
  return absl::NotFoundError(fmt::format("version '{}' of model '{}' is not loaded; the highest is '{}'",
                                         version, name, versions.back()->version));
}

StatusOr<std::shared_ptr<const Model>> Repository::Find(const std::string& name,
                                                        const std::string& version) const {
  BITLATHE_ASSIGN(const Versions versions, FindAll(name, version));
  return versions.back();
}

Versions Repository::Loaded() const {
  const std::lock_guard lock(entries_mutex_);
  Versions all;
  for (const auto& [name, entry] : entries_) {
    all.insert(all.end(), entry.state.versions.begin(), entry.state.versions.end());
  }
  return all;
}

StatusOr<std::map<std::string, Repository::State>> Repository::Index() const {
  BITLATHE_ASSIGN(const Listing listing, ListFolder());
  std::map<std::string, State> index;
  for (const auto& [name, files] : listing) index.try_emplace(name);
  const std::lock_guard lock(entries_mutex_);
  for (const auto& [name, entry] : entries_) index[name] = entry.state;
  return index;
}

StatusOr<Listing> Repository::ListFolder() const {
  if (options_.folder.empty()) return Listing();
  return ListModels(options_.folder);
}

}  // namespace bitlathe::inference
