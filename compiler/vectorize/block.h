// Vectorises one block of a kernel: `step` iterations of its vector loop. With four lanes:
//
//   before        for i < 4: out[2*i] = f(i); out[2*i + 1] = g(i)
//   output order  out[0:4] = {f(0), g(0), f(1), g(1)}; out[4:8] = {f(2), g(2), f(3), g(3)}
//   planes        out[0:8] = interleave({f(0), f(1), f(2), f(3)}, {g(0), g(1), g(2), g(3)})
#pragma once

#include "compiler/vectorize/scalar_body.h"
#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

enum class LaneOrder : uint8_t {
  kOutput,  // Lanes follow the output, so one vector holds several arms of a stack.
  kPlanes,  // Each arm has vectors of its own, which are interleaved at the end.
  kTerms,   // As kOutput, but a short reduction has vectors along its terms.
};

VectorProgram VectorizeBlock(const Kernel& kernel, ScalarBody& body, const VectorTarget& target, int step,
                             LaneOrder order);

}  // namespace bitlathe
