#include "server/config/limit_flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>

namespace bitlathe::server {
namespace {

// The process and its idle workers need this much before any request.
constexpr int64_t kBaseBytes = int64_t{128} << 20;
constexpr int64_t kLeastMemoryBytes = 2 * kBaseBytes;

// What planning a program takes, through every stage.
constexpr int64_t kBytesForEachNode = 1024;
constexpr int64_t kBytesForEachStep = 128;

// A call has a thread, and may have begun to plan before it waits for a turn.
constexpr int64_t kBytesForEachCall = int64_t{4} << 20;

constexpr int64_t kLeastCompileBytes = int64_t{32} << 20;
constexpr int kMostDefaultCompilers = 4;

}  // namespace

LimitFlags::LimitFlags(CLI::App& app, ServerOptions& options, const Machine& machine)
    : app_(app), options_(options), cpus_(machine.cpus) {
  options.memory_bytes = machine.memory_bytes;
  AddLoadLimits();
  AddRequestLimits();
  AddProgramLimits();
  AddCompilerLimits();
  AddStorageLimits();
}

CLI::Option* LimitFlags::Add(const char* flag, auto& value, const char* help) {
  return app_.add_option(flag, value, help)->group(group_)->capture_default_str();
}

CLI::Option* LimitFlags::AddCount(const char* flag, auto& value, const char* help, int64_t least) {
  return Add(flag, value, help)->check(CLI::Range(least, int64_t{INT32_MAX}).description(""));
}

CLI::Option* LimitFlags::AddSeconds(const char* flag, double& value, const char* help) {
  return Add(flag, value, help)->check(CLI::Range(1e-3, 1e9).description(""));
}

CLI::Option* LimitFlags::AddSize(const char* flag, int64_t& value, const char* help) {
  return Add(flag, value, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(int64_t{0}, kMaxTensorBytes).description(""))
      ->type_name("BYTES");
}

bool LimitFlags::has_cap() const { return options_.memory_bytes < Host().memory_bytes; }

int64_t LimitFlags::AmountOf(const Share& share) const {
  if (share.without_cap && !has_cap()) return *share.without_cap;
  const auto spare = static_cast<double>(std::max(options_.memory_bytes, kLeastMemoryBytes) - kBaseBytes);
  return std::min(static_cast<int64_t>(spare * share.percent / 100) / share.unit_bytes, share.most);
}

void LimitFlags::Follow(CLI::Option* option, int64_t& value, const Share& share) {
  option->default_str(std::to_string(AmountOf(share)));
  defaults_.emplace_back([this, option, &value, share] {
    if (option->empty()) value = AmountOf(share);
  });
}

void LimitFlags::AddLoadLimits() {
  group_ = "Limits on all requests together";
  Admission::Limits& admission = options_.engine.admission;
  AddSize("--memory-bytes", options_.memory_bytes, "What the other limits are shares of");
  Follow(AddCount("--max-calls", options_.calls.max_calls, "Calls and streams that are open"),
         options_.calls.max_calls, {100, options_.calls.max_calls, kBytesForEachCall});
  Follow(
      AddSize("--max-receiving-bytes", admission.max_receiving_bytes, "Of messages that are being received"),
      admission.max_receiving_bytes, {10});
  Follow(
      AddSize("--max-in-flight-bytes", admission.max_in_flight_bytes, "Of inputs, outputs and temporaries"),
      admission.max_in_flight_bytes, {40});
  AddCount("--max-queued-requests", admission.queue.max_requests, "Requests that wait for room", 0);
  AddSeconds("--max-queue-seconds", admission.queue.max_seconds, "How long one waits");
  Add("--max-caller-percent", admission.callers.percent,
      "Of the calls, compilers and resident bytes, for one")
      ->check(CLI::Range(1, 100).description(""));
}

void LimitFlags::AddRequestLimits() {
  group_ = "Limits on one request";
  AdmittedEngine::Options& engine = options_.engine;
  Follow(AddSize("--max-input-bytes", options_.max_input_bytes, "Of inputs that it carries"),
         options_.max_input_bytes, {15});
  Follow(AddSize("--max-output-bytes", engine.max_output_bytes, "Of outputs that the server allocates"),
         engine.max_output_bytes, {15});
  Follow(AddSize("--max-temporary-bytes", engine.max_temporary_bytes, "Of values between inputs and outputs"),
         engine.max_temporary_bytes, {15});
  // So that the bytes of the outputs, which count as work, add up within an integer.
  Add("--max-work", engine.max_work, "Elements computed, over all its operations")
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 56).description(""));
  AddSeconds("--max-request-seconds", options_.calls.max_request_seconds, "With its waits and transfers");
}

void LimitFlags::AddProgramLimits() {
  group_ = "Limits on one program";
  ProgramLimits& limits = options_.engine.program_limits;
  Follow(AddSize("--max-program-bytes", limits.max_bytes, "Of its text, graph or model"), limits.max_bytes,
         {1, limits.max_bytes});
  Follow(AddCount("--max-nodes", limits.max_nodes, "Nodes, with loops unrolled"), limits.max_nodes,
         {5, limits.max_nodes, kBytesForEachNode});
  Follow(AddCount("--max-steps", limits.max_steps, "Expressions evaluated in unrolling it"), limits.max_steps,
         {5, limits.max_steps, kBytesForEachStep});
  Follow(AddSize("--max-folded-bytes", limits.max_folded_bytes, "Of values computed before it runs"),
         limits.max_folded_bytes, {5, limits.max_folded_bytes});
}

void LimitFlags::AddCompilerLimits() {
  group_ = "Limits on the compiler";
  worker::Limits& limits = options_.engine.native.workers;
  AddCount("--max-compilers", limits.max_workers, "Worker processes, and large programs planned at once")
      ->default_str(std::to_string(std::min(cpus_, kMostDefaultCompilers)));
  AddSeconds("--max-compile-seconds", limits.max_seconds, "For one kernel");
  CLI::Option* bytes = AddSize("--max-compile-bytes", limits.max_bytes, "For one worker");
  Follow(bytes, limits.max_bytes, {5, limits.max_bytes});
  defaults_.emplace_back([bytes, &limits] {
    if (bytes->empty()) limits.max_bytes = std::max(limits.max_bytes, kLeastCompileBytes);
  });
}

void LimitFlags::AddStorageLimits() {
  group_ = "Limits on what is kept";
  AdmittedEngine::Options& engine = options_.engine;
  inference::RepositoryOptions& models = options_.models;
  Follow(AddSize("--max-resident-bytes", options_.residents.max_bytes, "Of all resident tensors"),
         options_.residents.max_bytes, {20});
  AddSeconds("--max-resident-seconds", options_.residents.max_lifetime_seconds,
             "The longest lifetime of one");
  // A page is charged to whoever first touches it, which matters only if the server has a cap of its own.
  CLI::Option* shared = AddSize("--max-shared-bytes", options_.max_shared_bytes,
                                "Of all clients' shared memory; 0 turns it off");
  Follow(shared, options_.max_shared_bytes, {.percent = 25, .without_cap = options_.max_shared_bytes});
  defaults_.emplace_back([this, shared] { options_.counts_shared_bytes = shared->empty() && has_cap(); });
  Follow(AddSize("--max-held-program-bytes", engine.max_held_program_bytes,
                 "Of all parsed programs, models and plans"),
         engine.max_held_program_bytes, {8});
  AddCount("--max-uploaded-files", models.max_uploaded_files, "Of all uploaded models; 0 turns uploads off",
           0);
  Follow(AddSize("--max-uploaded-bytes", models.max_uploaded_bytes, "Of all uploaded models"),
         models.max_uploaded_bytes, {2, models.max_uploaded_bytes});
  AddCount("--max-programs", engine.max_programs, "Programs remembered by id");
  AddCount("--max-kernels", engine.native.max_cached_kernels, "Kernels kept loaded");
  AddSize("--max-cache-bytes", engine.native.max_disk_bytes, "Of the files in --cache-dir");
  Follow(AddSize("--max-idle-bytes", engine.max_idle_buffer_bytes, "Of buffers kept for reuse"),
         engine.max_idle_buffer_bytes, {5});
}

void LimitFlags::FillInDefaults() {
  for (const auto& fill_in : defaults_) fill_in();
  AdmittedEngine::Options& engine = options_.engine;
  engine.native.max_cached_bytes = AmountOf({2, engine.native.max_cached_bytes});
  // The rest is for messages that are being received, idle buffers, loaded kernels and uploads.
  engine.admission.max_total_bytes = AmountOf({80});
  // The defaults for nodes, steps and folded values together.
  engine.admission.bytes_for_each_planner = AmountOf({15, int64_t{768} << 20});
  if (engine.native.threads == 0) engine.native.threads = cpus_;
  // More than half could shut out the very request that needs the compile.
  const int64_t compile_bytes =
      std::min(engine.native.workers.max_bytes, engine.admission.max_total_bytes / 2);
  engine.admission.bytes_for_each_compile = compile_bytes;
  int& compilers = engine.native.workers.max_workers;
  if (compilers == 0) {
    const int64_t affordable = std::max<int64_t>(AmountOf({25}) / std::max<int64_t>(compile_bytes, 1), 1);
    compilers =
        static_cast<int>(std::min<int64_t>({engine.native.threads, kMostDefaultCompilers, affordable}));
  }
  engine.admission.max_planners = compilers;
  engine.admission.callers.calls = options_.calls.max_calls;
  engine.admission.callers.compilers = compilers;
  engine.admission.callers.resident_bytes = options_.residents.max_bytes;
}

}  // namespace bitlathe::server
