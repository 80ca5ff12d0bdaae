#include "client/cli/session.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "client/cli/input_value.h"
#include "client/cli/owner.h"
#include "client/cli/program_file.h"
#include "client/cli/resident_value.h"
#include "compiler/codegen/target.h"
#include "proto/engine_codec.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

// Redraws one line of standard error, at each new percent of a transfer that is long enough to notice.
class ProgressLine {
 public:
  void operator()(const client::Progress& progress) {
    if (progress.total_bytes < kMinBytes) return;
    const int64_t percent = 100 * progress.done_bytes / progress.total_bytes;
    if (percent == std::exchange(percent_, percent)) return;
    fmt::print(stderr, "\r{} {} MiB: {:3}%{}", progress.sending ? "sending" : "receiving",
               progress.total_bytes >> 20, percent, percent == 100 ? "\n" : "");
  }

 private:
  static constexpr int64_t kMinBytes = int64_t{16} << 20;
  int64_t percent_ = -1;
};

StatusOr<client::ClientOptions> ClientOptionsFor(const CommandLine& line) {
  client::ClientOptions options{.retries = line.retries, .token_file = line.token_file};
  if (line.has_tls) options.tls = line.tls;
  if (line.timeout_seconds > 0) {
    options.timeout =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(line.timeout_seconds));
  }
  if (line.command != Command::kBench && (line.progress || isatty(STDERR_FILENO) != 0)) {
    options.on_progress = ProgressLine();
  }
  if (line.keep || line.command == Command::kPut || line.command == Command::kList) {
    BITLATHE_ASSIGN(options.owner, OwnerSecret());
  }
  return options;
}

StatusOr<Invocation> ToInvocation(const client::Request& request, Engine& engine, CallReport& report) {
  Invocation invocation{.simplifies = !request.options.no_optimize()};
  if (auto known = engine.programs().Find(request.program.id(), report); known.ok()) {
    invocation.program = *std::move(known);
  } else {
    BITLATHE_ASSIGN(invocation.program,
                    RegisterMessage(engine.programs(), request.program.message(), {}, report));
    request.program.RememberId(invocation.program->id);
  }
  invocation.arguments.reserve(request.inputs.size());
  for (const client::Input& input : request.inputs)
    invocation.arguments.push_back({input.name, std::get<Tensor>(input.value), input.big_endian});
  for (const client::Destination& destination : request.destinations)
    invocation.destinations.push_back(std::get<Tensor>(destination));
  return invocation;
}

StatusOr<PreparedCall> Prepare(const client::Request& request, Engine& engine, CallReport& report) {
  BITLATHE_ASSIGN(Invocation invocation, ToInvocation(request, engine, report));
  return engine.Prepare(std::move(invocation), report);
}

}  // namespace

StatusOr<Session> Session::Open(const CommandLine& line) {
  Session session;
  if (!line.server.empty()) {
    BITLATHE_ASSIGN(client::ClientOptions options, ClientOptionsFor(line));
    session.client_.emplace(line.server, std::move(options));
    return session;
  }
  // The engine refuses too, but only once it would compile.
  if (line.command != Command::kExplain && line.command != Command::kExport) {
    BITLATHE_ASSIGN(const Target target, Target::ForCpu(line.cpu));
    if (!target.runs_here) return InvalidArgument("this machine cannot run code for the CPU '{}'", line.cpu);
  }
  BITLATHE_ASSIGN(
      session.engine_,
      Engine::Create({.native = {.cpu = line.cpu, .threads = line.threads, .cache_dir = line.cache_dir},
                      .compile_in_background = line.command == Command::kBench}));
  return session;
}

StatusOr<client::Request> Session::ReadRequest(const CommandLine& line) {
  client::Request request;
  BITLATHE_ASSIGN(request.program, ReadProgram(line.program, pool_));
  for (const std::string& argument : line.inputs) {
    StatusOr<client::Input> input = ReadInput(argument, line);
    if (!input.ok()) return wire::WithContext(input.status(), argument);
    request.inputs.push_back(*std::move(input));
  }
  v1::EngineKind engine{};
  BITLATHE_CHECK(v1::EngineKind_Parse("ENGINE_KIND_" + absl::AsciiStrToUpper(line.engine), &engine));
  request.options.set_engine(engine);
  request.options.set_no_optimize(line.no_optimize);
  return request;
}

StatusOr<client::Input> Session::ReadInput(const std::string& argument, const CommandLine& line) {
  const size_t equals = argument.find('=');
  client::Input input{argument.substr(0, equals)};
  const std::string text = argument.substr(equals + 1);
  if (client_ && IsResidentValue(text)) {
    BITLATHE_ASSIGN(input.value, FindResident(text, *client_));
  } else {
    BITLATHE_ASSIGN(const StoredArray array,
                    ReadValue(text, {input.name, line.seed, line.command == Command::kExplain}, pool_));
    input.value = array.tensor;
    input.big_endian = array.big_endian;
  }
  return input;
}

StatusOr<std::shared_ptr<const Program>> Session::Parse(const client::Program& program) {
  CallReport report;
  BITLATHE_ASSIGN(const auto registered, RegisterMessage(engine_->programs(), program.message(), {}, report));
  return registered->program;
}

StatusOr<client::Result> Session::Execute(const client::Request& request) {
  if (client_) return client_->Execute(request);
  CallReport report;
  BITLATHE_ASSIGN(const PreparedCall call, Prepare(request, *engine_, report));
  BITLATHE_ASSIGN(const Strategy strategy, FromMessage(request.options.engine()));
  BITLATHE_ASSIGN(const Runnable runnable, engine_->Load(call.program, strategy, report));
  BITLATHE_ASSIGN(Tensors outputs, engine_->Run(runnable, call.operands, report));
  client::Result result{.report = ToMessage(report)};
  for (size_t i = 0; i < outputs.size(); ++i) {
    result.outputs.push_back({call.output_types()[i].name, std::move(outputs[i])});
  }
  return result;
}

StatusOr<client::Result> Session::Compile(const client::Request& request) {
  if (client_) return client_->Compile(request);
  CallReport report;
  BITLATHE_ASSIGN(const PreparedCall call, Prepare(request, *engine_, report));
  BITLATHE_TRY(engine_->Load(call.program, Strategy::kCompile, report).status());
  client::Result result{.report = ToMessage(report)};
  for (const auto& [name, type] : call.output_types())
    result.outputs.push_back({name, Tensor(type, nullptr, nullptr)});
  return result;
}

StatusOr<std::string> Session::Explain(const client::Request& request, v1::Stage stage) {
  if (client_) return client_->Explain(request, stage);
  CallReport report;
  BITLATHE_ASSIGN(Invocation invocation, ToInvocation(request, *engine_, report));
  BITLATHE_ASSIGN(const Stage shown, FromMessage(stage));
  return engine_->Explain(std::move(invocation), shown, report);
}

StatusOr<v1::Stats> Session::Stats() { return client_ ? client_->Stats() : ToMessage(engine_->stats()); }

}  // namespace bitlathe::cli
