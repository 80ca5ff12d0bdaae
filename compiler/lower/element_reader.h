// Fusion: asks a node for its element at a row-major position, and gets a scalar expression.
//
// Positions flow from users to operands, so slices pass through everything, reshapes cost nothing,
// and only the elements that are needed are ever computed. For x: uint8[100]:
//
//   before   element i of (x[::-1] >> 4)[10::2]
//   after    x[89 - 2*i] >> 4
#pragma once

#include <optional>
#include <vector>

#include "compiler/analysis/value_facts.h"
#include "compiler/lower/domain.h"
#include "compiler/lower/expr_pool.h"
#include "compiler/lower/nest.h"
#include "compiler/lower/storage.h"

namespace bitlathe {

// What all regions of one graph share.
struct FusionContext {
  FusionContext(const Graph& graph, std::span<const Dims> input_strides, Plan* plan);

  // Throws TooIntricate once the graph's budget is spent. A step is one node visited for one element.
  void Spend(int64_t steps);

  const ValueFacts& FactsOf(NodeId node);
  int64_t PeriodOf(NodeId node) const { return periods_[node]; }  // See index_periods.h.
  // Where each piece of a concat starts along its axis, and where the last one ends.
  const std::vector<int64_t>& PieceStarts(NodeId concat);
  int CheckOf(NodeId require);

  const Graph& graph;
  Plan& plan;
  Storage storage;
  ExprPool exprs;

 private:
  int64_t steps_ = 0;
  std::vector<ValueFacts> facts_;
  std::vector<int64_t> periods_;
  absl::flat_hash_map<NodeId, std::vector<int64_t>> piece_starts_;
  absl::flat_hash_map<NodeId, int> checks_;
};

// Reads within one box of loops. A call that returns nothing needs the box refined: see
// Domain::needed and obstacle().
class ElementReader {
 public:
  // `root` is computed even if it is a stored node.
  ElementReader(FusionContext* context, Domain* domain, std::optional<NodeId> root)
      : context_(*context), graph_(context->graph), exprs_(context->exprs), domain_(*domain), root_(root) {}

  std::optional<ExprId> Read(NodeId id, const Affine& position);

  // The offset of a window of `lengths` in `layout`, at run-time starts that are clamped to fit.
  std::optional<Affine> WindowOffset(std::span<const NodeId> starts, const Layout& layout,
                                     const Shape& lengths);

  // The node that asked the unanswered question. Storing it would remove the question.
  NodeId obstacle() const { return obstacle_; }

  // A kRequire that was read, but whose value the nest turned out not to need, as with a table that is
  // one element broadcast. Storing it would keep its test.
  std::optional<NodeId> LostCheck(const Nest& nest) const;

 private:
  struct Element {
    NodeId node;
    Affine position;
  };

  std::optional<Element> Forward(const Element& element);
  std::optional<Element> ForwardConcat(const Element& element);
  std::optional<Element> ForwardUpdate(const Element& element);

  std::optional<ExprId> Load(const Storage::Home& home, const Element& element);
  std::optional<ExprId> Compute(const Element& element);
  std::optional<ExprId> ComputeElementwise(const Element& element);
  std::optional<ExprId> ComputeJoin(const Element& element, int count);
  std::optional<ExprId> ComputePart(const Element& element, int count);
  std::optional<ExprId> ComputeDynamicSlice(const Element& element);
  std::optional<ExprId> ComputeGather(const Element& element);
  std::optional<ExprId> ComputeRequire(const Element& element);
  std::optional<ExprId> ComputeReduce(const Element& element);

  // Whether ReadAffine applies.
  bool IsAffine(NodeId id, const Affine& position) const;
  std::optional<Affine> ReadAffine(NodeId id, const Affine& position);

  // An index term for `value`, the element of `node`, clamped to [0, max].
  Affine ClampedIndex(NodeId node, ExprId value, int64_t max);
  // The same row-major position, with a run-time term for each axis of `shape`.
  Affine SplitIndex(const Affine& index, const Shape& shape);
  std::nullopt_t Blocked(NodeId node);

  FusionContext& context_;
  const Graph& graph_;
  ExprPool& exprs_;
  Domain& domain_;
  std::optional<NodeId> root_;
  absl::flat_hash_map<std::pair<NodeId, Affine>, ExprId> known_;
  std::vector<std::pair<NodeId, ExprId>> checks_;
  NodeId obstacle_ = 0;
};

}  // namespace bitlathe
