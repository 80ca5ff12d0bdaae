#include "client/cpp/client.h"

#include <absl/hash/hash.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "client/cpp/marshal.h"
#include "client/cpp/retry.h"
#include "client/cpp/shared_memory.h"
#include "compiler/base/footprint.h"
#include "proto/busy.h"

namespace bitlathe::client {
namespace {

// Names the program by its id if it has one, and sends it whole if this server does not know the id.
StatusOr<wire::Parcel<v1::ExecuteResponse>> CallExecute(const Channel& channel, const Program& program,
                                                        wire::Parcel<v1::ExecuteRequest>& parcel,
                                                        Deadline deadline) {
  if (std::string id = program.id(); !id.empty()) {
    parcel.message.set_program_id(std::move(id));
    auto reply = channel.Call<v1::ExecuteResponse>("Execute", parcel, deadline);
    if (!absl::IsNotFound(reply.status())) return reply;
  }
  *parcel.message.mutable_program() = program.message();
  auto reply = channel.Call<v1::ExecuteResponse>("Execute", parcel, deadline);
  if (reply.ok()) program.RememberId(reply->message.program_id());
  return reply;
}

StatusOr<wire::Parcel<v1::RegisterProgramRequest>> Registration(Connection& connection,
                                                                const Request& request) {
  wire::Parcel<v1::RegisterProgramRequest> parcel;
  *parcel.message.mutable_program() = request.program.message();
  *parcel.message.mutable_options() = request.options;
  BITLATHE_TRY(MarshalTypes(connection, request, parcel.message.mutable_inputs(), &parcel.payloads));
  return parcel;
}

// Asks the server which parts of the large inputs it needs, unless it has said that it needs most of them.
StatusOr<Windows> NeededWindows(Connection& connection, const Request& request, Deadline deadline) {
  constexpr int64_t kLeastBytesWorthAsking = int64_t{4} << 20;
  std::map<std::string, int64_t> large;
  for (const Input& input : request.inputs) {
    const auto* tensor = std::get_if<Tensor>(&input.value);
    if (tensor != nullptr && tensor->type().byte_size() > kLeastBytesWorthAsking && tensor->IsRowMajor() &&
        !FindInRegion(connection.channel, *tensor)) {
      large[input.name] = tensor->type().element_count();
    }
  }
  const auto key = [&] { return absl::HashOf(request.program.id(), large); };
  const auto verdict = [&]() -> auto& { return connection.sent_whole[key() % connection.sent_whole.size()]; };
  if (large.empty() || verdict() == key()) return Windows();

  BITLATHE_ASSIGN(const auto parcel, Registration(connection, request));
  const auto reply =
      connection.channel.Call<v1::RegisterProgramResponse>("RegisterProgram", parcel, deadline);
  // A program whose sizes come from the data is refused here. If it is at fault, running it says so too.
  if (!absl::IsInvalidArgument(reply.status())) BITLATHE_TRY(reply.status());
  Windows windows;
  if (reply.ok()) {
    request.program.RememberId(reply->message.program_id());
    for (const auto& [name, window] : reply->message.needed()) {
      const double count =
          std::accumulate(window.counts().begin(), window.counts().end(), 1.0, std::multiplies());
      if (large.contains(name) && 2 * count <= static_cast<double>(large[name])) windows[name] = window;
    }
  }
  if (windows.empty()) verdict() = key();
  return windows;
}

// Whether the destinations alone show that the reply will not fit in one message.
bool ExpectsChunks(const Request& request, const Outgoing& outgoing) {
  int64_t bytes = 0;
  for (size_t i = 0; i < request.destinations.size(); ++i) {
    const auto* tensor = std::get_if<Tensor>(&request.destinations[i]);
    if (tensor != nullptr && !outgoing.destination_is_shared[i]) bytes += tensor->type().byte_size();
  }
  return bytes > outgoing.parcel.message.max_inline_bytes();
}

// Whether a run that was cut off may have changed what a second would read, or what other clients see.
bool IsInPlace(const Request& request) {
  return std::ranges::any_of(request.destinations, [&](const Destination& destination) {
    const auto* written = std::get_if<Tensor>(&destination);
    if (written == nullptr) return std::holds_alternative<Resident>(destination);
    return std::ranges::any_of(request.inputs, [&](const Input& input) {
      const auto* read = std::get_if<Tensor>(&input.value);
      return read != nullptr && MayOverlap(*read, *written);
    });
  });
}

}  // namespace

Client::Client(const std::string& address, ClientOptions options)
    : connection_(std::make_shared<Connection>(address, std::move(options))) {}

StatusOr<Result> Client::Execute(const Request& request) const {
  Attempts attempts(connection_->channel);
  return attempts.Run([&] {
    bool used_regions = false;
    StatusOr<Result> result = ExecuteOnce(request, attempts, true, &used_regions);
    if (absl::StrContains(result.status().message(), "--max-receiving-bytes")) {
      connection_->most_inline_input_bytes = wire::kChunkBytes;
      // A message that is too large is refused, and not busy, so nothing else would repeat it.
      if (absl::IsResourceExhausted(result.status()) && !IsBusy(result.status()))
        result = ExecuteOnce(request, attempts, true, &used_regions);
    }
    // Behind a balancer, the replica that answers need not be the one that has the regions.
    if (!used_regions || !absl::IsNotFound(result.status())) return result;
    return ExecuteOnce(request, attempts, false, &used_regions);
  });
}

StatusOr<Result> Client::ExecuteOnce(const Request& request, Attempts& attempts, bool use_regions,
                                     bool* used_regions) const {
  const Channel& channel = connection_->channel;
  const bool is_in_place = IsInPlace(request);
  // A failure to connect can be retried, so it is better met before anything is at stake.
  if (is_in_place && !channel.is_connected())
    BITLATHE_TRY(channel.Exchange("Ping", {}, attempts.deadline()).status());
  BITLATHE_ASSIGN(const Windows windows, NeededWindows(*connection_, request, attempts.deadline()));
  if (is_in_place) attempts.ForbidRunningTwice();
  {
    BITLATHE_ASSIGN(Outgoing outgoing, Marshal(*connection_, request, use_regions, windows));
    *used_regions = outgoing.uses_regions;
    if (outgoing.chunked.empty() && !ExpectsChunks(request, outgoing)) {
      const auto reply = CallExecute(channel, request.program, outgoing.parcel, attempts.deadline());
      if (reply.ok()) {
        return Unmarshal(*connection_, request.destinations, outgoing.destination_is_shared, reply->message,
                         reply->payloads, nullptr);
      }
      if (!absl::IsOutOfRange(reply.status())) return reply.status();
    }
  }
  Stream stream(connection_, use_regions, attempts.deadline());
  BITLATHE_TRY(stream.Send(request, windows));
  return stream.Receive();
}

Stream Client::OpenStream() const { return {connection_, true, connection_->channel.NewDeadline()}; }

StatusOr<Result> Client::Prepare(const Request& request) const { return Register(request, false); }

StatusOr<Result> Client::Compile(const Request& request) const { return Register(request, true); }

StatusOr<Result> Client::Register(const Request& request, bool compile) const {
  BITLATHE_ASSIGN(auto parcel, Registration(*connection_, request));
  parcel.message.set_compile(compile);
  BITLATHE_ASSIGN(const auto reply, CallWithRetries<v1::RegisterProgramResponse>(connection_->channel,
                                                                                 "RegisterProgram", parcel));
  request.program.RememberId(reply.message.program_id());
  Result result{.report = reply.message.report()};
  for (const v1::Output& output : reply.message.outputs()) {
    BITLATHE_ASSIGN(TensorType type, wire::TypeOf(output.tensor()));
    result.outputs.push_back(
        {output.name(), Tensor(std::move(type), nullptr, nullptr), {}, output.element()});
  }
  return result;
}

StatusOr<std::string> Client::Explain(const Request& request, v1::Stage stage) const {
  wire::Parcel<v1::ExplainRequest> parcel;
  *parcel.message.mutable_program() = request.program.message();
  *parcel.message.mutable_options() = request.options;
  parcel.message.set_stage(stage);
  BITLATHE_TRY(MarshalTypes(*connection_, request, parcel.message.mutable_inputs(), &parcel.payloads));
  BITLATHE_ASSIGN(const auto reply,
                  CallWithRetries<v1::ExplainResponse>(connection_->channel, "Explain", parcel));
  return reply.message.text();
}

StatusOr<Tensor> Client::AllocateShared(const TensorType& type) const {
  BITLATHE_TRY(Validate(type));
  StatusOr<Tensor> shared = AllocateInRegion(connection_->channel, type);
  return shared.ok() ? shared : connection_->pool.Allocate(type);
}

bool Client::IsShared(const Tensor& tensor) const {
  return FindInRegion(connection_->channel, tensor).has_value();
}

StatusOr<v1::Stats> Client::Stats() const {
  BITLATHE_ASSIGN(auto reply, CallWithRetries<v1::Stats>(connection_->channel, "GetStats",
                                                         wire::Parcel<v1::GetStatsRequest>()));
  return std::move(reply.message);
}

Status Client::Ping() const {
  return CallWithRetries<v1::PingResponse>(connection_->channel, "Ping", wire::Parcel<v1::PingRequest>())
      .status();
}

Status Client::CheckHealth() const {
  const Channel& channel = connection_->channel;
  Attempts attempts(channel);
  const std::string path = fmt::format("/{}/Check", wire::kHealthServiceName);
  BITLATHE_ASSIGN(const wire::Bytes reply,
                  attempts.Run([&] { return channel.Exchange(path, {}, attempts.deadline()); }));
  // Without the generated message, which would clash with a program's own copy. Its field 1 is the status.
  constexpr std::string_view kServing = "\x08\x01";
  return reply.ToString().starts_with(kServing) ? OkStatus()
                                                : absl::UnavailableError("the server is not serving");
}

}  // namespace bitlathe::client
