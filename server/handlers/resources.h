#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "server/admission/admitted_engine.h"
#include "server/admission/call_table.h"
#include "server/inference/options.h"
#include "server/monitoring/call_record.h"
#include "server/storage/region_table.h"
#include "server/storage/resident_store.h"

namespace bitlathe::server {

// What all calls share.
struct Resources {
  v1::Stats stats() const;
  // Whether it should be sent calls: it is not stopping, and has the models that it was started with.
  bool is_ready() const;

  AdmittedEngine& engine;
  ResidentStore residents;
  RegionTable regions;
  CallTable calls;
  CallTable health_calls;   // Apart, since they need no token.
  int64_t max_input_bytes;  // That one request carries.
  std::string shared_memory_socket;
  std::shared_ptr<inference::Repository> models;
  std::atomic<bool> is_draining = false;
  std::atomic<int64_t> received_bytes = 0;
  std::atomic<int64_t> sent_bytes = 0;
  RequestMetrics metrics;
};

// One call's view of the server.
struct Caller {
  // Waits until there is room for the inputs that a request carries.
  StatusOr<Gate::Pass> AdmitInputs(std::span<const int64_t> sizes, CallReport* report) const;

  Resources& resources;
  CallRecord& record;
  CallTable::Entry& entry;
  std::function<bool()> has_gone;
  std::string owner;
};

}  // namespace bitlathe::server
