// Parsed programs, under the hash of their content.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/program.h"
#include "runtime/lru_cache.h"
#include "runtime/quota.h"

namespace bitlathe {

namespace v1 {
class Program;
class Report;
}  // namespace v1

struct RegisteredProgram {
  // SHA-256 in hexadecimal. Clients share the registry, so none must be able to forge a collision.
  std::string id;
  std::vector<std::string> input_names;
  std::shared_ptr<const Program> program;
  Gate::Pass memory_pass;
};

// Thread-safe.
class ProgramRegistry {
 public:
  // It evicts past `max_bytes` of parsed programs. `memory` also counts those that live on after that.
  ProgramRegistry(int64_t max_programs, int64_t max_bytes, const Quota* memory, const ProgramLimits& limits)
      : limits_(limits), memory_(*memory), programs_(max_programs, max_bytes) {}

  StatusOr<std::shared_ptr<const RegisteredProgram>> Register(const v1::Program& message, v1::Report* report);

  // NOT_FOUND if it was never registered, or has been evicted.
  StatusOr<std::shared_ptr<const RegisteredProgram>> Find(std::string_view id, v1::Report* report);

  const ProgramLimits& limits() const { return limits_; }
  int64_t size() const { return programs_.size(); }

 private:
  const ProgramLimits limits_;
  const Quota& memory_;
  LruCache<const RegisteredProgram> programs_;
};

}  // namespace bitlathe
