// The models that are served, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "proto/wire/bytes.h"
#include "server/inference/model.h"
#include "server/inference/options.h"

namespace bitlathe::inference {

// Thread-safe. A request keeps the model that it found, through any load or unload.
class Repository {
 public:
  struct LoadRequest {
    std::string name;
    std::optional<std::string> json_config;
    std::map<std::string, wire::Bytes> files;  // Under their keys.
  };

  struct State {
    Versions versions;
    Status failure;  // Of the last load from the folder.
  };

  // `engine` must outlive it.
  Repository(RepositoryOptions options, server::AdmittedEngine& engine)
      : options_(std::move(options)), engine_(engine) {}

  // Loads every model in the folder. One that fails is logged, and makes is_ready() false until it has
  // been loaded or unloaded.
  Status LoadFolder();
  bool is_ready() const;

  // From the request's files, or else the folder's, or else those uploaded before. If it fails, what was
  // served stays.
  Status Load(const LoadRequest& request);
  void Unload(const std::string& name);

  // An empty version means all, or for Find the highest.
  StatusOr<Versions> FindAll(const std::string& name, const std::string& version) const;
  StatusOr<std::shared_ptr<const Model>> Find(const std::string& name, const std::string& version) const;

  Versions Loaded() const;

  // What is loaded, and what is in the folder now.
  StatusOr<std::map<std::string, State>> Index() const;

 private:
  struct Upload {
    ModelFiles files;
    int64_t file_count = 0;
    int64_t bytes = 0;
  };
  struct Entry {
    State state;
    bool failed_at_start = false;
  };

  StatusOr<Listing> ListFolder() const;
  Status LoadUpload(const LoadRequest& request);
  Status Install(const std::string& name, const StatusOr<ModelFiles>& files,
                 const std::optional<std::string>& json_config);

  const RepositoryOptions options_;
  server::AdmittedEngine& engine_;

  std::mutex change_mutex_;  // Held through a load or an unload, which no inference waits for.
  std::map<std::string, Upload> uploads_;

  mutable std::mutex entries_mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace bitlathe::inference
