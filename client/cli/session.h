// Where a command's requests go: to a server, or to an engine in this process.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/command_line.h"
#include "client/cpp/client.h"
#include "compiler/base/buffer_pool.h"

namespace bitlathe::cli {

class LocalEngine;

class Session {
 public:
  static StatusOr<Session> Open(const CommandLine& line);

  // Null without a server.
  const client::Client* client() const { return client_ ? &*client_ : nullptr; }
  // Only without one.
  LocalEngine& local() const { return *local_; }
  BufferPool& pool() { return pool_; }

  // Reads the program and the inputs that the command line names.
  StatusOr<client::Request> ReadRequest(const CommandLine& line);

  // As the Client's methods of the same names.
  StatusOr<client::Result> Execute(const client::Request& request);
  StatusOr<client::Result> Compile(const client::Request& request);
  StatusOr<std::string> Explain(const client::Request& request, v1::Stage stage);
  StatusOr<v1::Stats> Stats();

 private:
  StatusOr<client::Input> ReadInput(const std::string& argument, const CommandLine& line);

  // One of these two is set.
  std::optional<client::Client> client_;
  std::shared_ptr<LocalEngine> local_;
  BufferPool pool_{0};
};

}  // namespace bitlathe::cli
