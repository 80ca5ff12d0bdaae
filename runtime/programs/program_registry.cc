#include "runtime/programs/program_registry.h"

#include <utility>

#include "compiler/base/stopwatch.h"
#include "runtime/guarded.h"
#include "runtime/threads/fork.h"

namespace bitlathe {

StatusOr<std::shared_ptr<const RegisteredProgram>> ProgramRegistry::Register(std::string id, Parser parse,
                                                                             CallReport& report) {
  return Guarded([&]() -> StatusOr<std::shared_ptr<const RegisteredProgram>> {
    if (auto known = programs_.Find(id)) {
      report.program_cache_hit = true;
      return known;
    }
    const UnforkableSection section;
    const Stopwatch stopwatch;
    BITLATHE_ASSIGN(const std::shared_ptr<const Program> program, parse());
    BITLATHE_ASSIGN(const Hooks::Hold memory, hooks_.on_keeping(program->memory_bytes()));
    auto registered = std::make_shared<const RegisteredProgram>(
        RegisteredProgram{id, program->input_names(), program, memory});
    programs_.Insert(std::move(id), registered, program->memory_bytes());
    report.parse_seconds = stopwatch.Elapsed();
    return registered;
  });
}

StatusOr<std::shared_ptr<const RegisteredProgram>> ProgramRegistry::Find(std::string_view id,
                                                                         CallReport& report) {
  auto known = programs_.Find(id);
  if (known == nullptr) return absl::NotFoundError("no program has this id here: send the program itself");
  report.program_cache_hit = true;
  return known;
}

}  // namespace bitlathe
