// Vectorises one block of a kernel: `step` iterations of its vector loop.
#pragma once

#include "compiler/vectorize/scalar_body.h"
#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

enum class LaneOrder : uint8_t {
  kOutput,  // Lanes follow the output, so one vector holds several arms of a stack.
  kPlanes,  // Each arm has vectors of its own, which are interleaved at the end.
};

VectorProgram VectorizeBlock(const Kernel& kernel, ScalarBody& body, const VectorTarget& target, int step,
                             LaneOrder order);

}  // namespace bitlathe
