#include "server/monitoring/metrics_endpoint.h"

#ifdef BITLATHE_CIVETWEB_IS_HIDDEN
#include <prometheus/CivetServer.h>
#else
#include <CivetServer.h>
#endif
#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include <string_view>
#include <vector>

#include "server/handlers/resources.h"
#include "server/monitoring/metrics.h"

namespace bitlathe::server {
namespace {

class Collector : public prometheus::Collectable {
 public:
  explicit Collector(const Resources& resources) : resources_(resources) {}
  std::vector<prometheus::MetricFamily> Collect() const override { return CollectMetrics(resources_); }

 private:
  const Resources& resources_;
};

#ifndef BITLATHE_CIVETWEB_IS_HIDDEN
const Resources* probed = nullptr;  // prometheus-cpp passes a callback nothing of ours.

// Gives the HTTP status if it has answered, and 0 to leave the request to prometheus-cpp.
int AnswerProbe(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view path = request.local_uri != nullptr ? request.local_uri : "";
  if (path != "/healthz" && path != "/livez") return 0;
  if (path == "/healthz" && !probed->is_ready()) {
    mg_send_http_error(connection, 503, "NOT_SERVING\n");
    return 503;
  }
  constexpr std::string_view kBody = "SERVING\n";
  mg_send_http_ok(connection, "text/plain", kBody.size());
  if (std::string_view(request.request_method) != "HEAD") mg_write(connection, kBody.data(), kBody.size());
  return 200;
}
#endif

int Log(const mg_connection* /*connection*/, const char* message) {
  spdlog::warn("the metrics port: {}", message);
  return 1;
}

}  // namespace

StatusOr<std::unique_ptr<MetricsEndpoint>> MetricsEndpoint::Start(const std::string& address,
                                                                  const Resources& resources) {
  // A connection holds a thread, so one that says nothing is soon dropped.
  const std::vector<std::string> options = {"listening_ports",    address, "num_threads", "4",
                                            "request_timeout_ms", "2000"};
  CivetCallbacks callbacks;
#ifndef BITLATHE_CIVETWEB_IS_HIDDEN
  probed = &resources;
  callbacks.begin_request = AnswerProbe;
#endif
  callbacks.log_message = Log;
  std::unique_ptr<MetricsEndpoint> endpoint(new MetricsEndpoint);
  try {
    endpoint->exposer_ = std::make_unique<prometheus::Exposer>(options, &callbacks);
  } catch (const CivetException&) {
    return absl::UnavailableError(
        fmt::format("cannot listen on {}{}", address,
                    address.starts_with('[') ? ": CivetWeb may have been built without IPv6" : ""));
  }
  endpoint->collector_ = std::make_shared<Collector>(resources);
  endpoint->exposer_->RegisterCollectable(endpoint->collector_);
#ifdef BITLATHE_CIVETWEB_IS_HIDDEN
  // A page of no metrics has the status that a probe looks for, and a server that is ready stays so.
  prometheus::Exposer& exposer = *endpoint->exposer_;
  exposer.RegisterCollectable({}, "/livez");
  endpoint->announcer_ = std::jthread([&exposer, &resources](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      if (resources.is_ready()) return exposer.RegisterCollectable({}, "/healthz");
    }
  });
#endif
  return endpoint;
}

MetricsEndpoint::~MetricsEndpoint() = default;

int MetricsEndpoint::port() const { return exposer_->GetListeningPorts().at(0); }

}  // namespace bitlathe::server
