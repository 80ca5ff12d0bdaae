// A running server: the engine, the services, and the sockets that they listen on.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/access/access.h"
#include "server/admission/admitted_engine.h"
#include "server/admission/call_table.h"
#include "server/inference/options.h"
#include "server/storage/resident_store.h"

namespace bitlathe::server {

struct ServerOptions {
  std::vector<std::string> listen = {"127.0.0.1:50051"};
  std::string metrics_listen;  // Empty for no metrics.
  AccessOptions access;
  AdmittedEngine::Options engine;
  CallTable::Limits calls;
  ResidentStore::Limits residents;
  inference::RepositoryOptions models;
  int64_t memory_bytes = 0;  // What the other limits were scaled to.
  int64_t max_input_bytes = int64_t{16} << 30;
  int64_t max_shared_bytes = int64_t{64} << 30;  // 0 turns shared memory off.
  bool counts_shared_bytes = false;              // In the total of the server's own memory.
  double drain_seconds = 10;
  double keepalive_seconds = 60;
};

// Destruction refuses new calls, gives those in flight time to finish, and removes the Unix sockets.
class Server {
 public:
  static StatusOr<std::unique_ptr<Server>> Start(ServerOptions options);
  ~Server();

  // As in the options, but with the port that the system chose for port 0.
  const std::vector<std::string>& addresses() const;
  const std::string& metrics_address() const;

 private:
  struct Parts;
  Server();
  Status Listen();
  Status ServeMetrics();
  void ListenForRegions();

  std::unique_ptr<Parts> parts_;
};

}  // namespace bitlathe::server
