// Repeats calls that a lost connection or a busy server has failed. gRPC's own retries stop at 256 KiB, and
// cannot tell which calls are safe to repeat.
#pragma once

#include <chrono>
#include <string_view>

#include "client/cpp/channel.h"

namespace bitlathe::client {

// The attempts at one call, which share a deadline.
class Attempts {
 public:
  explicit Attempts(const Channel& channel) : channel_(channel), deadline_(channel.NewDeadline()) {}

  Deadline deadline() const { return deadline_; }

  // From now on the call is repeated only if the server says that it did not run.
  void ForbidRunningTwice() { may_run_twice_ = false; }

  // `attempt` returns a StatusOr.
  template <typename Attempt>
  auto Run(const Attempt& attempt) {
    while (true) {
      auto result = attempt();
      if (result.ok() || !PrepareRetry(result.status())) return result;
    }
  }

 private:
  // False if there is to be none.
  bool PrepareRetry(const Status& failure);

  const Channel& channel_;
  const Deadline deadline_;
  bool may_run_twice_ = true;
  bool has_reloaded_token_ = false;
  int retries_ = 0;
};

// For a call that does no harm if it runs twice.
template <typename Response, typename Request>
StatusOr<wire::Parcel<Response>> CallWithRetries(const Channel& channel, std::string_view method,
                                                 const wire::Parcel<Request>& request) {
  Attempts attempts(channel);
  return attempts.Run([&] { return channel.Call<Response>(method, request, attempts.deadline()); });
}

}  // namespace bitlathe::client
