#include "server/inference/handlers.h"

#include <absl/strings/escaping.h>

#include <utility>

#include "proto/wire/messages.h"
#include "proto/wire/utf8.h"
#include "runtime/guarded.h"
#include "server/inference/infer.h"
#include "server/inference/repository.h"

namespace bitlathe::inference {
namespace {

// A failure, for a string field. Its message may quote an ONNX file, whose names can be any bytes.
std::string Printable(const Status& failure) {
  const std::string text = wire::ToError(failure).message();
  return wire::IsUtf8(text) ? text : absl::CHexEscape(text);
}

void Describe(const Port& port, pb::ModelMetadataResponse::TensorMetadata& metadata) {
  metadata.set_name(port.name);
  if (port.dtype) metadata.set_datatype(DatatypeOf(*port.dtype).name);
  for (const int64_t extent : port.shape.value_or(Shape{kOpenExtent})) metadata.add_shape(extent);
}

Status Answer(const Caller& caller, const Parcel<pb::ModelInferRequest>& request,
              pb::ModelInferResponse& response, wire::Payloads& payloads) {
  response.set_id(request.message.id());
  BITLATHE_ASSIGN(const auto model, caller.resources.models->Find(request.message.model_name(),
                                                                  request.message.model_version()));
  response.set_model_name(model->name);
  response.set_model_version(model->version);
  return Infer(caller, *model, request, response, payloads);
}

// KServe's stubs have the model's name where Triton's have the repository's.
const std::string& ModelNameIn(const auto& request) {
  return request.model_name().empty() ? request.repository_name() : request.model_name();
}

}  // namespace

Status ServerLive(const Caller& /*caller*/, const Parcel<pb::ServerLiveRequest>& /*request*/,
                  Parcel<pb::ServerLiveResponse>& response) {
  response.message.set_live(true);
  return OkStatus();
}

Status ServerReady(const Caller& caller, const Parcel<pb::ServerReadyRequest>& /*request*/,
                   Parcel<pb::ServerReadyResponse>& response) {
  response.message.set_ready(caller.resources.is_ready());
  return OkStatus();
}

Status ModelReady(const Caller& caller, const Parcel<pb::ModelReadyRequest>& request,
                  Parcel<pb::ModelReadyResponse>& response) {
  response.message.set_ready(
      caller.resources.models->Find(request.message.name(), request.message.version()).ok());
  return OkStatus();
}

Status ServerMetadata(const Caller& /*caller*/, const Parcel<pb::ServerMetadataRequest>& /*request*/,
                      Parcel<pb::ServerMetadataResponse>& response) {
  response.message.set_name("bitlathe");
  response.message.set_version(BITLATHE_VERSION);
  for (const char* extension : {"model_configuration", "model_repository", "statistics"}) {
    response.message.add_extensions(extension);
  }
  return OkStatus();
}

Status ModelMetadata(const Caller& caller, const Parcel<pb::ModelMetadataRequest>& request,
                     Parcel<pb::ModelMetadataResponse>& response) {
  BITLATHE_ASSIGN(const auto model,
                  caller.resources.models->Find(request.message.name(), request.message.version()));
  BITLATHE_ASSIGN(const Versions versions, caller.resources.models->FindAll(model->name, ""));
  pb::ModelMetadataResponse& metadata = response.message;
  metadata.set_name(model->name);
  for (const auto& each : versions) metadata.add_versions(each->version);
  metadata.set_platform(model->config.platform());
  for (const Port& port : model->signature.inputs) Describe(port, *metadata.add_inputs());
  for (const Port& port : model->signature.outputs) Describe(port, *metadata.add_outputs());
  return OkStatus();
}

Status ModelInfer(const Caller& caller, const Parcel<pb::ModelInferRequest>& request,
                  Parcel<pb::ModelInferResponse>& response) {
  return Answer(caller, request, response.message, response.payloads);
}

Status ModelStreamInfer(const Caller& caller, wire::MessageStream& stream) {
  caller.entry.StopClock();
  for (wire::Bytes bytes; stream.ReadBytes(&bytes); caller.entry.StopClock()) {
    caller.entry.RestartClock();
    caller.record.StartRequest();
    Parcel<pb::ModelStreamInferResponse> response;
    pb::ModelInferResponse& answer = *response.message.mutable_infer_response();
    const Status status = Guarded([&]() -> Status {
      Parcel<pb::ModelInferRequest> request;
      BITLATHE_TRY(stream.Parse(std::exchange(bytes, {}), &request));
      return Answer(caller, request, answer, response.payloads);
    });
    caller.record.FinishRequest(status);
    if (!status.ok()) response.message.set_error_message(Printable(status));
    (*answer.mutable_parameters())["triton_final_response"].set_bool_param(true);
    BITLATHE_TRY(stream.Write(response));
  }
  return OkStatus();
}

Status ModelConfig(const Caller& caller, const Parcel<pb::ModelConfigRequest>& request,
                   Parcel<pb::ModelConfigResponse>& response) {
  BITLATHE_ASSIGN(const auto model,
                  caller.resources.models->Find(request.message.name(), request.message.version()));
  *response.message.mutable_config() = model->config;
  return OkStatus();
}

Status ModelStatistics(const Caller& caller, const Parcel<pb::ModelStatisticsRequest>& request,
                       Parcel<pb::ModelStatisticsResponse>& response) {
  const std::string& name = request.message.name();
  BITLATHE_ASSIGN(const Versions models,
                  name.empty() ? StatusOr<Versions>(caller.resources.models->Loaded())
                               : caller.resources.models->FindAll(name, request.message.version()));
  for (const auto& model : models) {
    pb::ModelStatistics& statistics = *response.message.add_model_stats();
    statistics = model->statistics.Read();
    statistics.set_name(model->name);
    statistics.set_version(model->version);
  }
  return OkStatus();
}

Status RepositoryIndex(const Caller& caller, const Parcel<pb::RepositoryIndexRequest>& request,
                       Parcel<pb::RepositoryIndexResponse>& response) {
  BITLATHE_ASSIGN(const auto index, caller.resources.models->Index());
  for (const auto& [name, state] : index) {
    for (const auto& model : state.versions) {
      auto& row = *response.message.add_models();
      row.set_name(name);
      row.set_version(model->version);
      row.set_state("READY");
    }
    if (!state.versions.empty() || request.message.ready()) continue;
    auto& row = *response.message.add_models();
    row.set_name(name);
    row.set_state("UNAVAILABLE");
    row.set_reason(state.failure.ok() ? "unloaded" : Printable(state.failure));
  }
  return OkStatus();
}

Status RepositoryModelLoad(const Caller& caller, const Parcel<pb::RepositoryModelLoadRequest>& request,
                           Parcel<pb::RepositoryModelLoadResponse>& response) {
  Repository::LoadRequest load{.name = ModelNameIn(request.message)};
  for (const auto& [key, parameter] : request.message.parameters()) {
    if (key != "config") {
      if (!parameter.has_bytes_param()) {
        return InvalidArgument("parameter '{}' is neither 'config' nor a file in `bytes_param`", key);
      }
      load.files[key] = request.payloads.Get(parameter.bytes_param());
    } else if (!parameter.has_string_param()) {
      return InvalidArgument("parameter 'config' must be JSON in `string_param`");
    } else if (!parameter.string_param().empty()) {
      load.json_config = parameter.string_param();
    }
  }
  BITLATHE_TRY(caller.resources.models->Load(load));
  response.message.set_model_name(load.name);
  response.message.set_is_loaded(true);
  return OkStatus();
}

Status RepositoryModelUnload(const Caller& caller, const Parcel<pb::RepositoryModelUnloadRequest>& request,
                             Parcel<pb::RepositoryModelUnloadResponse>& response) {
  const std::string& name = ModelNameIn(request.message);
  if (name.empty()) return InvalidArgument("the request names no model");
  caller.resources.models->Unload(name);
  response.message.set_model_name(name);
  response.message.set_is_unloaded(true);
  return OkStatus();
}

Status RefuseSharedMemory(const Caller& /*caller*/, wire::MessageStream& /*stream*/) {
  return SharedMemoryIsNotServed();
}

}  // namespace bitlathe::inference
