#include <algorithm>
#include <array>
#include <functional>
#include <semaphore>
#include <thread>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/figures.h"
#include "client/cli/staging.h"
#include "compiler/base/stopwatch.h"

namespace bitlathe::cli {
namespace {

// Requests and empty calls take turns, so that both meet the same scheduling and the same noise.
constexpr int kRounds = 8;
constexpr int kMaxCallsInRound = 100'000;
constexpr int kRequestsInFlight = 32;

double Median(std::vector<double> times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

// Adds the time of each call, after one that is not counted.
Status Repeat(double seconds, const std::function<Status()>& call, std::vector<double>& times) {
  BITLATHE_TRY(call());
  const Stopwatch total;
  for (int calls = 0; calls == 0 || (total.Elapsed() < seconds && calls < kMaxCallsInRound); ++calls) {
    const Stopwatch stopwatch;
    BITLATHE_TRY(call());
    times.push_back(stopwatch.Elapsed());
  }
  return OkStatus();
}

// The mean time from one answer to the next. A sender's thread keeps the stream full.
StatusOr<double> TimeStream(const client::Client& client, const client::Request& request, int64_t count) {
  client::Stream stream = client.OpenStream();
  BITLATHE_TRY(stream.Send(request));
  BITLATHE_TRY(stream.Receive().status());
  const Stopwatch stopwatch;
  std::counting_semaphore<> room(kRequestsInFlight);
  // It was accepted just now, so Send cannot refuse it.
  const std::jthread sender([&] {
    for (int64_t i = 0; i < count; ++i) {
      room.acquire();
      stream.Send(request).IgnoreError();
    }
  });
  Status status;
  for (int64_t i = 0; i < count; ++i) {
    status.Update(stream.Receive().status());
    room.release();
  }
  BITLATHE_TRY(status);
  return stopwatch.Elapsed() / static_cast<double>(count);
}

// Times the first call and the way to machine code, and leaves that code loaded.
Status TimeColdStart(Session& session, Staging& staging, client::Request& request, Figures& figures) {
  const Stopwatch stopwatch;
  BITLATHE_ASSIGN(const client::Result first, staging.Execute(request));
  figures.emplace_back("first_s", stopwatch.Elapsed());
  const v1::Report& report = first.report;
  double compile_seconds = report.parse_seconds() + report.specialize_seconds() + report.simplify_seconds() +
                           report.plan_seconds() + report.compile_seconds();
  if (report.engine() == v1::ENGINE_KIND_INTERPRETER &&
      request.options.engine() != v1::ENGINE_KIND_INTERPRETER) {
    // The compile began with the first call, and goes on behind it.
    BITLATHE_TRY(session.Compile(request).status());
    compile_seconds = stopwatch.Elapsed();
  }
  figures.emplace_back("compile_s", compile_seconds);
  figures.emplace_back(
      "cold", !report.plan_cache_hit() && report.kernels_from_memory() + report.kernels_from_disk() == 0);

  int64_t input_bytes = 0;
  int64_t output_bytes = 0;
  for (const client::Input& input : request.inputs) {
    input_bytes += std::visit([](const auto& value) { return value.type().byte_size(); }, input.value);
  }
  for (const client::Output& output : first.outputs) output_bytes += output.tensor.type().byte_size();
  figures.emplace_back("input_bytes", input_bytes);
  figures.emplace_back("output_bytes", output_bytes);
  return OkStatus();
}

}  // namespace

Status Bench(const CommandLine& line, Session& session) {
  const client::Client* client = session.client();
  BITLATHE_ASSIGN(client::Request request, session.ReadRequest(line));
  if (client != nullptr) BITLATHE_TRY(client->Ping());  // Connecting is no part of the first call.
  Staging staging(session, line.transport);
  BITLATHE_TRY(staging.MoveInputs(request));
  Figures figures;
  BITLATHE_TRY(TimeColdStart(session, staging, request, figures));

  std::vector<double> run_times;
  v1::EngineKind engine{};
  const auto execute = [&]() -> Status {
    BITLATHE_ASSIGN(const client::Result result, session.Execute(request));
    run_times.push_back(result.report.run_seconds());
    engine = result.report.engine();
    return OkStatus();
  };
  std::vector<double> times;
  std::vector<double> pings;
  const double seconds = line.bench_seconds / kRounds;
  for (int round = 0; round < kRounds; ++round) {
    BITLATHE_TRY(Repeat(seconds, execute, times));
    if (client != nullptr) BITLATHE_TRY(Repeat(seconds / 2, [&] { return client->Ping(); }, pings));
  }
  figures.insert(figures.begin() + 2, {{"warm_s", Median(times)}, {"run_s", Median(run_times)}});
  figures.emplace_back("calls", std::ssize(times));
  figures.emplace_back("engine", std::string(engine == v1::ENGINE_KIND_JIT ? "jit" : "interpreter"));

  if (client != nullptr) {
    constexpr std::array kTransports = {"inline", "shared", "resident"};
    figures.emplace_back("transport", std::string(kTransports[static_cast<int>(staging.transport())]));
    figures.emplace_back("empty_call_s", Median(pings));
  }
  if (client != nullptr && line.stream) {
    BITLATHE_ASSIGN(const double streamed, TimeStream(*client, request, std::ssize(times)));
    figures.emplace_back("streamed_s", streamed);
  }
  Print(figures, line.json);
  return OkStatus();
}

}  // namespace bitlathe::cli
