#include "runtime/program_registry.h"

#include <utility>

#include "bitlathe/v1/engine.pb.h"
#include "compiler/base/sha256.h"
#include "compiler/frontend/onnx/onnx_program.h"
#include "runtime/guarded.h"
#include "runtime/stopwatch.h"

namespace bitlathe {
namespace {

StatusOr<std::shared_ptr<const Program>> Parse(const v1::Program& message) {
  if (message.has_graph()) return ReadGraphMessage(message.graph());
  if (message.has_onnx()) return ReadOnnxModel(message.onnx());
  if (!message.has_text()) return InvalidArgument("the program is empty: set its `graph`, `text` or `onnx`");
  const v1::ProgramText& text = message.text();
  const std::string file_name = text.file_name().empty() ? "<program>" : text.file_name();
  return ParseProgramText(text.source(), file_name, text.entry_point());
}

}  // namespace

StatusOr<std::shared_ptr<const RegisteredProgram>> ProgramRegistry::Register(const v1::Program& message,
                                                                             v1::Report* report) {
  return Guarded([&]() -> StatusOr<std::shared_ptr<const RegisteredProgram>> {
    const Stopwatch stopwatch;
    const std::string content = message.SerializeAsString();
    std::string id = Sha256(content);
    if (auto known = programs_.Find(id)) {
      report->set_program_cache_hit(true);
      return known;
    }
    BITLATHE_ASSIGN(std::shared_ptr<const Program> program, Parse(message));
    auto registered =
        std::make_shared<const RegisteredProgram>(RegisteredProgram{id, program->input_names(), program});
    programs_.Insert(std::move(id), registered, std::ssize(content));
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
