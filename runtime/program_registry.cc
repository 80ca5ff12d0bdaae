#include "runtime/program_registry.h"

#include <utility>

#include "bitlathe/v1/engine.pb.h"
#include "compiler/base/sha256.h"
#include "compiler/frontend/onnx/onnx_program.h"
#include "proto/convert.h"
#include "runtime/guarded.h"
#include "runtime/stopwatch.h"

namespace bitlathe {
namespace {

StatusOr<std::shared_ptr<const Program>> Parse(const v1::Program& message, const ProgramLimits& limits) {
  BITLATHE_TRY(CheckFieldsAreKnown(message));
  BITLATHE_TRY(CheckFieldsAreKnown(message.text()));
  if (message.has_graph()) return ReadGraphMessage(message.graph(), limits);
  if (message.has_onnx()) return ReadOnnxModel(message.onnx(), limits);
  if (!message.has_text()) return InvalidArgument("the program is empty: set its `graph`, `text` or `onnx`");
  const v1::ProgramText& text = message.text();
  const std::string file_name = text.file_name().empty() ? "<program>" : text.file_name();
  return ParseProgramText(text.source(), file_name, text.entry_point(), limits);
}

}  // namespace

StatusOr<std::shared_ptr<const RegisteredProgram>> ProgramRegistry::Register(const v1::Program& message,
                                                                             v1::Report* report) {
  return Guarded([&]() -> StatusOr<std::shared_ptr<const RegisteredProgram>> {
    const Stopwatch stopwatch;
    // Hashing takes a copy. The readers word the refusal of a program that is too large for that.
    if (message.ByteSizeLong() > limits_.max_bytes) BITLATHE_TRY(Parse(message, limits_).status());
    std::string id = Sha256(message.SerializeAsString());
    if (auto known = programs_.Find(id)) {
      report->set_program_cache_hit(true);
      return known;
    }
    BITLATHE_ASSIGN(std::shared_ptr<const Program> program, Parse(message, limits_));
    BITLATHE_ASSIGN(const Gate::Pass pass, memory_.Take(program->memory_bytes()));
    auto registered = std::make_shared<const RegisteredProgram>(
        RegisteredProgram{id, program->input_names(), program, pass});
    programs_.Insert(std::move(id), registered, program->memory_bytes());
    report->set_parse_seconds(stopwatch.Elapsed());
    return registered;
  });
}

StatusOr<std::shared_ptr<const RegisteredProgram>> ProgramRegistry::Find(std::string_view id,
                                                                         v1::Report* report) {
  auto known = programs_.Find(id);
  if (known == nullptr) return absl::NotFoundError("no program has this id here: send the program itself");
  report->set_program_cache_hit(true);
  return known;
}

}  // namespace bitlathe
