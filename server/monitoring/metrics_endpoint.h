// Plain HTTP: /metrics for Prometheus, and /healthz and /livez for probes that speak neither gRPC nor TLS.
#pragma once

#include <memory>
#include <string>
#include <thread>

#include "compiler/base/status.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace bitlathe::server {

struct Resources;

// /livez always says yes, so this should exist only while the server takes calls. A process has at most one.
class MetricsEndpoint {
 public:
  // `address` is HOST:PORT. `resources` must outlive it.
  static StatusOr<std::unique_ptr<MetricsEndpoint>> Start(const std::string& address,
                                                          const Resources& resources);
  ~MetricsEndpoint();

  int port() const;

 private:
  MetricsEndpoint() = default;

  std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
  std::jthread announcer_;  // Only where CivetWeb is hidden.
};

}  // namespace bitlathe::server
