// The engine in this process, behind the calls that a Client has.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/cli/command_line.h"
#include "client/cli/input_file.h"
#include "client/cpp/request.h"
#include "runtime/slabs/slab_runner.h"

namespace bitlathe::cli {

class LocalEngine {
 public:
  static StatusOr<std::shared_ptr<LocalEngine>> Create(const CommandLine& line);

  StatusOr<std::shared_ptr<const Program>> Parse(const client::Program& program);
  StatusOr<client::Result> Execute(const client::Request& request);
  StatusOr<client::Result> Compile(const client::Request& request);
  StatusOr<std::string> Explain(const client::Request& request, v1::Stage stage);
  v1::Stats Stats() const;

  // As Execute, but it works through large arrays in slabs, and follows `stream`. If that lets it write the
  // output to `path` as it goes, it does, and the result has none.
  StatusOr<client::Result> Run(const client::Request& request, const std::string& path);

  // It supplies the input that has no data.
  std::optional<InputFile> stream;

 private:
  StatusOr<Invocation> ToInvocation(const client::Request& request, CallReport& report);
  StatusOr<PreparedCall> Prepare(const client::Request& request, CallReport& report);
  bool IsLarge(const PreparedCall& call) const;
  SlabRunner RunnerFor(const PreparedCall& call, CallReport& report) const;
  StatusOr<Tensors> RunWhole(const PreparedCall& call, CallReport& report);
  StatusOr<Tensors> Compute(const PreparedCall& call, CallReport& report);
  Status WriteInSlabs(const PreparedCall& call, const std::string& path, CallReport& report);
  // False if it could not, in which case the whole stream is now in the invocation.
  StatusOr<bool> Follow(Invocation& invocation, const std::string& path, CallReport& report);

  std::unique_ptr<Engine> engine_;
  SlabOptions slabs_;
};

}  // namespace bitlathe::cli
