// Connected integer operations of one type form a web, which is narrowed whole or not at all: changing
// width in the middle of a computation costs more shuffles than the narrower lanes save.
#include "compiler/simplify/narrowing.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "compiler/simplify/passes.h"

namespace bitlathe {
namespace {

struct Web {
  DType type{};
  int64_t operations = 0;
  int least_bytes = 1;
  std::vector<NodeId> sources;                  // The values that enter, other than constants.
  std::vector<std::pair<NodeId, DType>> exits;  // The values that leave, and the type that is made of each.
  ValueFacts whole_values{.min = 0, .max = 0};  // The range of the operands whose value is needed.
  std::optional<DType> narrow;
};

class Narrower {
 public:
  explicit Narrower(const Rewriter& from)
      : from_(from),
        uses_(CountUses(from.graph())),
        leader_(uses_.size(), kNoNode),
        leaves_web_(uses_.size()) {
    for (NodeId id = 0; id < std::ssize(uses_); ++id) Connect(id);
    for (NodeId id = 0; id < std::ssize(uses_); ++id) Survey(id);
    for (const Graph::Port& output : from.graph().outputs()) NoteExit(output.node, from[output.node].dtype());
    for (NodeId check : from.graph().checks()) NoteExit(check, from[check].dtype());
    for (auto& [leader, web] : webs_) {
      web.narrow = ChooseType(web);
      has_work_ = has_work_ || web.narrow;
    }
  }

  bool has_work() const { return has_work_; }

  void Rebuild(Rewriter& to) {
    std::vector<NodeId> narrowed(uses_.size(), kNoNode);
    to.Rebuild(from_.graph(), [&](NodeId id, std::span<const NodeId> copies) {
      const Node& node = from_[id];
      const std::optional<DType> narrow = InWeb(id) ? WebOf(id).narrow : std::nullopt;
      if (!narrow) return to.Copy(node, copies);
      if (Leader(id) == id) to.Record("narrow-arithmetic");
      NodeIds operands;
      for (NodeId operand : node.operands) {
        if (from_[operand].dtype() == DType::kBool) {
          operands.push_back(copies[operand]);
        } else {
          operands.push_back(InWeb(operand) ? narrowed[operand] : to.Cast(copies[operand], *narrow));
        }
      }
      narrowed[id] = Narrowed(to, node, *narrow, std::move(operands));
      if (node.dtype() == DType::kBool) return narrowed[id];
      to.AddUses(narrowed[id], uses_[id]);
      return leaves_web_[id] ? to.Cast(narrowed[id], node.dtype()) : kNoNode;
    });
  }

 private:
  static NodeId Narrowed(Rewriter& to, const Node& node, DType type, NodeIds operands) {
    switch (node.op) {
      case Op::kView: return to.Viewed(operands[0], node.as<View>());
      case Op::kReshape: return to.Reshape(operands[0], node.shape());
      case Op::kReduce: return to.Reduce(operands[0], node.as<ReduceAttrs>());
      case Op::kConcat: return to.Concat(std::move(operands), node.as<AxisAttrs>().axis);
      default:
        return to.Elementwise(node.op, node.dtype() == DType::kBool ? DType::kBool : type,
                              std::move(operands));
    }
  }

  bool InWeb(NodeId id) const { return leader_[id] != kNoNode; }
  Web& WebOf(NodeId id) { return webs_[Leader(id)]; }

  NodeId Leader(NodeId id) {
    while (leader_[id] != id) id = leader_[id] = leader_[leader_[id]];
    return id;
  }

  int64_t TermCount(const Node& reduce) const {
    return from_.source_of(reduce).type.element_count() / reduce.type.element_count();
  }

  // The back end writes these out as additions. After a longer sum, a cast would cost a temporary.
  bool IsShortSum(const Node& reduce) const {
    constexpr int64_t kMaxTerms = 16;
    return reduce.as<ReduceAttrs>().combine == Op::kAdd && reduce.type.element_count() > 0 &&
           TermCount(reduce) <= kMaxTerms;
  }

  void Connect(NodeId id) {
    const Node& node = from_[id];
    if (uses_[id] == 0 || NeedOf(node.op, 0) == Need::kOwnType || from_.SplatValue(id)) return;
    if (node.op == Op::kReduce && !IsShortSum(node)) return;
    const DType type = from_[node.operands.back()].dtype();
    if (!IsInteger(type) || ByteSize(type) == 1) return;
    leader_[id] = id;
    for (NodeId operand : node.operands) {
      if (InWeb(operand) && from_[operand].dtype() == type) leader_[Leader(operand)] = id;
    }
  }

  void Survey(NodeId id) {
    const Node& node = from_[id];
    if (uses_[id] == 0) return;
    if (!InWeb(id)) {
      const bool truncates = node.op == Op::kCast && IsInteger(node.dtype());
      for (NodeId operand : node.operands)
        NoteExit(operand, truncates ? node.dtype() : from_[operand].dtype());
      return;
    }
    Web& web = WebOf(id);
    web.type = from_[node.operands.back()].dtype();
    if (IsElementwise(node.op)) ++web.operations;
    if (node.op == Op::kReduce) web.operations += TermCount(node) - 1;
    constexpr std::array kNoneForBytesOnX86 = {Op::kShl, Op::kShr, Op::kMul, Op::kFloorDiv, Op::kMod};
    if (std::ranges::count(kNoneForBytesOnX86, node.op) > 0) web.least_bytes = 2;
    for (int i = 0; i < node.operands.size(); ++i) {
      const NodeId operand = node.operands[i];
      if (from_[operand].dtype() != web.type) continue;
      if (NeedOf(node.op, i) == Need::kValue)
        web.whole_values = Either(web.whole_values, from_.facts()[operand]);
      if (!InWeb(operand) && !IsSmallConstant(operand)) web.sources.push_back(operand);
    }
  }

  bool IsSmallConstant(NodeId id) const {
    constexpr int64_t kSmall = 4096;
    return from_.SplatValue(id) ||
           (from_[id].op == Op::kConstant && from_[id].type.element_count() <= kSmall);
  }

  void NoteExit(NodeId id, DType becomes) {
    if (!InWeb(id) || from_[id].dtype() == DType::kBool) return;
    leaves_web_[id] = true;
    WebOf(id).exits.emplace_back(id, becomes);
  }

  // The type that a source was widened from, or its own.
  DType OriginalType(NodeId source) const {
    const Node& node = from_[source];
    const bool is_widened = node.op == Op::kCast && !IsFloat(from_.source_of(node).dtype());
    return is_widened ? from_.source_of(node).dtype() : node.dtype();
  }

  bool IsExact(const Web& web, DType narrow) const {
    return web.whole_values.FitsIn(narrow) && std::ranges::all_of(web.exits, [&](const auto& exit) {
             return ByteSize(exit.second) <= ByteSize(narrow) || from_.facts()[exit.first].FitsIn(narrow);
           });
  }

  // The conversions that it adds must be fewer than the operations that it speeds up. A wide source
  // is truncated only in place of a truncation of the result.
  bool Pays(const Web& web, int bytes) const {
    const auto sources = [&](auto compare) {
      return std::ranges::count_if(web.sources,
                                   [&](NodeId id) { return compare(ByteSize(OriginalType(id)), bytes); });
    };
    const auto exits = [&](auto compare) {
      return std::ranges::count_if(web.exits,
                                   [&](const auto& exit) { return compare(ByteSize(exit.second), bytes); });
    };
    const int64_t wide_sources = sources(std::greater());
    const int64_t wide_exits = exits(std::greater());
    if (wide_sources > 0) {
      const bool truncates_twice = exits(std::less()) > 0;
      return wide_exits == 0 && wide_sources <= std::ssize(web.exits) &&
             web.operations > (truncates_twice ? 1 : 0);
    }
    if (wide_exits == 0) return !web.sources.empty();
    const bool widens_twice = sources(std::less()) > 0;
    return bytes > 1 && !web.sources.empty() && web.operations > (widens_twice ? 1 : 0);
  }

  std::optional<DType> ChooseType(Web& web) const {
    std::ranges::sort(web.sources);
    web.sources.erase(std::ranges::unique(web.sources).begin(), web.sources.end());
    for (int bytes = web.least_bytes; bytes < ByteSize(web.type); bytes *= 2) {
      if (!Pays(web, bytes)) continue;
      // Signed if that spares a cast at either end.
      std::array types = {UnsignedOfSize(bytes), SignedOfSize(bytes)};
      if (std::ranges::any_of(web.exits, [&](const auto& exit) { return exit.second == types[1]; }) ||
          std::ranges::any_of(web.sources, [&](NodeId id) { return OriginalType(id) == types[1]; })) {
        std::swap(types[0], types[1]);
      }
      for (DType type : types) {
        if (IsExact(web, type)) return type;
      }
    }
    return std::nullopt;
  }

  const Rewriter& from_;
  std::vector<int> uses_;
  std::vector<NodeId> leader_;  // A union-find forest over the nodes that are in webs.
  std::vector<bool> leaves_web_;
  std::map<NodeId, Web> webs_;
  bool has_work_ = false;
};

}  // namespace

bool NarrowArithmetic(const Rewriter& from, Rewriter& to) {
  Narrower narrower(from);
  if (!narrower.has_work()) return false;
  narrower.Rebuild(to);
  return true;
}

}  // namespace bitlathe
