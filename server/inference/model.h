// One version of a model, ready to run.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "inference/service.pb.h"
#include "server/admission/admitted_engine.h"
#include "server/inference/model_files.h"
#include "server/inference/signature.h"

namespace bitlathe::inference {

// Thread-safe.
class Statistics {
 public:
  // In seconds.
  struct Phases {
    double input = 0;
    double infer = 0;
    double output = 0;
  };

  void RecordSuccess(int64_t batch_size, const Phases& phases);
  void RecordFailure(double seconds);

  // Without the model's name and version.
  pb::ModelStatistics Read() const;

 private:
  mutable std::mutex mutex_;
  pb::ModelStatistics counts_;
};

struct Model {
  std::string name;
  std::string version;
  // Held here, so that the registry's evictions cannot take it.
  std::shared_ptr<const RegisteredProgram> program;
  Signature signature;
  pb::ModelConfig config;
  mutable Statistics statistics;
};

// Lowest first.
using Versions = std::vector<std::shared_ptr<const Model>>;

// Reads the versions that the config chooses: at least one. `json_config` takes the place of the files' own.
StatusOr<Versions> LoadVersions(const std::string& name, const ModelFiles& files,
                                const std::optional<std::string>& json_config,
                                server::AdmittedEngine& engine);

}  // namespace bitlathe::inference
