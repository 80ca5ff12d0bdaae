// Runs a graph a slab at a time, so that its memory does not grow with its inputs and outputs.
//
// A slab is a region of a value, and a crop of the graph computes it, halo and all. A node of which one
// element depends on more than a slab, such as a long sum, is worked out first in a pass of its own, which
// carries its totals from slab to slab in the same order. The bits are those of an ordinary run.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <vector>

#include "compiler/pipeline/crop.h"
#include "runtime/engine.h"

namespace bitlathe {

struct SlabOptions {
  int64_t slab_bytes = int64_t{8} << 20;
  Strategy strategy = Strategy::kQuickest;
  bool simplifies = true;

  // Memory for a whole value that is larger than a slab, such as a mapped file.
  std::function<StatusOr<Tensor>(const TensorType&)> allocate = [](const TensorType& type) {
    return Tensor::Allocate(type);
  };
  // These two are given part of an input or of such a value.
  std::function<void(const Tensor&)> before_reading = [](const Tensor&) {};
  std::function<void(const Tensor&)> after_using = [](const Tensor&) {};
  // After each slab, with the part of its pass that is done.
  std::function<void(double)> on_progress = [](double) {};
};

class SlabRunner {
 public:
  // An input may lack its first rows, if nothing that is asked for needs them.
  struct Input {
    Tensor value;
    int64_t first_row = 0;
  };

  SlabRunner(Engine& engine, const Graph& graph, std::vector<Input> inputs, SlabOptions options,
             CallReport& report);

  // Whether RunPasses has anything to do.
  static bool NeedsPasses(const Graph& graph, int64_t slab_bytes);

  // Works out the long nodes, and makes the graph's checks. It comes before the next two.
  Status RunPasses();

  // Gives `sink` the row-major elements of some rows of a node, or of all, in order.
  Status Stream(NodeId node, const std::optional<Range>& rows, absl::FunctionRef<Status(const Tensor&)> sink);

  StatusOr<Tensor> Compute(NodeId node);

 private:
  // A crop with the tensors for its inputs. A pass adds what it carries, and the outputs.
  struct Slab {
    Graph graph;
    NodeIds values;
    Tensors inputs;

    NodeId Carry(const Tensor& value);
  };

  using Visit = absl::FunctionRef<Status(const Region&)>;

  // The nodes have one shape. The slabs follow one another in row-major order.
  Status ForEachSlab(const NodeIds& nodes, const std::optional<Region>& whole, Visit visit);
  int64_t ElementsOfSlab(const NodeIds& nodes, const Region& whole) const;
  Slab Cut(const NodeIds& nodes, const Region& region) const;
  StatusOr<Tensors> Run(Slab slab, const NodeIds& outputs);
  // Runs the slab, and stores its one output.
  Status RunInto(Slab slab, NodeId output, const Tensor& place);
  StatusOr<Tensor> Allocate(const TensorType& type) const;

  // Each is in passes.cc.
  StatusOr<Tensor> Reduce(const Node& node);
  StatusOr<Tensor> Scan(const Node& node);
  StatusOr<Tensor> Scatter(const Node& node);
  StatusOr<Tensor> Positions(const Node& node);
  StatusOr<Tensor> TopK(const Node& node);

  Engine& engine_;
  const Graph& graph_;
  const SlabOptions options_;
  CallReport& report_;
  Supplied supplied_;
  std::vector<Input> values_;  // For each node that is supplied.

  // Most slabs have the graph of one that came just before.
  struct Recent {
    Graph graph;
    std::vector<Dims> strides;
    std::shared_ptr<PreparedProgram> program;
  };
  std::vector<Recent> recent_;
};

}  // namespace bitlathe
