// Seeded random graphs over every operation of the core IR.
#pragma once

#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

struct RandomGraph {
  Graph graph;
  std::vector<Tensor> inputs;  // Strided, unaligned, and with bools above 1.
  std::vector<Tensor> values;  // Of each node, by definition. Every kRequire passes.
};

RandomGraph MakeRandomGraph(uint64_t seed);

// `quick` times the environment's BITLATHE_TEST_SCALE, which is 1 if unset.
int CaseCount(int quick);

// Values at which operations change their behaviour.
std::vector<Bits> EdgeValues(DType type);

}  // namespace bitlathe
