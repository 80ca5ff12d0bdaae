#include "compiler/export/variant.h"

#include <algorithm>
#include <array>

#include "compiler/export/refusal.h"
#include "compiler/export/repetition.h"
#include "compiler/pipeline/pipeline.h"
#include "compiler/simplify/size_free_order.h"

namespace bitlathe {
namespace {

// Small sizes coincide with each other and with the program's constants, so they are tried one by one.
constexpr int64_t kSizesTriedInTurn = 64;

// An operation that is not listed is refused, since its kernels may need more of a launcher than an
// export's gives: that their parallel loops can be cut anywhere, and that every size is known beforehand.
Status CheckOperations(const Graph& graph) {
  constexpr std::array kExported = {Op::kInput,   Op::kConstant,     Op::kIota,          Op::kView,
                                    Op::kReshape, Op::kReinterpret,  Op::kPackBits,      Op::kConcat,
                                    Op::kUpdate,  Op::kDynamicSlice, Op::kDynamicUpdate, Op::kGather,
                                    Op::kRequire, Op::kReduce,       Op::kScan,          Op::kTopK};
  const std::vector<bool> live = graph.LiveNodes();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph[id].op;
    if (live[id] && !IsElementwise(op) && std::ranges::count(kExported, op) == 0)
      return NotExportable(fmt::format("the operation `{}`", Info(op).name));
  }
  return OkStatus();
}

Pipeline PipelineFor(const Graph& graph, bool simplifies) {
  std::vector<Dims> strides;
  for (const Graph::Port& input : graph.inputs())
    strides.push_back(RowMajorStrides(graph[input.node].shape(), ByteSize(graph[input.node].dtype())));
  return {graph, {.input_strides = std::move(strides), .simplifies = simplifies}};
}

class VariantMaker {
 public:
  VariantMaker(const Sampler& sampler, Progressions sizes) : sampler_(sampler), sizes_(std::move(sizes)) {
    for (int v = 0; v < sizes_.size(); ++v) {
      if (!sizes_[v].IsOpen()) continue;
      open_ |= 1 << v;
      // Beyond the last size, so that what the ranges of values show there holds for all, and different
      // for each variable, so that no two extents are equal by chance.
      top_[v] = sizes_[v].last + sizes_[v].last * (v + 1) / 8 + v + 1;
    }
  }

  StatusOr<Variant> Run() && {
    const SamplePoints points(top_, open_);
    std::vector<Sample> samples;
    for (const Point& point : points.points()) {
      StatusOr<Sample> sample = SampleAt(point);
      if (!sample.ok()) return open_ == 0 ? sample.status() : Irregular("the sizes that the program accepts");
      BITLATHE_TRY(CheckOperations(sample->graph));
      samples.push_back(*std::move(sample));
    }
    BITLATHE_ASSIGN(graph_, OpenGraph::Fit(points, std::move(samples)));
    BITLATHE_ASSIGN(const Repetition repetition, ProveRepetition(graph_, points));
    std::vector<Sample> simplified;
    std::vector<Plan> plans;
    for (size_t i = 0; i < points.points().size(); ++i) {
      const Pipeline pipeline = PipelineFor(graph_.graph(i), repetition.may_simplify);
      simplified.push_back({InSizeFreeOrder(pipeline.optimized().graph)});
      BITLATHE_TRY(CheckOperations(simplified.back().graph));
      plans.push_back(PipelineFor(simplified.back().graph, /*simplifies=*/false).Lower());
    }
    // The simplifier computes only the hull of what several slices read. Where `y[5:7]` and `y[-6:-4]` change
    // places, one of them leaves that hull.
    BITLATHE_ASSIGN(const OpenGraph lowered, OpenGraph::Fit(points, std::move(simplified)));

    Variant variant;
    BITLATHE_ASSIGN(variant.plan, OpenPlan::Fit(points, plans));
    for (const auto& guards : {repetition.guards, lowered.Bounds(), variant.plan.guards})
      guards_.insert(guards_.end(), guards.begin(), guards.end());
    BITLATHE_TRY(FindFirstSizes());
    variant.sizes = sizes_;
    for (const auto& [name, node] : graph_.graph().outputs())
      variant.outputs.push_back({name, graph_.graph()[node].dtype(), graph_.shape(node)});
    return variant;
  }

 private:
  StatusOr<Sample> SampleAt(const Point& point) const {
    std::vector<int64_t> values;
    for (size_t v = 0; v < sizes_.size(); ++v) values.push_back(sizes_[v].At(point[v]));
    return sampler_(values);
  }

  bool HoldsAt(const Point& point) const {
    if (std::ranges::any_of(guards_, [&](const Polynomial& guard) { return guard.At(point) < 0; }))
      return false;
    const StatusOr<Sample> sample = SampleAt(point);
    return sample.ok() && graph_.HoldsAt(point, *sample);
  }

  // A small `k` of one variable that works while the others are large.
  int64_t FirstThatHolds(int variable) const {
    Point point = top_;
    int64_t& k = point[variable];
    for (k = 0; k < kSizesTriedInTurn; ++k) {
      if (HoldsAt(point)) return k;
    }
    int64_t holds = top_[variable];
    for (int64_t fails = kSizesTriedInTurn - 1; holds - fails > 1;) {
      k = fails + (holds - fails) / 2;
      (HoldsAt(point) ? holds : fails) = k;
    }
    return holds;
  }

  // The variables that are small at some corner where the proof fails, or nothing if it holds at all.
  std::optional<unsigned> FailingCorner() const {
    for (unsigned small = 0; small < Polynomial::kTerms; ++small) {
      if ((small & ~open_) != 0) continue;
      Point corner = top_;
      for (int v = 0; v < sizes_.size(); ++v) corner[v] = HasVariable(small, v) ? sizes_[v].first : top_[v];
      if (!HoldsAt(corner)) return small;
    }
    return std::nullopt;
  }

  // Whether a variable has to be huge only because another one may be. The box would be right, but useless.
  bool HasAFloorFromAnother() const {
    Point least{};
    for (size_t v = 0; v < sizes_.size(); ++v) least[v] = sizes_[v].first;
    for (size_t v = 0; v < sizes_.size(); ++v) {
      Point below = least;
      if (--below[v] > kSizesTriedInTurn && HoldsAt(below)) return true;
    }
    return false;
  }

  Status FindFirstSizes() {
    if (open_ == 0) return OkStatus();
    for (int v = 0; v < sizes_.size(); ++v) {
      if (sizes_[v].IsOpen()) sizes_[v].first = FirstThatHolds(v);
    }
    const auto is_empty = [](const Progression& sizes) { return sizes.first > sizes.last; };
    for (size_t turn = 0; turn < kSizesTriedInTurn && std::ranges::none_of(sizes_, is_empty); ++turn) {
      const std::optional<unsigned> small = FailingCorner();
      if (!small && !HasAFloorFromAnother()) return OkStatus();
      if (!small) break;
      const int v = static_cast<int>(turn % sizes_.size());
      if (HasVariable(*small, v)) ++sizes_[v].first;
    }
    return NeedsAFixedExtent("what it does depends on which of two open extents is larger");
  }

  const Sampler& sampler_;
  Progressions sizes_;
  unsigned open_ = 0;  // The set of variables that are not fixed.
  Point top_{};
  OpenGraph graph_;
  std::vector<Polynomial> guards_;
};

}  // namespace

StatusOr<Variant> MakeVariant(const Sampler& sampler, Progressions sizes) {
  return VariantMaker(sampler, std::move(sizes)).Run();
}

}  // namespace bitlathe
