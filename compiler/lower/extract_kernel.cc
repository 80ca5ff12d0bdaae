#include "compiler/lower/extract_kernel.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

// Every extent from here up gets the same kernel.
constexpr int64_t kLongestStep = 64;
// Bounds the size of a block, and so of the code.
constexpr int64_t kMaxStoredLanes = 512;
// A reduced row up to this long is part of the structure, as the length of an embedding is.
constexpr int64_t kLongestBakedExtent = 256;
// Accesses further apart than this get separate pointers, since their distance follows from shapes.
constexpr int64_t kLargestBakedGap = 32;

class Extractor {
 public:
  Extractor(const ExprPool& exprs, const Nest& nest) : exprs_(exprs), nest_(nest), body_(nest.Body(exprs)) {}

  ExtractedKernel Run() && {
    AddLoops();
    FindClusters();
    for (ExprId id : body_) {
      renamed_[id] = static_cast<ExprId>(kernel_.exprs.size());
      kernel_.exprs.push_back(WithoutSizes(id));
    }
    for (const auto& [place, value, accumulation] : nest_.stores) {
      kernel_.stores.push_back({renamed_.at(place), renamed_.at(value), accumulation});
    }
    return {std::move(kernel_), std::move(launch_)};
  }

 private:
  struct Cluster {
    int64_t start;
    int64_t end;
    std::optional<int> stream;
  };

  void AddLoops() {
    for (const auto& [extent, reduced] : nest_.loops) {
      kernel_.loops.push_back({.reduced = reduced});
      launch_.extents.push_back(extent);
    }
    if (nest_.tiled_loop) kernel_.loops[*nest_.tiled_loop].step = nest_.tile;
    launch_.transposes = nest_.transposes;

    kernel_.vector_loop = nest_.vector_loop;
    Kernel::LoopForm& vector = kernel_.loops[nest_.vector_loop];
    const int64_t extent = launch_.extents[nest_.vector_loop];
    if (vector.reduced && extent <= kLongestBakedExtent && nest_.loops.size() > 1)
      vector.baked_extent = extent;
    const int64_t longest =
        std::min(vector.baked_extent.value_or(kLongestStep), kMaxStoredLanes / std::ssize(nest_.stores));
    vector.step = static_cast<int>(std::bit_floor<uint64_t>(std::min(extent, longest)));
  }

  // Accesses can share a stream if they differ by a constant. Run-time indices that vary from lane to
  // lane are no part of a stream, so those accesses only need the same strides.
  void FindClusters() {
    absl::flat_hash_map<ExprId, bool> varies;
    absl::flat_hash_map<std::tuple<Kind, int64_t, Affine, ExprIds, bool>, std::vector<ExprId>> families;
    for (ExprId id : body_) {
      const ScalarExpr& expr = exprs_[id];
      const bool operands_vary =
          std::ranges::any_of(expr.operands, [&](ExprId operand) { return varies.at(operand); });
      varies[id] = operands_vary || expr.address.coefficient(nest_.vector_loop) != 0;
      if (!expr.HasAddress()) continue;
      if (operands_vary) gathers_.insert(id);
      const Affine strides = expr.address - expr.address.constant();
      families[{expr.kind, expr.immediate, strides, operands_vary ? ExprIds{} : expr.operands, operands_vary}]
          .push_back(id);
    }
    for (auto& [family, members] : families) {
      const auto offset_of = [&](ExprId id) { return exprs_[id].address.constant(); };
      std::ranges::sort(members, {}, offset_of);
      for (ExprId id : members) {
        const int64_t offset = offset_of(id);
        if (id == members.front() || offset - clusters_.back().end > kLargestBakedGap)
          clusters_.push_back({offset, offset});
        clusters_.back().end = std::max(clusters_.back().end, offset + ByteSize(exprs_[id].dtype));
        cluster_of_[id] = clusters_.size() - 1;
      }
    }
  }

  // Streams are numbered as the body first uses them, which does not depend on sizes.
  int StreamOf(const ScalarExpr& access, Cluster& cluster) {
    if (cluster.stream) return *cluster.stream;
    const int buffer = access.kind == Kind::kLoad ? static_cast<int>(access.immediate) : Launch::kNoBuffer;
    Kernel::StreamForm& structure =
        kernel_.streams.emplace_back(Kernel::StreamForm{.span = cluster.end - cluster.start});
    Launch::StreamPlace& sizes = launch_.streams.emplace_back(Launch::StreamPlace{buffer, cluster.start});
    for (int loop = 0; loop < nest_.loops.size(); ++loop) {
      const int64_t stride = access.address.coefficient(loop);
      // A stride of about the bytes that one iteration touches is the format's; a longer one is a row's.
      const bool is_group =
          loop == nest_.vector_loop && std::abs(stride) <= std::max(kLargestBakedGap, 2 * structure.span);
      structure.baked_strides.push_back(stride == 0 || is_group ? std::optional(stride) : std::nullopt);
      sizes.strides.push_back(stride);
    }
    return cluster.stream.emplace(static_cast<int>(kernel_.streams.size()) - 1);
  }

  ScalarExpr WithoutSizes(ExprId id) {
    ScalarExpr expr = exprs_[id];
    for (ExprId& operand : expr.operands) operand = renamed_.at(operand);
    if (expr.HasAddress()) {
      Cluster& cluster = clusters_[cluster_of_.at(id)];
      expr.immediate = StreamOf(expr, cluster);
      expr.address = expr.address.constant() - cluster.start;
      if (!gathers_.contains(id)) expr.table_entries = 0;
    } else if (expr.kind == Kind::kParameter) {
      launch_.parameters.push_back(std::exchange(expr.immediate, std::ssize(launch_.parameters)));
    } else if (expr.kind == Kind::kRequire) {
      // Unrolled copies of one check keep one slot, so that they can share a vector.
      const auto slot = std::ranges::find(launch_.checks, expr.immediate) - launch_.checks.begin();
      if (slot == launch_.checks.size()) launch_.checks.push_back(static_cast<int>(expr.immediate));
      expr.immediate = slot;
    }
    return expr;
  }

  const ExprPool& exprs_;
  const Nest& nest_;
  std::vector<ExprId> body_;
  std::vector<Cluster> clusters_;
  absl::flat_hash_map<ExprId, size_t> cluster_of_;
  absl::flat_hash_set<ExprId> gathers_;
  absl::flat_hash_map<ExprId, ExprId> renamed_;
  Kernel kernel_;
  Launch launch_{};
};

}  // namespace

ExtractedKernel ExtractKernel(const ExprPool& exprs, const Nest& nest) {
  return Extractor(exprs, nest).Run();
}

}  // namespace bitlathe
