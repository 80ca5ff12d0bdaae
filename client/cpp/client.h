// The C++ client. It links neither the compiler nor LLVM.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/options.h"
#include "client/cpp/request.h"

namespace bitlathe::v1 {
class Window;
}

namespace bitlathe::client {

class Attempts;
struct Connection;

// Many requests in flight on one call. They run, and are answered, in order. One thread may Send while
// another Receives; a single thread must not send far ahead, since the server stops reading once its
// replies go unread. Destroying it abandons the requests that are still unanswered. Nothing on it is retried.
class Stream {
 public:
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  // The inputs must not change until the request has been answered.
  Status Send(const Request& request);

  // Waits for the answer to the oldest unanswered request. A refusal does not end the stream.
  StatusOr<Result> Receive();

 private:
  friend class Client;
  Stream(std::shared_ptr<Connection> connection, bool use_regions,
         std::chrono::system_clock::time_point deadline);

  Status Send(const Request& request, const std::map<std::string, v1::Window>& windows);

  struct State;
  std::unique_ptr<State> state_;
};

// Thread-safe. Copies share one connection.
class Client {
 public:
  // `address` is HOST:PORT, unix:PATH, or dns:///HOST:PORT to take each of a name's servers in turn.
  // The first call connects, and later ones reconnect.
  explicit Client(const std::string& address, ClientOptions options = {});

  // A call that is cut off is repeated, unless it writes to a resident tensor or over its own inputs.
  // Of a large row-major input, only the part that the program needs is sent.
  StatusOr<Result> Execute(const Request& request) const;
  Stream OpenStream() const;

  // Gives the outputs' names and types, and runs nothing.
  StatusOr<Result> Prepare(const Request& request) const;
  // As Prepare, and waits until the machine code is ready.
  StatusOr<Result> Compile(const Request& request) const;
  StatusOr<std::string> Explain(const Request& request, v1::Stage stage) const;

  // An uninitialised tensor in memory that the server shares. As an input or a destination, neither
  // it nor any view with the same owner is copied. Where the server is on another host, or takes no
  // shared memory, it is an ordinary tensor and travels inline.
  StatusOr<Tensor> AllocateShared(const TensorType& type) const;
  bool IsShared(const Tensor& tensor) const;

  StatusOr<Resident> Put(const Tensor& tensor, Lifetime lifetime = {}) const;
  StatusOr<Tensor> Get(const Resident& resident) const;
  StatusOr<Resident> Find(const std::string& id) const;
  StatusOr<std::vector<Resident>> List() const;
  Status Drop(const std::string& id) const;

  StatusOr<v1::Stats> Stats() const;
  Status Ping() const;
  // OK only if the standard health service says SERVING.
  Status CheckHealth() const;

 private:
  StatusOr<Result> ExecuteOnce(const Request& request, Attempts& attempts, bool use_regions,
                               bool* used_regions) const;
  StatusOr<Result> Register(const Request& request, bool compile) const;

  std::shared_ptr<Connection> connection_;
};

}  // namespace bitlathe::client
