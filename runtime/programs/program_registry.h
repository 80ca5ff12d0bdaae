// Parsed programs, under ids that their callers choose.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/program.h"
#include "runtime/hooks.h"
#include "runtime/programs/lru_cache.h"

namespace bitlathe {

struct RegisteredProgram {
  std::string id;
  std::vector<std::string> input_names;
  std::shared_ptr<const Program> program;
  Hooks::Hold memory;
};

// Thread-safe.
class ProgramRegistry {
 public:
  using Parser = absl::FunctionRef<StatusOr<std::shared_ptr<const Program>>()>;

  // It evicts past `max_bytes` of parsed programs.
  ProgramRegistry(int64_t max_programs, int64_t max_bytes, const Hooks* hooks)
      : hooks_(*hooks), programs_(max_programs, max_bytes) {}

  // Calls `parse` unless the id is known. Plans are kept under the id too, so it must never come to name
  // another program: a hash of the content suits.
  StatusOr<std::shared_ptr<const RegisteredProgram>> Register(std::string id, Parser parse,
                                                              CallReport& report);

  // NOT_FOUND if it was never registered, or has been evicted.
  StatusOr<std::shared_ptr<const RegisteredProgram>> Find(std::string_view id, CallReport& report);

  int64_t size() const { return programs_.size(); }

 private:
  const Hooks& hooks_;
  LruCache<const RegisteredProgram> programs_;
};

}  // namespace bitlathe
