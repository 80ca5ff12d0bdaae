#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/guarded.h"
#include "server/binding.h"
#include "server/handlers.h"

namespace bitlathe::server {
namespace {

// For an ExecuteRequest or an ExplainRequest.
template <typename Request>
Status FindProgram(Engine& engine, const Request& request, Call& call) {
  if (request.has_program()) {
    BITLATHE_TRY(engine.Register(request.program(), call));
  } else if (request.has_program_id()) {
    BITLATHE_ASSIGN(call.program, engine.programs().Find(request.program_id(), &call.report));
  } else if (call.program != nullptr) {
    call.report.set_program_cache_hit(true);
  } else {
    return InvalidArgument("set `program` or `program_id`");
  }
  return OkStatus();
}

void DescribeOutputs(const Call& call, Repeated<v1::Output>* outputs) {
  for (const auto& [name, type] : call.output_types()) {
    v1::Output* output = outputs->Add();
    output->set_name(name);
    wire::SetType(type, output->mutable_tensor());
  }
}

// One ExecuteRequest, by itself or on a stream.
class Execution {
 public:
  Execution(const Caller& caller, const v1::ExecuteRequest& request, wire::Stream* stream)
      : caller_(caller), engine_(caller.resources.engine), request_(request), stream_(stream) {
    call_.options = request.options();
  }
  ~Execution() { caller_.record.NotePhases(call_.report); }

  // `program` is the one to run if the request names none, and becomes the one that it names.
  Status Run(const wire::Payloads& payloads, std::shared_ptr<const RegisteredProgram>& program) {
    call_.program = std::exchange(program, nullptr);
    // An unknown field may name another program, so the last one is forgotten first.
    BITLATHE_TRY(CheckFieldsAreKnown(request_));
    BITLATHE_TRY(FindProgram(engine_, request_, call_));
    program = call_.program;
    Binding binding(caller_, payloads, stream_);
    BITLATHE_TRY(binding.BindInputs(request_.inputs(), call_));
    BITLATHE_TRY(binding.BindDestinations(request_.destinations(), call_));
    binding.Lock();
    BITLATHE_TRY(engine_.Prepare(call_));
    BITLATHE_TRY(ChooseChunking());
    BITLATHE_TRY(AllocateKept());
    BITLATHE_TRY(engine_.Run(call_));
    // Nobody would learn the ids, and the tensors would hold their quota until they expired.
    if (std::ranges::any_of(request_.destinations(), &v1::Destination::has_keep) && caller_.has_gone()) {
      return absl::CancelledError("the caller has gone");
    }
    call_.arguments.clear();  // Their buffers can serve another call while this one's reply is sent.
    return OkStatus();
  }

  // After Run has succeeded.
  void Answer(v1::ExecuteResponse* response, wire::Payloads* payloads) {
    response->set_program_id(call_.program->id);
    *response->mutable_report() = call_.report;
    DescribeOutputs(call_, response->mutable_outputs());
    for (int i = 0; i < response->outputs_size(); ++i) {
      v1::Output* output = response->mutable_outputs(i);
      if (GoesInReply(i) && is_chunked_) {
        output->set_chunked(true);
      } else if (GoesInReply(i)) {
        output->mutable_tensor()->set_data(payloads->Add(wire::Lend(call_.outputs[i])));
      } else if (kept_[i] != nullptr) {
        caller_.resources.residents.Publish(kept_[i]);
        output->set_resident_id(kept_[i]->id);
      }
    }
  }

  Status WriteChunks() const {
    for (int i = 0; is_chunked_ && i < std::ssize(call_.outputs); ++i) {
      if (GoesInReply(i)) BITLATHE_TRY(stream_->WriteChunks<v1::ExecuteStreamResponse>(call_.outputs[i]));
    }
    return OkStatus();
  }

 private:
  bool GoesInReply(int output) const {
    return output >= request_.destinations_size() ||
           request_.destinations(output).target_case() == v1::Destination::TARGET_NOT_SET;
  }

  Status ChooseChunking() {
    if (request_.max_inline_bytes() < 0) return InvalidArgument("`max_inline_bytes` is negative");
    int64_t limit = wire::kMaxInlineBytes;
    if (request_.max_inline_bytes() > 0) limit = std::min(limit, request_.max_inline_bytes());
    int64_t bytes = 0;
    for (int i = 0; i < std::ssize(call_.output_types()); ++i) {
      if (GoesInReply(i)) bytes += call_.output_types()[i].type.byte_size();
    }
    is_chunked_ = bytes > limit;
    if (!is_chunked_ || stream_ != nullptr) return OkStatus();
    return absl::OutOfRangeError(
        fmt::format("the outputs have {} bytes, and one message takes {}: use ExecuteStream", bytes, limit));
  }

  Status AllocateKept() {
    kept_.resize(request_.destinations_size());
    for (int i = 0; i < request_.destinations_size(); ++i) {
      if (!request_.destinations(i).has_keep()) continue;
      BITLATHE_ASSIGN(
          kept_[i], caller_.resources.residents.Allocate(call_.output_types()[i].type, caller_.owner,
                                                         request_.destinations(i).keep().lifetime_seconds()));
      call_.outputs[i] = kept_[i]->tensor;
    }
    return OkStatus();
  }

  const Caller& caller_;
  Engine& engine_;
  const v1::ExecuteRequest& request_;
  wire::Stream* stream_;
  Call call_;
  bool is_chunked_ = false;
  std::vector<std::shared_ptr<Resident>> kept_;  // One for each destination; null unless it is kept.
};

}  // namespace

Status RegisterProgram(const Caller& caller, const Parcel<v1::RegisterProgramRequest>& request,
                       Parcel<v1::RegisterProgramResponse>& response) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  Engine& engine = caller.resources.engine;
  Call call{.options = request.message.options(), .is_dry_run = true};
  BITLATHE_TRY(engine.Register(request.message.program(), call));
  response.message.set_program_id(call.program->id);
  for (const std::string& name : call.program->input_names) response.message.add_input_names(name);

  if (request.message.compile() || request.message.inputs_size() > 0 || call.program->input_names.empty()) {
    Binding binding(caller, request.payloads);
    BITLATHE_TRY(binding.BindInputs(request.message.inputs(), call));
    binding.Lock();
    BITLATHE_TRY(engine.Prepare(call));
    DescribeOutputs(call, response.message.mutable_outputs());
  }
  if (request.message.compile()) BITLATHE_TRY(engine.Compile(call));
  caller.record.NotePhases(call.report);
  *response.message.mutable_report() = call.report;
  return OkStatus();
}

Status Execute(const Caller& caller, const Parcel<v1::ExecuteRequest>& request,
               Parcel<v1::ExecuteResponse>& response) {
  Execution execution(caller, request.message, nullptr);
  std::shared_ptr<const RegisteredProgram> program;
  BITLATHE_TRY(execution.Run(request.payloads, program));
  execution.Answer(&response.message, &response.payloads);
  return OkStatus();
}

Status ExecuteStream(const Caller& caller, wire::Stream& stream) {
  std::shared_ptr<const RegisteredProgram> program;
  bool has_refused = false;
  while (true) {
    Parcel<v1::ExecuteStreamRequest> request;
    caller.entry.StopClock();
    if (const Status read = stream.Read(&request); !read.ok())
      return absl::IsAborted(read) ? OkStatus() : read;
    caller.entry.RestartClock();
    // A request can be refused while its chunks are still on their way.
    if (has_refused && request.message.has_chunk()) continue;
    if (!request.message.has_request()) return InvalidArgument("expected a `request`");
    BITLATHE_TRY(CheckFieldsAreKnown(request.message));

    caller.record.StartRequest();
    Execution execution(caller, request.message.request(), &stream);
    Status status = Guarded([&] { return execution.Run(request.payloads, program); });
    if (stream.is_out_of_step()) return status;
    has_refused = !status.ok();
    Parcel<v1::ExecuteStreamResponse> response;
    if (has_refused) {
      *response.message.mutable_error() = wire::ToError(status);
    } else {
      execution.Answer(response.message.mutable_response(), &response.payloads);
    }
    caller.record.FinishRequest(status);
    BITLATHE_TRY(stream.Write(response));
    if (!has_refused) BITLATHE_TRY(execution.WriteChunks());
  }
}

Status Explain(const Caller& caller, const Parcel<v1::ExplainRequest>& request,
               Parcel<v1::ExplainResponse>& response) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  Engine& engine = caller.resources.engine;
  Call call{.options = request.message.options()};
  BITLATHE_TRY(FindProgram(engine, request.message, call));
  Binding binding(caller, request.payloads);
  BITLATHE_TRY(binding.BindInputs(request.message.inputs(), call));
  binding.Lock();
  BITLATHE_ASSIGN(*response.message.mutable_text(), engine.Explain(call, request.message.stage()));
  return OkStatus();
}

}  // namespace bitlathe::server
