// An amount that requests share, such as memory, and the queue of those that wait for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "proto/busy.h"

namespace bitlathe::server {

// The bounds on waiting, which several gates may share.
struct WaitingRoom {
  struct Limits {
    int64_t max_requests = 256;
    double max_seconds = 60;
  };

  Limits limits;
  std::atomic<int64_t> waiting = 0;
  std::atomic<int64_t> refused = 0;
};

// Requests enter in the order that they came. An eighth of the capacity is kept for small ones, which
// therefore never wait for a large one. A holder must not ask the same gate again. Thread-safe.
class Gate {
 public:
  // Gives back its amount when the last copy goes, which may be after the gate.
  using Pass = std::shared_ptr<const void>;

  // Messages call the amount `what`, as in "bytes for inputs (--max-in-flight-bytes)".
  Gate(int64_t capacity, std::string what, WaitingRoom* room);

  // Waits at checkpoints.
  StatusOr<Pass> Enter(int64_t amount);

  int64_t most_for_one() const;
  int64_t used() const;

 private:
  struct Lane;
  struct State;

  std::shared_ptr<State> state_;
  std::string what_;
  WaitingRoom& room_;
};

}  // namespace bitlathe::server
