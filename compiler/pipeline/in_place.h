// Updating windows of an input where it lies, at the cost of the windows alone.
#pragma once

#include <span>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// An output whose destination is exactly an input's memory.
struct Alias {
  int output;
  int input;
};

// One copy from a result of the graph into a program's output.
struct WindowWrite {
  int output;
  int value;  // The result to copy.
  View window;
  // If not empty, the results that hold the window's start on each axis, before clamping.
  std::vector<int> starts;
};

struct InPlaceGraph {
  Graph graph;
  // For each of the program's outputs, the result of `graph` that is the whole of it, or kWindowed.
  std::vector<int> results;
  std::vector<WindowWrite> writes;  // In the order to make them.

  static constexpr int kWindowed = -1;
};

// Where an aliased output is its input under a chain of updates, makes the graph compute the updates'
// values in place of the output. Every read then comes before any write, as with a copy.
InPlaceGraph SplitWindowWrites(Graph graph, std::span<const Alias> aliases);

void Apply(const WindowWrite& write, std::span<const Tensor> results, const Tensor& output);

}  // namespace bitlathe
