// Between the protocol's messages and the Engine's own types.
#pragma once

#include <memory>

#include "bitlathe/v1/engine.pb.h"
#include "runtime/engine.h"

namespace bitlathe {

// Its id is a SHA-256 of the message. Clients share a registry, so none must be able to forge a collision.
StatusOr<std::shared_ptr<const RegisteredProgram>> RegisterMessage(ProgramRegistry& programs,
                                                                   const v1::Program& message,
                                                                   const ProgramLimits& limits,
                                                                   CallReport& report);

// ENGINE_KIND_UNSPECIFIED gives `by_default`.
StatusOr<Strategy> FromMessage(v1::EngineKind kind, Strategy by_default = Strategy::kQuickest);
StatusOr<Stage> FromMessage(v1::Stage stage);

v1::Report ToMessage(const CallReport& report);
v1::Stats ToMessage(const EngineStats& stats);

}  // namespace bitlathe
