// What the log and the metrics learn of one call. It knows nothing of gRPC.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/base/status.h"
#include "compiler/base/stopwatch.h"
#include "server/monitoring/logging.h"
#include "server/monitoring/request_metrics.h"

namespace bitlathe::server {

// It must be made, used and destroyed on the thread that serves the call.
class CallRecord final : private LogScope {
 public:
  struct Origin {
    std::string peer;
    std::string request_id;  // As the caller gave it, if it did.
  };

  // `origin` is asked only if something is logged, or the id is wanted.
  CallRecord(RequestMetrics& metrics, MethodMetrics& method, std::function<Origin()> origin)
      : metrics_(metrics), method_(method), find_origin_(std::move(origin)) {}

  // The caller's id for the call if it is fit for a log, or else a new one.
  const std::string& id() { return origin().request_id; }
  bool has_shown_id() const { return origin_.has_value(); }

  void NotePhases(const CallReport& report);

  // These go round each request of a stream that carries many. The log calls the third `ID/3`.
  void StartRequest();
  void FinishRequest(const Status& status);

  // A stream of requests that ends well is not counted as one more.
  void Finish(const Status& status);

 private:
  const Origin& origin();
  CallFields Fields() override;
  void Record(const Status& status);

  RequestMetrics& metrics_;
  MethodMetrics& method_;
  std::function<Origin()> find_origin_;
  std::optional<Origin> origin_;
  Stopwatch stopwatch_;
  int64_t requests_ = 0;
  bool is_in_request_ = false;
  std::optional<CallFields::Outcome> outcome_;
};

}  // namespace bitlathe::server
