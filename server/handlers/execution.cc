#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/needed_regions.h"
#include "proto/engine_codec.h"
#include "runtime/guarded.h"
#include "server/handlers/binding.h"
#include "server/handlers/handlers.h"

namespace bitlathe::server {
namespace {

using ProgramPointer = std::shared_ptr<const RegisteredProgram>;

// For an ExecuteRequest or an ExplainRequest. `previous`, which may be null, serves if it names none.
template <typename Request>
StatusOr<ProgramPointer> FindProgram(AdmittedEngine& engine, const Request& request, ProgramPointer previous,
                                     CallReport& report) {
  if (request.has_program()) return engine.Register(request.program(), report);
  if (request.has_program_id()) return engine.core().programs().Find(request.program_id(), report);
  if (previous == nullptr) return InvalidArgument("set `program` or `program_id`");
  report.program_cache_hit = true;
  return previous;
}

void DescribeOutputs(const PreparedProgram& program, Repeated<v1::Output>* outputs) {
  for (const auto& [name, type] : program.output_types()) {
    v1::Output* output = outputs->Add();
    output->set_name(name);
    output->set_element(program.output_elements()[outputs->size() - 1]);
    wire::SetType(type, output->mutable_tensor());
  }
}

// A size that has been measured may depend on elements that nothing else does.
void DescribeNeeds(const PreparedProgram& program, v1::RegisterProgramResponse& response) {
  const Graph& graph = program.body().graph;
  if (!program.sizes().empty()) return;
  const std::vector<std::optional<Region>> needed = NeededRegions(graph, RootNodes(graph));
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    const auto& [name, node] = graph.inputs()[i];
    const Shape& shape = graph[node].shape();
    const Region region = needed[node].value_or(Region(shape.size()));
    if (ElementCount(ShapeOf(region)) >= ElementCount(shape) ||
        std::ranges::count(program.shape_deciding(), i) > 0)
      continue;
    v1::Window& window = (*response.mutable_needed())[name];
    window.mutable_shape()->Add(shape.begin(), shape.end());
    for (const auto& [start, step, count] : region) {
      window.add_starts(start);
      window.add_steps(step);
      window.add_counts(count);
    }
  }
}

// One ExecuteRequest, by itself or on a stream.
class Execution {
 public:
  Execution(const Caller& caller, const v1::ExecuteRequest& request, wire::MessageStream* stream)
      : caller_(caller), engine_(caller.resources.engine), request_(request), stream_(stream) {}
  ~Execution() { caller_.record.NotePhases(report_); }

  // `program` is the one to run if the request names none, and becomes the one that it names.
  Status Run(const wire::Payloads& payloads, ProgramPointer& program) {
    // An unknown field may name another program, so the last one is forgotten first.
    ProgramPointer previous = std::exchange(program, nullptr);
    BITLATHE_TRY(CheckFieldsAreKnown(request_));
    BITLATHE_ASSIGN(program, FindProgram(engine_, request_, std::move(previous), report_));
    program_ = program;
    Binding binding(caller_, payloads, stream_);
    BITLATHE_ASSIGN(Invocation invocation,
                    binding.BindInputs(program, request_.inputs(), request_.options(), report_));
    BITLATHE_ASSIGN(invocation.destinations, binding.BindDestinations(request_.destinations()));
    binding.Lock();
    BITLATHE_ASSIGN(PreparedCall call, engine_.Prepare(std::move(invocation), report_));
    prepared_ = call.program;
    BITLATHE_TRY(ChooseChunking());
    BITLATHE_TRY(AllocateKept(call.operands.destinations));
    BITLATHE_ASSIGN(outputs_, engine_.Run(call, request_.options().engine(), report_));
    // Nobody would learn the ids, and the tensors would hold their quota until they expired.
    if (std::ranges::any_of(request_.destinations(), &v1::Destination::has_keep) && caller_.has_gone()) {
      return absl::CancelledError("the caller has gone");
    }
    return OkStatus();
  }

  // After Run has succeeded.
  void Answer(v1::ExecuteResponse* response, wire::Payloads* payloads) {
    response->set_program_id(program_->id);
    *response->mutable_report() = ToMessage(report_);
    DescribeOutputs(*prepared_, response->mutable_outputs());
    for (int i = 0; i < response->outputs_size(); ++i) {
      v1::Output* output = response->mutable_outputs(i);
      if (GoesInReply(i) && is_chunked_) {
        output->set_chunked(true);
      } else if (GoesInReply(i)) {
        output->mutable_tensor()->set_data(payloads->Add(wire::Lend(outputs_[i])));
      } else if (kept_[i] != nullptr) {
        caller_.resources.residents.Publish(kept_[i]);
        output->set_resident_id(kept_[i]->id);
      }
    }
  }

  Status WriteChunks() const {
    for (int i = 0; is_chunked_ && i < std::ssize(outputs_); ++i) {
      if (GoesInReply(i)) BITLATHE_TRY(stream_->WriteChunks<v1::ExecuteStreamResponse>(outputs_[i]));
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
    for (int i = 0; i < std::ssize(prepared_->output_types()); ++i) {
      if (GoesInReply(i)) bytes += prepared_->output_types()[i].type.byte_size();
    }
    is_chunked_ = bytes > limit;
    if (!is_chunked_ || stream_ != nullptr) return OkStatus();
    return absl::OutOfRangeError(
        fmt::format("the outputs have {} bytes, and one message takes {}: use ExecuteStream", bytes, limit));
  }

  Status AllocateKept(Tensors& destinations) {
    kept_.resize(request_.destinations_size());
    for (int i = 0; i < request_.destinations_size(); ++i) {
      if (!request_.destinations(i).has_keep()) continue;
      BITLATHE_ASSIGN(
          kept_[i], caller_.resources.residents.Allocate(prepared_->output_types()[i].type, caller_.owner,
                                                         request_.destinations(i).keep().lifetime_seconds()));
      destinations[i] = kept_[i]->tensor;
    }
    return OkStatus();
  }

  const Caller& caller_;
  AdmittedEngine& engine_;
  const v1::ExecuteRequest& request_;
  wire::MessageStream* stream_;
  CallReport report_;
  ProgramPointer program_;
  std::shared_ptr<const PreparedProgram> prepared_;
  Tensors outputs_;
  bool is_chunked_ = false;
  std::vector<std::shared_ptr<Resident>> kept_;  // One for each destination; null unless it is kept.
};

}  // namespace

Status RegisterProgram(const Caller& caller, const Parcel<v1::RegisterProgramRequest>& request,
                       Parcel<v1::RegisterProgramResponse>& response) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  AdmittedEngine& engine = caller.resources.engine;
  CallReport report;
  BITLATHE_ASSIGN(const ProgramPointer program, engine.Register(request.message.program(), report));
  response.message.set_program_id(program->id);
  for (const std::string& name : program->input_names) response.message.add_input_names(name);

  std::shared_ptr<PreparedProgram> prepared;
  if (request.message.compile() || request.message.inputs_size() > 0 || program->input_names.empty()) {
    Binding binding(caller, request.payloads);
    BITLATHE_ASSIGN(Invocation invocation,
                    binding.BindInputs(program, request.message.inputs(), request.message.options(), report));
    binding.Lock();
    // Nothing will run, so the limits on running do not apply.
    BITLATHE_ASSIGN(const PreparedCall call, engine.core().Prepare(std::move(invocation), report));
    prepared = call.program;
    DescribeOutputs(*prepared, response.message.mutable_outputs());
    DescribeNeeds(*prepared, response.message);
  }
  if (request.message.compile())
    BITLATHE_TRY(engine.core().Load(prepared, Strategy::kCompile, report).status());
  caller.record.NotePhases(report);
  *response.message.mutable_report() = ToMessage(report);
  return OkStatus();
}

Status Execute(const Caller& caller, const Parcel<v1::ExecuteRequest>& request,
               Parcel<v1::ExecuteResponse>& response) {
  Execution execution(caller, request.message, nullptr);
  ProgramPointer program;
  BITLATHE_TRY(execution.Run(request.payloads, program));
  execution.Answer(&response.message, &response.payloads);
  return OkStatus();
}

Status ExecuteStream(const Caller& caller, wire::MessageStream& stream) {
  ProgramPointer program;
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
  AdmittedEngine& engine = caller.resources.engine;
  CallReport report;
  BITLATHE_ASSIGN(const ProgramPointer program, FindProgram(engine, request.message, nullptr, report));
  Binding binding(caller, request.payloads);
  BITLATHE_ASSIGN(Invocation invocation,
                  binding.BindInputs(program, request.message.inputs(), request.message.options(), report));
  binding.Lock();
  BITLATHE_ASSIGN(const Stage stage, FromMessage(request.message.stage()));
  BITLATHE_ASSIGN(*response.message.mutable_text(),
                  engine.core().Explain(std::move(invocation), stage, report));
  return OkStatus();
}

}  // namespace bitlathe::server
