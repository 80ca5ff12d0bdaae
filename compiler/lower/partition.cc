#include "compiler/lower/partition.h"

#include <algorithm>

#include "compiler/lower/materialize.h"

namespace bitlathe {
namespace {

// How many refinements one node may ask for, beyond two for each of its operands.
constexpr int kRefinementsForEachNode = 300;
// A reduction cannot be cut into separate nests, but a short reduced loop can be written out.
constexpr int kMaxReducedTerms = 128;
// What a nest costs to arrange and extract, in the steps of FusionContext::Spend.
constexpr int kStepsForEachNest = 8;

// Every element of `source`, written or accumulated into a buffer.
struct Transfer {
  NodeId source;
  bool computes_source = false;  // Even if it is a stored node: this is what stores it.
  int buffer;
  Layout destination;  // In bytes, with the source's shape. A reduced axis has stride 0.
  Dims reduced_axes;
  std::optional<Accumulation> accumulation;
  const Node* dynamic_update = nullptr;  // Its starts move the destination.
};

// A box of the source, as functions of its loops.
struct Region {
  Loops loops;
  Affine address;
  absl::InlinedVector<Affine, 1> positions;  // Several, once reduced loops are written out.

  // Replaces one loop by `replacement`, whose first iteration is `first` of the old loop.
  Region With(int loop, const Loops& replacement, int64_t first) const {
    Region region{.loops = Loops(loops.begin(), loops.begin() + loop)};
    auto values = SameLoops(loop);
    Affine value = 0;
    for (const Loop& added : replacement) {
      if (added.extent == 1) continue;
      value = value * added.extent + Affine::Of(static_cast<Variable>(region.loops.size()));
      region.loops.push_back(added);
    }
    values.push_back(value + first);
    for (size_t later = loop + 1; later < loops.size(); ++later) {
      values.push_back(Affine::Of(static_cast<Variable>(region.loops.size())));
      region.loops.push_back(loops[later]);
    }
    region.address = address.Substitute(values);
    for (const Affine& position : positions) region.positions.push_back(position.Substitute(values));
    return region;
  }
};

class Partitioner {
 public:
  Partitioner(FusionContext* context, Transfer transfer)
      : context_(*context), transfer_(std::move(transfer)) {}

  Phase Run() {
    if (ElementCount(transfer_.destination.shape) == 0) return {};
    while (true) {
      const std::optional<NodeId> obstacle = Attempt();
      if (!obstacle) return std::move(nests_);
      // A root is read at its own indices, so it is never what is in the way.
      BITLATHE_CHECK(
          context_.storage.Store(*obstacle, "its index arithmetic does not fit the loops that read it"));
    }
  }

 private:
  // Returns the node to store, if the partition cannot be finished.
  std::optional<NodeId> Attempt() {
    nests_.clear();
    pending_ = {WholeSource()};
    absl::flat_hash_map<NodeId, size_t> refinements;
    while (!pending_.empty()) {
      const Region region = std::move(pending_.back());
      pending_.pop_back();
      Domain domain(region.loops);
      ElementReader reader(&context_, &domain,
                           transfer_.computes_source ? std::optional(transfer_.source) : std::nullopt);
      if (AddNest(region, &reader)) {
        if (const std::optional<NodeId> check = reader.LostCheck(nests_.back())) return check;
        continue;
      }
      const NodeId obstacle = reader.obstacle();
      const size_t budget = kRefinementsForEachNode + 2 * context_.graph[obstacle].operands.size();
      const bool is_root = transfer_.computes_source && obstacle == transfer_.source;
      const bool asks_too_often = ++refinements[obstacle] > budget;
      if (asks_too_often && !is_root) return obstacle;
      if (!Refine(region, domain.needed())) return obstacle;
    }
    return std::nullopt;
  }

  Region WholeSource() const {
    const Layout& destination = transfer_.destination;
    const Dims source_strides = RowMajorStrides(destination.shape);
    Region region{.address = destination.offset, .positions = {0}};
    for (int axis = 0; axis < destination.shape.size(); ++axis) {
      if (destination.shape[axis] == 1) continue;
      const auto loop = static_cast<Variable>(region.loops.size());
      region.loops.push_back(
          {destination.shape[axis], std::ranges::binary_search(transfer_.reduced_axes, axis)});
      region.address += Affine::Of(loop, destination.strides[axis]);
      region.positions[0] += Affine::Of(loop, source_strides[axis]);
    }
    return region;
  }

  bool AddNest(const Region& region, ElementReader* reader) {
    Affine address = region.address;
    if (const Node* update = transfer_.dynamic_update) {
      const std::optional<Affine> offset =
          reader->WindowOffset(std::span(update->operands).subspan(2),
                               {update->shape(), transfer_.destination.strides}, transfer_.destination.shape);
      if (!offset) return false;
      address += *offset;
    }
    const ExprId place = context_.exprs.Load(transfer_.buffer, dtype(), address);
    Nest nest{.loops = region.loops};
    for (const Affine& position : region.positions) {
      const std::optional<ExprId> value = reader->Read(transfer_.source, position);
      if (!value) return false;
      nest.stores.push_back({place, *value, transfer_.accumulation});
    }
    if (transfer_.accumulation && std::ranges::none_of(nest.loops, &Loop::reduced))
      nest.loops.push_back({1, true});
    context_.Spend(kStepsForEachNest);
    nests_.push_back(std::move(nest));
    return true;
  }

  bool Refine(const Region& region, const Refinement& refinement) {
    const auto [kind, loop, amount] = refinement;
    if (kind == Refinement::Kind::kImpossible) return false;
    const auto [extent, reduced] = region.loops[loop];
    if (kind == Refinement::Kind::kSplit) {
      pending_.push_back(region.With(loop, {{extent / amount, reduced}, {amount, reduced}}, 0));
    } else if (!reduced) {
      pending_.push_back(region.With(loop, {{extent - amount}}, amount));
      pending_.push_back(region.With(loop, {{amount}}, 0));
    } else {
      if (transfer_.accumulation.value().IsOrdered(dtype())) return false;
      if (extent > kMaxReducedTerms / std::ssize(region.positions)) return false;
      Region unrolled = region.With(loop, {}, 0);
      for (int64_t i = 1; i < extent; ++i) {
        std::ranges::copy(region.With(loop, {}, i).positions, std::back_inserter(unrolled.positions));
      }
      pending_.push_back(std::move(unrolled));
    }
    return true;
  }

  DType dtype() const { return context_.graph[transfer_.source].dtype(); }

  FusionContext& context_;
  Transfer transfer_;
  std::vector<Region> pending_;
  Phase nests_;
};

// The base of a chain of updates and then each update, unless the chain is short enough to fuse.
std::vector<Transfer> UpdatesOneByOne(const FusionContext& context, const Transfer& whole) {
  std::vector<Transfer> transfers;
  NodeId base = whole.source;
  do {
    const Node& update = context.graph[base];
    transfers.push_back({.source = update.operands[1],
                         .buffer = whole.buffer,
                         .destination = whole.destination.Viewed(update.as<View>())});
    base = update.operands[0];
  } while (context.graph[base].op == Op::kUpdate && !context.storage.IsStored(base));
  if (transfers.size() <= kMaxFusedUpdates) return {whole};
  transfers.push_back({.source = base, .buffer = whole.buffer, .destination = whole.destination});
  std::ranges::reverse(transfers);
  return transfers;
}

std::vector<Transfer> TransfersFor(const FusionContext& context, const Storage::Root& root) {
  const Graph& graph = context.graph;
  const Node& node = graph[root.node];
  Transfer whole{.source = root.node,
                 .computes_source = !root.is_copy,
                 .buffer = root.buffer,
                 .destination = Layout::RowMajor(node.shape(), ByteSize(node.dtype()))};
  if (root.is_copy || node.operands.empty()) return {whole};
  if (node.op == Op::kUpdate) return UpdatesOneByOne(context, whole);

  Transfer operand = whole;
  operand.source = node.operands[0];
  operand.computes_source = false;
  if (node.op == Op::kDynamicUpdate) {
    Transfer window = operand;
    window.source = node.operands[1];
    window.destination.shape = graph[window.source].shape();
    window.dynamic_update = &node;
    return {operand, window};
  }
  if (node.op == Op::kScan) {
    operand.reduced_axes = {node.as<ScanAttrs>().axis};
    operand.accumulation = {node.as<ScanAttrs>().combine, true};
    return {operand};
  }
  if (node.op == Op::kReduce && !IsShortReduction(graph, node)) {
    operand.reduced_axes = node.as<ReduceAttrs>().axes;
    operand.accumulation = {node.as<ReduceAttrs>().combine, false};
    operand.destination.shape = graph[operand.source].shape();
    Dims& strides = operand.destination.strides;
    for (int64_t axis : operand.reduced_axes) strides.insert(strides.begin() + axis, 0);
    return {operand};
  }
  return {whole};
}

}  // namespace

std::vector<Phase> Partition(FusionContext* context, const Storage::Root& root) {
  std::vector<Phase> phases;
  for (Transfer& transfer : TransfersFor(*context, root)) {
    phases.push_back(Partitioner(context, std::move(transfer)).Run());
  }
  return phases;
}

}  // namespace bitlathe
