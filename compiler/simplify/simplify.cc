#include "compiler/simplify/simplify.h"

#include <utility>

#include "compiler/simplify/passes.h"

namespace bitlathe {
namespace {

// Programs settle in a few passes. The limit keeps the time linear for one that is built not to.
constexpr int kMaxPasses = 32;

// How many nodes all the passes may build. A chain of rolls, say, makes each rule's result the next one's
// work.
constexpr int64_t kBaseNodes = 1 << 18;
constexpr int64_t kNodesForEachNode = 4;

bool ApplyLocalRules(const Graph& from, Rewriter& to) {
  to.Rebuild(from, [&](NodeId id, std::span<const NodeId> copies) { return to.Copy(from[id], copies); });
  return true;
}

}  // namespace

Graph Simplify(const Graph& graph, RuleCounts* fired) {
  Ledger ledger{.buildable_nodes = kBaseNodes + kNodesForEachNode * graph.size()};
  Rewriter current(ledger);
  ApplyLocalRules(graph, current);
  bool settled = ledger.fired.empty();
  for (int pass = 1; pass < kMaxPasses && ledger.buildable_nodes > 0; ++pass) {
    const size_t fired_before = ledger.fired.size();
    Rewriter next(ledger);
    // A rule may have taken a user from a value, which frees others. Narrowing waits for the final webs.
    const bool ran = JoinPieces(current, next) || MoveSlicesUp(current, next) ||
                     (settled ? NarrowArithmetic(current, next) : ApplyLocalRules(current.graph(), next));
    if (!ran) break;
    current = std::move(next);
    settled = ledger.fired.size() == fired_before;
  }
  if (fired != nullptr) {
    for (std::string_view rule : ledger.fired) ++(*fired)[std::string(rule)];
  }
  return InCanonicalOrder(current.graph());
}

}  // namespace bitlathe
