// How much of the calls, compilers and resident bytes one caller may have, so that some is left for others.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "server/admission/quota.h"

namespace bitlathe::server {

// It lasts while its caller has a call open or a resident tensor. Thread-safe.
class CallerShare : public std::enable_shared_from_this<CallerShare> {
 public:
  // What all callers have together, and one caller's part of it.
  struct Limits {
    int percent = 75;
    int64_t calls = INT32_MAX;
    int64_t compilers = INT32_MAX;
    int64_t resident_bytes = kMaxTensorBytes;
  };

  // While it lives, this thread works for that caller.
  class Scope {
   public:
    explicit Scope(std::shared_ptr<CallerShare> share);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    std::shared_ptr<CallerShare> share_;
    CallerShare* outer_;
  };

  CallerShare(const Limits& limits, WaitingRoom* room);

  // These take from the share of this thread's caller. The server's own work has none, and gets a null pass.
  static StatusOr<Gate::Pass> TakeCall();
  static StatusOr<Gate::Pass> TakeResidentBytes(int64_t bytes);
  static StatusOr<Gate::Pass> WaitToPlan();
  static StatusOr<Gate::Pass> WaitToCompile();

 private:
  StatusOr<Gate::Pass> Keeping(StatusOr<Gate::Pass> pass);

  const int64_t most_resident_bytes_;
  Quota calls_;
  Quota resident_bytes_;
  Gate planners_;
  Gate compilers_;
};

// Thread-safe.
class CallerShares {
 public:
  CallerShares(const CallerShare::Limits& limits, WaitingRoom* room) : limits_(limits), room_(room) {}

  // Null if one caller may have everything.
  std::shared_ptr<CallerShare> Of(const std::string& caller);

 private:
  const CallerShare::Limits limits_;
  WaitingRoom* room_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::weak_ptr<CallerShare>> shares_;
  size_t sweep_at_ = 0;
};

}  // namespace bitlathe::server
