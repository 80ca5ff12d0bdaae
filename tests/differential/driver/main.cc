// Runs test cases from a pipe, with guard pages round every buffer. driver.py is the other end.
//
//   case   = blob(program text) COUNT input... COUNT run...
//   input  = NAME DTYPE RANK extent... stride... OFFSET blob(from the lowest element to the highest)
//   run    = (interpreter | host | an LLVM CPU name) OPTIMIZE(0 | 1) (front | back)
//   blob   = SIZE newline bytes
//
// Each run is answered at once, so that a crash can be laid at its door:
//
//   answer = "ok" COUNT newline (NAME DTYPE extent... blob)... | ("refused" | "failed") blob(message)
#include <sys/time.h>

#include <cstring>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/base/buffer_pool.h"
#include "compiler/eval/interpreter.h"
#include "compiler/frontend/program.h"
#include "compiler/lower/lower.h"
#include "compiler/simplify/simplify.h"
#include "runtime/native/native_backend.h"
#include "tests/differential/driver/guarded_memory.h"

namespace bitlathe {
namespace {

template <typename T>
T Read() {
  T value{};
  std::cin >> value;
  return value;
}

std::string ReadBlob() {
  std::string blob(Read<size_t>(), '\0');
  std::cin.ignore().read(blob.data(), static_cast<std::streamsize>(blob.size()));
  return blob;
}

Dims ReadDims(size_t rank) {
  Dims dims(rank);
  for (int64_t& value : dims) std::cin >> value;
  return dims;
}

void WriteBlob(std::string_view blob) { std::cout << ' ' << blob.size() << '\n' << blob; }

struct Input {
  std::string name;
  TensorType type;
  Dims strides;
  int64_t offset = 0;
  std::string bytes;

  Tensor Place(Guard guard) const {
    const auto memory = std::make_shared<GuardedMemory>(bytes.size(), guard);
    std::memcpy(memory->data(), bytes.data(), bytes.size());
    memory->MakeReadOnly();
    return {type, strides, memory->data() + offset, memory};
  }
};

Input ReadInput() {
  auto name = Read<std::string>();
  const std::optional<DType> dtype = DTypeFromName(Read<std::string>());
  if (!dtype) BITLATHE_UNREACHABLE();
  const auto rank = Read<size_t>();
  return {std::move(name), {*dtype, ReadDims(rank)}, ReadDims(rank), Read<int64_t>(), ReadBlob()};
}

struct Run {
  std::string engine;
  bool optimize = false;
  Guard guard = Guard::kFront;
};

Run ReadRun() {
  return {Read<std::string>(), Read<bool>(), Read<std::string>() == "front" ? Guard::kFront : Guard::kBack};
}

// One for each CPU, kept between cases as a server's is.
class Backends {
 public:
  Status Run(const std::string& cpu, const Graph& graph, std::span<const Tensor> inputs,
             std::span<const Tensor> outputs) {
    std::unique_ptr<NativeBackend>& backend = backends_[cpu];
    if (!backend) {
      BITLATHE_ASSIGN(backend, NativeBackend::Create({.cpu = cpu == "host" ? "" : cpu}, &pool_));
    }
    std::vector<Dims> strides;
    for (const Tensor& input : inputs) strides.push_back(input.strides());
    LoadReport report;
    BITLATHE_ASSIGN(const auto executable,
                    backend->Load(std::make_shared<const Plan>(Lower(graph, strides)), &report));
    return backend->Run(*executable, inputs, outputs);
  }

 private:
  BufferPool pool_{0};
  std::map<std::string, std::unique_ptr<NativeBackend>> backends_;
};

class Case {
 public:
  Case() : text_(ReadBlob()), inputs_(Read<size_t>()) {
    for (Input& input : inputs_) input = ReadInput();
  }

  // Writes the outputs only if all went well.
  Status Answer(const Run& run, Backends& backends) {
    std::vector<Tensor> inputs, outputs;
    for (const Input& input : inputs_) inputs.push_back(input.Place(run.guard));
    GuardTemporaries(run.guard);
    const Graph* graph = nullptr;
    for (Dims sizes;; sizes.push_back(static_cast<int64_t>(outputs[0].At(0)))) {
      BITLATHE_ASSIGN(Stage * stage, StageFor(inputs, sizes));
      if (run.optimize && !stage->simplified) stage->simplified = Simplify(stage->written.graph);
      graph = run.optimize ? &stage->simplified.value() : &stage->written.graph;
      outputs.clear();
      for (const Graph::Port& port : graph->outputs()) {
        outputs.push_back(GuardedTensor((*graph)[port.node].type, run.guard));
      }
      BITLATHE_TRY(run.engine == "interpreter" ? Interpret(*graph, inputs, outputs)
                                               : backends.Run(run.engine, *graph, inputs, outputs));
      if (!stage->written.is_measurement) break;
    }
    std::cout << "ok " << outputs.size() << '\n';
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& output = outputs[i];
      std::cout << graph->outputs()[i].name << ' ' << DTypeName(output.dtype());
      for (const int64_t extent : output.shape()) std::cout << ' ' << extent;
      WriteBlob(
          {reinterpret_cast<const char*>(output.data()), static_cast<size_t>(output.type().byte_size())});
    }
    return OkStatus();
  }

 private:
  // A measurement, or the program itself.
  struct Stage {
    Specialization written;
    std::optional<Graph> simplified;
  };

  StatusOr<Stage*> StageFor(const std::vector<Tensor>& inputs, const Dims& sizes) {
    if (!stages_.contains(sizes)) {
      std::vector<Argument> arguments;
      for (size_t i = 0; i < inputs.size(); ++i) arguments.push_back({inputs_[i].name, inputs[i]});
      BITLATHE_ASSIGN(const auto program, ParseProgramText(text_, "case.py", ""));
      BITLATHE_ASSIGN(Specialization specialization, program->Specialize(arguments, &sizes));
      stages_.emplace(sizes, Stage{std::move(specialization)});
    }
    return &stages_.at(sizes);
  }

  std::string text_;
  std::vector<Input> inputs_;
  std::map<Dims, Stage> stages_;  // By the sizes measured so far.
};

// A hang becomes a death by SIGPROF. It counts CPU time, so a busy machine does not trip it.
void LimitCpuSeconds(int seconds) {
  const itimerval limit{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

void Serve() {
  Backends backends;
  while (std::cin.peek() != EOF) {
    Case test_case;
    std::vector<Run> runs(Read<size_t>());
    for (Run& run : runs) run = ReadRun();
    BITLATHE_CHECK(std::cin.get() == '\n');
    for (const Run& run : runs) {
      LimitCpuSeconds(30);
      Status status;
      try {
        status = test_case.Answer(run, backends);
      } catch (const std::exception& error) {
        status = absl::InternalError(error.what());
      }
      if (!status.ok()) {
        std::cout << (absl::IsInvalidArgument(status) ? "refused" : "failed");
        WriteBlob(std::string(status.message()));
      }
      std::cout.flush();
    }
  }
}

}  // namespace
}  // namespace bitlathe

int main() try {
  std::ios::sync_with_stdio(false);
  bitlathe::Serve();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
