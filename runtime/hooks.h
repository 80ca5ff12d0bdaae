// Where the host of an Engine may apply a policy of its own.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "compiler/base/tensor.h"
#include "runtime/report.h"

namespace bitlathe {

struct PreparedCall;

// Any thread may call them.
struct Hooks {
  // The engine keeps this for as long as the work or the memory that it stands for. It may be null.
  using Hold = std::shared_ptr<const void>;

  // This thread is about to specialise, simplify or lower a program, at a cost that nobody knows yet.
  std::function<Hold(CallReport&)> on_planning = [](CallReport&) { return Hold(); };

  // A parsed program or a plan is about to be kept between calls. A failure fails the call.
  std::function<StatusOr<Hold>(int64_t bytes)> on_keeping = [](int64_t) { return Hold(); };

  // Runs a graph that measures a size for a call that is being prepared, and gives its one output. If this is
  // not set, the engine runs it in the quickest way.
  std::function<StatusOr<Tensor>(const PreparedCall&, CallReport&)> measure;

  // A compile has failed, and calls that need not have machine code will do without.
  std::function<void(const Status&)> on_compile_failure = [](const Status&) {};
};

}  // namespace bitlathe
