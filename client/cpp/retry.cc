#include "client/cpp/retry.h"

#include <algorithm>
#include <random>
#include <utility>

#include "proto/busy.h"

namespace bitlathe::client {
namespace {

// Where no server has ever answered, the address is probably wrong, and the caller should soon be told.
constexpr int kMaxRetriesToStranger = 3;

// It doubles from 50 ms to 1 s. Up to half is taken off, so that clients do not all come back together.
std::chrono::milliseconds PauseAfter(int retries) {
  const int longest = std::min(50 << std::min(retries, 5), 1000);
  std::random_device source;
  return std::chrono::milliseconds(std::uniform_int_distribution(longest / 2, longest)(source));
}

}  // namespace

bool Attempts::PrepareRetry(const Status& failure) {
  if (absl::IsUnauthenticated(failure))
    return !std::exchange(has_reloaded_token_, true) && channel_.ReloadToken();
  if (!IsBusy(failure) && !(absl::IsUnavailable(failure) && may_run_twice_)) return false;
  if (retries_ >= channel_.options().retries) return false;
  if (retries_ >= kMaxRetriesToStranger && !channel_.has_ever_answered() && !channel_.is_connected())
    return false;
  const Deadline next = std::chrono::system_clock::now() + PauseAfter(retries_++);
  if (next >= deadline_) return false;
  channel_.Pause(next);
  return true;
}

}  // namespace bitlathe::client
