#include "server/inference/model.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "compiler/frontend/onnx/onnx_program.h"
#include "proto/engine_codec.h"
#include "proto/wire/messages.h"
#include "proto/wire/utf8.h"
#include "server/inference/config_syntax.h"

namespace bitlathe::inference {
namespace {

void Add(double seconds, pb::StatisticDuration* total) {
  total->set_count(total->count() + 1);
  total->set_ns(total->ns() + static_cast<uint64_t>(seconds * 1e9));
}

uint64_t MillisecondsSinceEpoch() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

StatusOr<pb::ModelConfig> ReadConfig(const ModelFiles& files, const std::optional<std::string>& json) {
  if (json) return ParseJsonConfig(*json);
  if (!files.config) return pb::ModelConfig();
  BITLATHE_ASSIGN(const std::string text, files.config->read());
  return ParseTextConfig(text, files.config->label);
}

StatusOr<std::set<int64_t>> ChooseVersions(const ModelFiles& files, const pb::ModelVersionPolicy& policy) {
  std::set<int64_t> chosen;
  if (policy.has_specific()) {
    for (const int64_t version : policy.specific().versions()) {
      if (!files.versions.contains(version)) {
        return InvalidArgument("`version_policy` names version {}, which the model lacks", version);
      }
      chosen.insert(version);
    }
  } else {
    for (const auto& [version, by_name] : files.versions) chosen.insert(version);
    const size_t count = policy.has_latest() ? policy.latest().num_versions() : 1;
    while (!policy.has_all() && chosen.size() > count) chosen.erase(chosen.begin());
  }
  if (chosen.empty()) return InvalidArgument("`version_policy` chooses no version");
  return chosen;
}

StatusOr<std::string> ChooseFile(int64_t version, const std::map<std::string, File>& files,
                                 const pb::ModelConfig& config) {
  if (const std::string& name = config.default_model_filename(); !name.empty()) {
    if (!FormatOf(name)) return InvalidArgument("`default_model_filename` must end in .py or .onnx");
    if (!files.contains(name)) return InvalidArgument("version {} has no {}", version, name);
    return name;
  }
  const bool has_text = files.contains("model.py");
  if (has_text != files.contains("model.onnx")) return has_text ? "model.py" : "model.onnx";
  return InvalidArgument("version {} has {}: give it one, or set `default_model_filename` in the config",
                         version,
                         has_text ? "both model.py and model.onnx" : "neither model.py nor model.onnx");
}

// Other servers' keys are ignored. To ignore a misspelt or newer one of ours would be to run something else.
Status CheckParameter(const std::string& key) {
  const std::string lower = absl::AsciiStrToLower(key);
  if (key == "entry_point" || !(lower.starts_with("entry") || lower.starts_with("bitlathe")))
    return OkStatus();
  return InvalidArgument("the config's parameter '{}' is unknown: this release has only `entry_point`", key);
}

StatusOr<v1::Program> ReadProgram(const File& file, Format format, const pb::ModelConfig& config) {
  BITLATHE_ASSIGN(std::string content, file.read());
  v1::Program program;
  for (const auto& [key, value] : config.parameters()) BITLATHE_TRY(CheckParameter(key));
  const auto entry_point = config.parameters().find("entry_point");
  const bool has_entry_point = entry_point != config.parameters().end();
  if (format == Format::kOnnx) {
    if (has_entry_point) return InvalidArgument("{} has no functions for `entry_point` to name", file.label);
    program.set_onnx(std::move(content));
    return program;
  }
  v1::ProgramText& text = *program.mutable_text();
  BITLATHE_ASSIGN(*text.mutable_source(), wire::Utf8Text(content, file.label));
  text.set_file_name(file.label);
  if (has_entry_point) text.set_entry_point(entry_point->second.string_value());
  return program;
}

StatusOr<std::vector<Port>> ToPorts(const std::vector<OnnxPort>& declared) {
  std::vector<Port> ports;
  for (const OnnxPort& port : declared) {
    if (!wire::IsUtf8(port.name)) return InvalidArgument("the name of an input or output is not UTF-8");
    ports.push_back({port.name, port.dtype, port.shape});
  }
  return ports;
}

// Registers the program, and gives what its file says of its inputs and outputs.
StatusOr<Signature> Register(const v1::Program& message, server::AdmittedEngine& engine, Model& model) {
  const ProgramLimits& limits = engine.options().program_limits;
  CallReport unused;
  BITLATHE_ASSIGN(model.program, RegisterMessage(engine.core().programs(), message, limits, unused));
  Signature signature{.takes_unlisted_inputs = true};
  if (message.has_onnx()) {
    BITLATHE_ASSIGN(const OnnxInterface declared, DescribeOnnxModel(message.onnx(), limits));
    BITLATHE_ASSIGN(signature.inputs, ToPorts(declared.inputs));
    BITLATHE_ASSIGN(signature.outputs, ToPorts(declared.outputs));
  } else {
    for (const std::string& name : model.program->input_names) signature.inputs.push_back({name});
  }
  return signature;
}

}  // namespace

void Statistics::RecordSuccess(int64_t batch_size, const Phases& phases) {
  const std::lock_guard lock(mutex_);
  counts_.set_last_inference(MillisecondsSinceEpoch());
  counts_.set_inference_count(counts_.inference_count() + batch_size);
  counts_.set_execution_count(counts_.execution_count() + 1);
  pb::InferStatistics& times = *counts_.mutable_inference_stats();
  Add(phases.input + phases.infer + phases.output, times.mutable_success());
  Add(0, times.mutable_queue());
  Add(phases.input, times.mutable_compute_input());
  Add(phases.infer, times.mutable_compute_infer());
  Add(phases.output, times.mutable_compute_output());
}

void Statistics::RecordFailure(double seconds) {
  const std::lock_guard lock(mutex_);
  counts_.set_last_inference(MillisecondsSinceEpoch());
  Add(seconds, counts_.mutable_inference_stats()->mutable_fail());
}

pb::ModelStatistics Statistics::Read() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

StatusOr<Versions> LoadVersions(const std::string& name, const ModelFiles& files,
                                const std::optional<std::string>& json_config,
                                server::AdmittedEngine& engine) {
  BITLATHE_ASSIGN(const pb::ModelConfig config, ReadConfig(files, json_config));
  if (!config.name().empty() && config.name() != name) {
    return InvalidArgument("the config names the model '{}', but it is '{}'", config.name(), name);
  }
  BITLATHE_ASSIGN(const std::set<int64_t> chosen, ChooseVersions(files, config.version_policy()));
  Versions versions;
  for (const int64_t version : chosen) {
    const auto& by_name = files.versions.at(version);
    BITLATHE_ASSIGN(const std::string file_name, ChooseFile(version, by_name, config));
    const Format format = *FormatOf(file_name);
    const File& file = by_name.at(file_name);
    BITLATHE_ASSIGN(const v1::Program message, ReadProgram(file, format, config));

    auto model = std::make_shared<Model>();
    model->name = name;
    model->version = std::to_string(version);
    const StatusOr<Signature> own = Register(message, engine, *model);
    // Program text names its file itself.
    BITLATHE_TRY(message.has_onnx() ? wire::WithContext(own.status(), file.label) : own.status());
    BITLATHE_ASSIGN(model->signature, ApplyConfig(*own, config, *model->program->program));
    model->config = config;
    model->config.set_name(name);
    model->config.set_backend("bitlathe");
    model->config.set_platform(format == Format::kOnnx ? "bitlathe_onnx" : "bitlathe_python");
    CompleteConfig(model->signature, model->config);
    versions.push_back(std::move(model));
  }
  return versions;
}

}  // namespace bitlathe::inference
