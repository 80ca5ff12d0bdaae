// A program's graph as a function of its open extents.
//
// The front end works on plain integers, so the function is fitted to samples. That alone would prove
// nothing. But every size that the front end computes is a sum, product, extreme, quotient or remainder
// of earlier ones, and the NumberLog shows that the program itself did nothing else with an extent. Each
// such step is monotonic, convex or concave in each variable, so if it equals a polynomial on the samples
// and at the corners of a box, it equals it throughout. A slice is several such steps, and logs each.
// `HoldsAt` tests a corner.
#pragma once

#include <vector>

#include "compiler/export/polynomial.h"
#include "compiler/frontend/number_log.h"
#include "compiler/ir/graph.h"

namespace bitlathe {

// One specialisation.
struct Sample {
  Graph graph;
  std::vector<NumberUse> uses;
};

class OpenGraph {
 public:
  // One sample for each of the points.
  static StatusOr<OpenGraph> Fit(const SamplePoints& points, std::vector<Sample> samples);

  const Graph& graph(size_t sample = 0) const { return samples_[sample].graph; }
  const std::vector<Polynomial>& shape(NodeId node) const { return nodes_[node].shape; }
  // Of a node that has a View.
  const std::vector<Polynomial>& starts(NodeId node) const { return nodes_[node].starts; }

  // Whether a specialisation at `point` is what the fit predicts.
  bool HoldsAt(const Point& point, const Sample& sample) const;

  // Polynomials that are not negative wherever no open axis is empty and each view lies within its source.
  std::vector<Polynomial> Bounds() const;

 private:
  struct NodeSizes {
    std::vector<Polynomial> shape;
    std::vector<Polynomial> starts;
    std::vector<Polynomial> counts;
  };

  std::vector<Sample> samples_;
  std::vector<NodeSizes> nodes_;
  std::vector<std::vector<Polynomial>> uses_;
};

}  // namespace bitlathe
