#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/region.h"
#include "compiler/simplify/passes.h"

namespace bitlathe {
namespace {

// An array as a tree whose leaves are parts of the values that were assigned to it.
struct Tiling {
  Region region;
  NodeId update = kNoNode;  // In a leaf, the assignment that supplies the whole region.
  int axis = 0;
  bool interleaved = false;  // Whether the parts alternate along the axis, or follow each other.
  std::vector<Tiling> parts;
};

struct Write {
  NodeId update;
  Region region;
};

// Divides a region until the latest write to each part covers that part.
class Tiler {
 public:
  // The budgets keep the tiling's size, and the time to find it, linear in the number of writes.
  explicit Tiler(int64_t writes) : leaves_left_(4 * writes), visits_left_(64 * writes + (1 << 17)) {}

  // `writes` has the latest first. Fails if some element is never written, or the tiling is too intricate.
  std::optional<Tiling> Tile(const Region& region, const std::vector<Write>& writes, int depth = 0) {
    constexpr int kMaxDepth = 64;
    std::vector<Write> visible;
    for (const Write& write : writes) {
      if (--visits_left_ < 0) return std::nullopt;
      if (std::optional<Region> part = Intersection(write.region, region))
        visible.push_back({write.update, *std::move(part)});
    }
    if (visible.empty() || depth == kMaxDepth) return std::nullopt;
    if (visible[0].region == region) {
      if (--leaves_left_ < 0) return std::nullopt;
      return Tiling{region, visible[0].update};
    }

    Tiling tiling{region};
    while (visible[0].region[tiling.axis] == region[tiling.axis]) ++tiling.axis;
    for (const Range& range : Divide(region[tiling.axis], visible, tiling)) {
      Region part = region;
      part[tiling.axis] = range;
      std::optional<Tiling> tiled = Tile(part, visible, depth + 1);
      if (!tiled) return std::nullopt;
      tiling.parts.push_back(*std::move(tiled));
    }
    return tiling;
  }

 private:
  // By remainders if the writes are strided, and otherwise in two, at the median of their edges.
  static std::vector<Range> Divide(const Range& whole, const std::vector<Write>& writes, Tiling& tiling) {
    int64_t period = 1;
    std::vector<int64_t> edges;
    for (const Write& write : writes) {
      const Range& range = write.region[tiling.axis];
      if (period == 1 && range.count > 1) period = range.step / whole.step;
      if (range.start > whole.start) edges.push_back((range.start - whole.start) / whole.step);
      if (range.last() < whole.last()) edges.push_back((range.last() - whole.start) / whole.step + 1);
    }
    const auto part = [&](int64_t first, int64_t step, int64_t count) {
      return Range::Ascending(whole.start + first * whole.step, step * whole.step, count);
    };
    if (period > std::ssize(writes)) period = 1;  // Too few writes to give each remainder its own.
    const bool has_room_for_an_axis = std::ssize(tiling.region) < kMaxRank;
    tiling.interleaved = period > 1 && whole.count % period == 0 && has_room_for_an_axis;
    std::vector<Range> parts;
    if (tiling.interleaved) {
      for (int64_t first = 0; first < period; ++first)
        parts.push_back(part(first, period, whole.count / period));
      return parts;
    }
    std::ranges::sort(edges);
    const int64_t median = edges.empty() ? whole.count / 2 : edges[edges.size() / 2];
    const int64_t cut = whole.count % period != 0 ? whole.count - whole.count % period : median;
    return {part(0, 1, cut), part(cut, 1, whole.count - cut)};
  }

  int64_t leaves_left_;
  int64_t visits_left_;
};

class Joiner {
 public:
  explicit Joiner(const Graph& graph) : graph_(graph), uses_(CountUses(graph)), absorbed_(graph.size()) {
    std::vector<bool> is_base(graph.size());
    for (NodeId id = graph.size() - 1; id >= 0; --id) {
      if (uses_[id] == 0) continue;
      if (graph[id].op == Op::kConcat) AbsorbInnerConcats(id);
      if (graph[id].op != Op::kUpdate) continue;
      if (!is_base[id]) PlanTiling(id);
      is_base[graph[id].operands[0]] = true;
    }
  }

  bool has_work() const { return !tilings_.empty() || !nested_.empty(); }

  NodeId Build(Rewriter& to, NodeId id, std::span<const NodeId> copies) const {
    if (absorbed_[id]) return kNoNode;
    if (const auto tiling = tilings_.find(id); tiling != tilings_.end()) {
      to.Record("updates-cover-array");
      return Assemble(to, tiling->second, copies);
    }
    if (!nested_.contains(id)) return to.Copy(graph_[id], copies);
    to.Record("concat-of-concat");
    NodeIds pieces;
    for (std::vector<NodeId> pending = {id}; !pending.empty();) {
      const NodeId piece = pending.back();
      pending.pop_back();
      if (piece == id || absorbed_[piece]) {
        pending.insert(pending.end(), graph_[piece].operands.rbegin(), graph_[piece].operands.rend());
      } else {
        pieces.push_back(copies[piece]);
      }
    }
    return to.Concat(std::move(pieces), graph_[id].as<AxisAttrs>().axis);
  }

 private:
  // A concat with other users stays, or repeated doubling would give exponentially many pieces.
  void AbsorbInnerConcats(NodeId id) {
    for (NodeId piece : graph_[id].operands) {
      const bool joins_same_axis = graph_[piece].op == Op::kConcat && graph_[piece].attrs == graph_[id].attrs;
      if (!joins_same_axis || uses_[piece] > 1) continue;
      absorbed_[piece] = true;
      nested_.insert(id);
    }
  }

  void PlanTiling(NodeId last) {
    std::vector<Write> writes;
    __int128 written = 0;
    for (NodeId id = last; graph_[id].op == Op::kUpdate; id = graph_[id].operands[0]) {
      if (--updates_left_ < 0) return;
      const int64_t count = graph_[graph_[id].operands[1]].type.element_count();
      if (count > 0) writes.push_back({id, RegionReadBy(graph_[id].as<View>())});
      written += count;
    }
    const std::optional<Region> whole = WholeRegion(graph_[last].shape());
    if (!whole || written < graph_[last].type.element_count()) return;
    if (std::optional<Tiling> tiling = Tiler(std::ssize(writes)).Tile(*whole, writes))
      tilings_[last] = *std::move(tiling);
  }

  NodeId Assemble(Rewriter& to, const Tiling& tiling, std::span<const NodeId> copies) const {
    if (tiling.parts.empty()) {
      const Node& update = graph_[tiling.update];
      return to.Viewed(copies[update.operands[1]],
                       FindOverlap(tiling.region, update.as<View>()).value().in_window);
    }
    NodeIds pieces;
    for (const Tiling& part : tiling.parts) pieces.push_back(Assemble(to, part, copies));
    if (!tiling.interleaved) return to.Concat(std::move(pieces), tiling.axis);
    View with_new_axis = View::Identity(to[pieces[0]].shape());
    with_new_axis.axes.insert(with_new_axis.axes.begin() + tiling.axis + 1, View::Axis{});
    for (NodeId& piece : pieces) piece = to.Viewed(piece, with_new_axis);
    return to.Reshape(to.Concat(std::move(pieces), tiling.axis + 1), ShapeOf(tiling.region));
  }

  const Graph& graph_;
  std::vector<int> uses_;
  int64_t updates_left_ = graph_.size() + (1 << 16);  // Runs that share a beginning visit it again.
  std::vector<bool> absorbed_;                        // Concats whose pieces go straight into their one user.
  absl::flat_hash_set<NodeId> nested_;
  absl::flat_hash_map<NodeId, Tiling> tilings_;
};

}  // namespace

bool JoinPieces(const Rewriter& from, Rewriter& to) {
  const Joiner joiner(from.graph());
  if (!joiner.has_work()) return false;
  to.Rebuild(from.graph(),
             [&](NodeId id, std::span<const NodeId> copies) { return joiner.Build(to, id, copies); });
  return true;
}

}  // namespace bitlathe
