// Moves a request's tensors to where `--transport` wants them.
#pragma once

#include <string>
#include <vector>

#include "client/cli/session.h"

namespace bitlathe::cli {

// Its destruction drops the resident tensors that it made.
class Staging {
 public:
  Staging(Session& session, Transport transport) : session_(session), transport_(transport) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // Copies the inputs into shared memory, or to the server.
  Status MoveInputs(client::Request& request);

  // Runs the request once, with outputs to match. It is left with destinations that later calls reuse.
  StatusOr<client::Result> Execute(client::Request& request);

  // Brings here the outputs that Execute kept on the server for the transport's sake.
  Status Fetch(client::Result& result) const;

  // Inline, where shared memory was asked for and is not to be had.
  Transport transport() const { return transport_; }

 private:
  StatusOr<Tensor> AllocateShared(const TensorType& type);

  Session& session_;
  Transport transport_;
  std::vector<std::string> residents_;
};

}  // namespace bitlathe::cli
