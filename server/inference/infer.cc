#include "server/inference/infer.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/base/stopwatch.h"
#include "proto/wire/messages.h"
#include "proto/wire/stream.h"
#include "server/handlers/resources.h"
#include "server/inference/contents.h"

namespace bitlathe::inference {
namespace {

constexpr const char* kSharedMemoryParameter = "shared_memory_region";

Status About(const Status& status, const char* kind, const std::string& name) {
  return status.ok() ? status : wire::WithContext(status, fmt::format("{} '{}'", kind, name));
}

class Inference {
 public:
  Inference(server::AdmittedEngine& engine, const Model& model,
            const wire::Parcel<pb::ModelInferRequest>& request)
      : engine_(engine), signature_(model.signature), request_(request.message), payloads_(request.payloads) {
    invocation_.program = model.program;
  }

  int64_t batch_size() const { return batch_size_.value_or(1); }
  const CallReport& report() const { return report_; }

  Status ReadInputs(const server::Caller& caller) {
    absl::InlinedVector<int64_t, 4> sizes;
    for (const std::string& ticket : request_.raw_input_contents())
      sizes.push_back(std::ssize(payloads_.Get(ticket)));
    // No typed element is smaller in the message than in a tensor.
    for (const auto& input : request_.inputs()) {
      if (input.has_contents()) sizes.push_back(static_cast<int64_t>(input.contents().SpaceUsedLong()));
    }
    BITLATHE_ASSIGN(inputs_pass_, caller.AdmitInputs(sizes, &report_));
    for (const auto& input : request_.inputs()) {
      if (input.parameters().contains(kSharedMemoryParameter)) return SharedMemoryIsNotServed();
    }
    if (is_raw() && request_.raw_input_contents_size() != request_.inputs_size()) {
      return InvalidArgument("there are {} inputs, but {} `raw_input_contents`", request_.inputs_size(),
                             request_.raw_input_contents_size());
    }
    for (int i = 0; i < request_.inputs_size(); ++i) {
      BITLATHE_TRY(About(ReadInput(i), "input", request_.inputs(i).name()));
    }
    return OkStatus();
  }

  Status Run() {
    BITLATHE_ASSIGN(const PreparedCall call, engine_.Prepare(std::move(invocation_), report_));
    prepared_ = call.program;
    BITLATHE_TRY(ChooseOutputs());
    BITLATHE_ASSIGN(outputs_, engine_.Run(call, v1::ENGINE_KIND_UNSPECIFIED, report_));
    return OkStatus();
  }

  void WriteOutputs(pb::ModelInferResponse& response, wire::Payloads& payloads) const {
    for (const auto& [position, type] : chosen_) {
      auto& output = *response.add_outputs();
      output.set_name(prepared_->output_types()[position].name);
      output.set_datatype(DatatypeOf(type.dtype).name);
      output.mutable_shape()->Add(type.shape.begin(), type.shape.end());
      response.add_raw_output_contents(payloads.Add(wire::Lend(outputs_[position])));
    }
  }

 private:
  struct Chosen {
    int position;     // Among the program's outputs.
    TensorType type;  // As the client sees it.
  };

  bool is_raw() const { return !request_.raw_input_contents().empty(); }

  Status ReadInput(int position) {
    const auto& input = request_.inputs(position);
    const Port* port = FindPort(signature_.inputs, input.name());
    if (port == nullptr && !signature_.takes_unlisted_inputs) {
      return InvalidArgument("the model's inputs are {}", ListNames(signature_.inputs));
    }
    if (!input_names_.insert(input.name()).second) return InvalidArgument("it is given twice");
    const std::optional<DType> dtype = FindDType(input.datatype());
    if (!dtype) {
      return InvalidArgument(
          "its datatype is '{}', but must be BOOL, INT8 to INT64, UINT8 to UINT64, FP16, BF16, FP32 or FP64",
          input.datatype());
    }
    const TensorType given{*dtype, Shape(input.shape().begin(), input.shape().end())};
    BITLATHE_TRY(Validate(given));
    BITLATHE_ASSIGN(const TensorType type, port != nullptr ? port->ToProgram(given) : given);
    BITLATHE_TRY(CheckBatch(given.shape));
    BITLATHE_ASSIGN(Tensor value, ReadContents(position, type));
    invocation_.arguments.push_back({input.name(), std::move(value)});
    return OkStatus();
  }

  StatusOr<Tensor> ReadContents(int position, const TensorType& type) {
    const pb::InferTensorContents& typed = request_.inputs(position).contents();
    if (!is_raw()) return ReadTypedContents(type, typed, engine_.core().pool());
    if (typed.ByteSizeLong() > 0) return InvalidArgument("it has both `contents` and `raw_input_contents`");
    return ReadRawContents(type, payloads_.Get(request_.raw_input_contents(position)), engine_.core().pool());
  }

  Status CheckBatch(const Shape& shape) {
    if (signature_.max_batch_size == 0) return OkStatus();
    if (shape.empty() || shape[0] > signature_.max_batch_size) {
      return InvalidArgument("its shape is {}, but its first axis must be a batch of at most {}",
                             ToString(shape), signature_.max_batch_size);
    }
    if (!batch_size_) batch_size_ = shape[0];
    if (shape[0] == *batch_size_) return OkStatus();
    return InvalidArgument("its batch has {} items, but the first input's has {}", shape[0], *batch_size_);
  }

  Status ChooseOutputs() {
    std::vector<Port> computed;
    for (const OutputType& output : prepared_->output_types()) computed.push_back({output.name});
    const std::vector<Port>& offered = signature_.outputs.empty() ? computed : signature_.outputs;

    for (const auto& requested : request_.outputs()) {
      if (requested.parameters().contains(kSharedMemoryParameter)) return SharedMemoryIsNotServed();
      if (requested.parameters().contains("classification")) {
        return absl::UnimplementedError(
            "Triton's classification is not served: use `bl.top_k` or ONNX's TopK");
      }
      const Port* port = FindPort(offered, requested.name());
      BITLATHE_TRY(About(port != nullptr ? Choose(*port, computed)
                                         : InvalidArgument("the model's outputs are {}", ListNames(offered)),
                         "output", requested.name()));
    }
    if (request_.outputs().empty()) {
      for (const Port& port : offered) BITLATHE_TRY(About(Choose(port, computed), "output", port.name));
    }

    int64_t bytes = 0;
    for (const Chosen& output : chosen_) bytes += output.type.byte_size();
    if (bytes <= wire::kMaxInlineBytes) return OkStatus();
    return absl::OutOfRangeError(
        fmt::format("the outputs have {} bytes, and one message takes {}: use {}/ExecuteStream", bytes,
                    wire::kMaxInlineBytes, wire::kServiceName));
  }

  Status Choose(const Port& port, const std::vector<Port>& computed) {
    const Port* found = FindPort(computed, port.name);
    if (found == nullptr) {
      return InvalidArgument("the config declares it, but the program's outputs are {}", ListNames(computed));
    }
    const auto position = static_cast<int>(found - computed.data());
    if (std::ranges::count(chosen_, position, &Chosen::position) > 0)
      return InvalidArgument("it is asked for twice");
    BITLATHE_ASSIGN(TensorType type, port.ToClient(prepared_->output_types()[position].type));
    chosen_.push_back({position, std::move(type)});
    return OkStatus();
  }

  server::AdmittedEngine& engine_;
  const Signature& signature_;
  const pb::ModelInferRequest& request_;
  const wire::Payloads& payloads_;
  server::Gate::Pass inputs_pass_;
  Invocation invocation_;
  CallReport report_;
  std::shared_ptr<const PreparedProgram> prepared_;
  Tensors outputs_;
  std::set<std::string_view> input_names_;
  std::optional<int64_t> batch_size_;
  std::vector<Chosen> chosen_;
};

}  // namespace

Status Infer(const server::Caller& caller, const Model& model,
             const wire::Parcel<pb::ModelInferRequest>& request, pb::ModelInferResponse& response,
             wire::Payloads& payloads) {
  Stopwatch stopwatch;
  Statistics::Phases phases;
  Inference inference(caller.resources.engine, model, request);
  Status status = inference.ReadInputs(caller);
  phases.input = stopwatch.Lap();
  if (status.ok()) status = inference.Run();
  phases.infer = stopwatch.Lap();
  caller.record.NotePhases(inference.report());
  if (!status.ok()) {
    model.statistics.RecordFailure(phases.input + phases.infer);
    return status;
  }
  inference.WriteOutputs(response, payloads);
  phases.output = stopwatch.Lap();
  model.statistics.RecordSuccess(inference.batch_size(), phases);
  return OkStatus();
}

Status SharedMemoryIsNotServed() {
  return absl::UnimplementedError(
      fmt::format("Triton's shared memory is not served. Send the tensors in the request, or use the shared "
                  "memory of {} on "
                  "this same address, as the `bitlathe` Python package does: see docs/protocol.md",
                  wire::kServiceName));
}

}  // namespace bitlathe::inference
