#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "client/cpp/client.h"
#include "client/cpp/marshal.h"

namespace bitlathe::client {
namespace {

// What it takes to make sense of an answer.
struct Unanswered {
  Program program;
  std::vector<Destination> destinations;
  std::vector<bool> destination_is_shared;
};

}  // namespace

struct Stream::State {
  Status Write(Outgoing outgoing) const {
    wire::Parcel<v1::ExecuteStreamRequest> parcel{.payloads = std::move(outgoing.parcel.payloads)};
    *parcel.message.mutable_request() = std::move(outgoing.parcel.message);
    BITLATHE_TRY(call->Write(parcel));
    int64_t total = 0;
    for (const Tensor& bytes : outgoing.chunked) total += bytes.type().byte_size();
    const wire::ChunkObserver observer = ObserveProgress(*connection, true, total);
    for (const Tensor& bytes : outgoing.chunked) {
      BITLATHE_TRY(call->WriteChunks<v1::ExecuteStreamRequest>(bytes, 0, observer));
    }
    return OkStatus();
  }

  // The stream is of no more use. What the server said of that is better than what we saw.
  Status Abandon(const Status& seen) const {
    call->Cancel();
    const Status said = call->Finish();
    return said.ok() || absl::IsCancelled(said) ? seen : said;
  }

  std::shared_ptr<Connection> connection;
  std::unique_ptr<StreamingCall> call;
  bool use_regions = true;
  std::optional<Program> last_program;
  std::mutex mutex;
  std::deque<Unanswered> unanswered;
};

Stream::Stream(std::shared_ptr<Connection> connection, bool use_regions, Deadline deadline)
    : state_(std::make_unique<State>()) {
  state_->use_regions = use_regions;
  state_->call = connection->channel.Open("ExecuteStream", deadline);
  state_->connection = std::move(connection);
}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Status Stream::Send(const Request& request) { return Send(request, {}); }

Status Stream::Send(const Request& request, const Windows& windows) {
  BITLATHE_ASSIGN(Outgoing outgoing, Marshal(*state_->connection, request, state_->use_regions, windows));
  // An id could be answered NOT_FOUND, and sending again would break the order.
  if (!state_->last_program || &state_->last_program->message() != &request.program.message()) {
    *outgoing.parcel.message.mutable_program() = request.program.message();
    state_->last_program = request.program;
  }
  {
    const std::scoped_lock lock(state_->mutex);
    state_->unanswered.push_back({request.program, request.destinations, outgoing.destination_is_shared});
  }
  // If the call has broken, Receive gives the reason.
  state_->Write(std::move(outgoing)).IgnoreError();
  return OkStatus();
}

StatusOr<Result> Stream::Receive() {
  wire::Parcel<v1::ExecuteStreamResponse> reply;
  const Status read = state_->call->Read(&reply);
  if (absl::IsAborted(read)) BITLATHE_TRY(state_->call->Finish());
  if (!read.ok()) return state_->Abandon(read);

  std::unique_lock lock(state_->mutex);
  if (state_->unanswered.empty()) return state_->Abandon(absl::DataLossError("an answer came to no request"));
  const Unanswered request = std::move(state_->unanswered.front());
  state_->unanswered.pop_front();
  lock.unlock();

  if (reply.message.has_error()) return wire::FromError(reply.message.error());
  const v1::ExecuteResponse& response = reply.message.response();
  request.program.RememberId(response.program_id());
  StatusOr<Result> result =
      Unmarshal(*state_->connection, request.destinations, request.destination_is_shared, response,
                reply.payloads, state_->call.get());
  // Chunks that were not read would be taken for the next answer.
  if (!result.ok() && std::ranges::any_of(response.outputs(), &v1::Output::chunked)) {
    return state_->Abandon(result.status());
  }
  return result;
}

}  // namespace bitlathe::client
