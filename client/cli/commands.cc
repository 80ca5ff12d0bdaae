#include "client/cli/commands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "client/cli/figures.h"
#include "client/cli/input_value.h"
#include "client/cli/local_engine.h"
#include "client/cli/mapped_file.h"
#include "client/cli/resident_value.h"
#include "client/cli/saving.h"
#include "client/cli/staging.h"
#include "compiler/base/stopwatch.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

Status PrintOrSave(const CommandLine& line, std::span<const client::Output> outputs) {
  BITLATHE_TRY(CheckFilesAreWhole());
  if (!line.output.empty()) return Save(line.output, outputs);
  for (const auto& [name, tensor, resident, element] : outputs) {
    fmt::print("{}: {}{}{}", absl::Utf8SafeCHexEscape(name), ToString(tensor.type()),
               element.empty() ? "" : " as ", element);
    if (resident) {
      fmt::print(" @{}\n", resident->id());
    } else {
      fmt::print("\n{}\n", FormatTensor(tensor, line.format, line.whole));
    }
  }
  return OkStatus();
}

std::string DescribeCode(const v1::Report& report) {
  if (report.engine() == v1::ENGINE_KIND_INTERPRETER) return "interpreted";
  return fmt::format("{} compiled, {} from the memory cache, {} from the disk cache",
                     report.kernels_compiled(), report.kernels_from_memory(), report.kernels_from_disk());
}

void PrintReport(const v1::Report& report, double seconds) {
  std::string phases;
  for (const auto& [name, time] :
       {std::pair{"parse", report.parse_seconds()},
        {"specialize", report.specialize_seconds()},
        {"simplify", report.simplify_seconds()},
        {"plan", report.plan_seconds()},
        {report.kernels_compiled() > 0 ? "compile" : "load", report.compile_seconds()},
        {"run", report.run_seconds()}}) {
    if (time > 0) phases += fmt::format("{}{} {}", phases.empty() ? "" : ", ", name, FormatSeconds(time));
  }
  fmt::print(stderr, "plan:    cache {}\nkernels: {}\ntime:    {} ({})\n",
             report.plan_cache_hit() ? "hit" : "miss", DescribeCode(report), FormatSeconds(seconds), phases);
}

Status AddResidentDestinations(const CommandLine& line, const client::Client& client,
                               client::Request& request) {
  for (const std::string& text : line.into) {
    const StatusOr<client::Resident> resident = FindResident(text, client);
    if (!resident.ok()) return wire::WithContext(resident.status(), text);
    request.destinations.emplace_back(*resident);
  }
  if (!line.keep) return OkStatus();
  BITLATHE_ASSIGN(const client::Result types, client.Prepare(request));
  request.destinations.resize(std::max(types.outputs.size(), line.into.size()),
                              client::Keep{client::Lifetime(line.lifetime_seconds)});
  return OkStatus();
}

}  // namespace

Status Run(const CommandLine& line, Session& session) {
  BITLATHE_ASSIGN(client::Request request, session.ReadRequest(line));
  if (session.client() == nullptr) {
    const Stopwatch stopwatch;
    BITLATHE_ASSIGN(const client::Result result, session.local().Run(request, line.output));
    if (line.verbose) PrintReport(result.report, stopwatch.Elapsed());
    return result.outputs.empty() ? OkStatus() : PrintOrSave(line, result.outputs);
  }
  if (line.verbose) BITLATHE_TRY(session.client()->Ping());  // Connecting is no part of the time.
  BITLATHE_TRY(AddResidentDestinations(line, *session.client(), request));
  Staging staging(session, line.transport);
  BITLATHE_TRY(staging.MoveInputs(request));
  const Stopwatch stopwatch;
  BITLATHE_ASSIGN(client::Result result, staging.Execute(request));
  if (line.verbose) PrintReport(result.report, stopwatch.Elapsed());
  BITLATHE_TRY(staging.Fetch(result));
  return PrintOrSave(line, result.outputs);
}

Status Explain(const CommandLine& line, Session& session) {
  BITLATHE_ASSIGN(const client::Request request, session.ReadRequest(line));
  v1::Stage stage{};
  BITLATHE_CHECK(
      v1::Stage_Parse("STAGE_" + absl::AsciiStrToUpper(line.stage) + (line.graphviz ? "_DOT" : ""), &stage));
  BITLATHE_ASSIGN(const std::string text, session.Explain(request, stage));
  fmt::print("{}", text);
  return OkStatus();
}

Status Stats(const CommandLine& line, Session& session) {
  BITLATHE_ASSIGN(const v1::Stats stats, session.Stats());
  Figures figures;
  for (int i = 0; i < v1::Stats::descriptor()->field_count(); ++i) {
    const auto* field = v1::Stats::descriptor()->field(i);
    figures.emplace_back(field->name(), v1::Stats::GetReflection()->GetInt64(stats, field));
  }
  Print(figures, line.json);
  return OkStatus();
}

Status Health(Session& session) {
  BITLATHE_TRY(session.client()->CheckHealth());
  fmt::print("SERVING\n");
  return OkStatus();
}

Status Put(const CommandLine& line, Session& session) {
  const StatusOr<StoredArray> array = ReadValue(line.value, {.seed = line.seed}, session.pool());
  if (!array.ok()) return wire::WithContext(array.status(), line.value);
  Tensor tensor = array->tensor;
  if (array->big_endian) {  // A resident tensor is little-endian.
    BITLATHE_ASSIGN(tensor, session.pool().Allocate(tensor.type()));
    array->tensor.CopyTo(tensor);
    SwapBytes(tensor);
  }
  BITLATHE_ASSIGN(const client::Resident resident,
                  session.client()->Put(tensor, client::Lifetime(line.lifetime_seconds)));
  fmt::print("@{}\n", resident.id());
  return OkStatus();
}

Status Get(const CommandLine& line, Session& session) {
  const StatusOr<client::Resident> resident = FindResident(line.value, *session.client());
  if (!resident.ok()) return wire::WithContext(resident.status(), line.value);
  client::Output output{resident->id()};
  BITLATHE_ASSIGN(output.tensor, session.client()->Get(*resident));
  return PrintOrSave(line, {&output, 1});
}

Status List(const CommandLine& /*line*/, Session& session) {
  BITLATHE_ASSIGN(const std::vector<client::Resident> residents, session.client()->List());
  for (const client::Resident& resident : residents)
    fmt::print("@{} {}\n", resident.id(), ToString(resident.type()));
  return OkStatus();
}

Status Drop(const CommandLine& line, Session& session) {
  Status status;
  for (const std::string& id : line.ids) {
    status.Update(wire::WithContext(session.client()->Drop(std::string(absl::StripPrefix(id, "@"))), id));
  }
  return status;
}

}  // namespace bitlathe::cli
