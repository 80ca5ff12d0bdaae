// Concats, which is also what pads, stacks and rolls are.
#include <algorithm>
#include <array>
#include <utility>

#include "compiler/analysis/region.h"
#include "compiler/simplify/strided.h"
#include "compiler/simplify/structural_rules.h"

namespace bitlathe {
namespace {

// Lengthens `run` along `axis` if `next` carries on where it stops.
bool Extend(Strided& run, const Strided& next, int axis) {
  Layout& head = run.layout;
  const Layout& tail = next.layout;
  if (run.source != next.source) return false;
  for (int other = 0; other < head.shape.size(); ++other) {
    if (other != axis && head.shape[other] > 1 && head.strides[other] != tail.strides[other]) return false;
  }
  const int64_t stride = head.shape[axis] > 1 ? head.strides[axis] : tail.offset - head.offset;
  if (tail.offset != head.offset + stride * head.shape[axis]) return false;
  if (tail.shape[axis] > 1 && tail.strides[axis] != stride) return false;
  head.strides[axis] = stride;
  head.shape[axis] += tail.shape[axis];
  return true;
}

std::optional<NodeId> MergeAdjacentPieces(Rewriter& rewriter, NodeId id) {
  const NodeIds& pieces = rewriter[id].operands;
  const int axis = rewriter[id].as<AxisAttrs>().axis;
  constexpr int kDepth = 3;  // A view of a reshape of a view.
  NodeIds merged;
  for (const NodeId* first = pieces.begin(); first != pieces.end();) {
    Strided run = AsStrided(rewriter, *first, kDepth);
    const NodeId* end = first + 1;
    while (end != pieces.end() && Extend(run, AsStrided(rewriter, *end, kDepth), axis)) ++end;
    const std::optional<NodeId> whole = end - first > 1 ? Read(rewriter, run) : std::nullopt;
    if (whole) {
      merged.push_back(*whole);
    } else {
      merged.insert(merged.end(), first, end);
    }
    first = end;
  }
  if (merged.size() == pieces.size()) return std::nullopt;
  return rewriter.Concat(std::move(merged), axis);
}

std::optional<NodeId> DropEmptyPieces(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  NodeIds pieces;
  for (NodeId piece : node.operands) {
    if (rewriter[piece].type.element_count() > 0) pieces.push_back(piece);
  }
  if (pieces.size() > 1 && pieces.size() == node.operands.size()) return std::nullopt;
  return rewriter.Concat(std::move(pieces), node.as<AxisAttrs>().axis);
}

// A view across several pieces is left to MoveSlicesUp, which knows the concat's other users.
std::optional<NodeId> ViewOfOnePiece(Rewriter& rewriter, NodeId id) {
  const Node& concat = rewriter.source_of(rewriter[id]);
  if (concat.op != Op::kConcat) return std::nullopt;
  View view = rewriter[id].as<View>();
  const int axis = concat.as<AxisAttrs>().axis;
  const Range read = RegionReadBy(view)[axis];
  const std::vector<int64_t>& offsets = rewriter.PieceOffsets(rewriter[id].operands[0]);
  const auto next = std::ranges::upper_bound(offsets, read.start);
  if (read.last() >= *next) return std::nullopt;
  view.starts[axis] -= next[-1];
  return rewriter.Viewed(concat.operands[next - offsets.begin() - 1], view);
}

}  // namespace

std::span<const StructuralRule> ConcatRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"concat-drops-empty", Op::kConcat, DropEmptyPieces},
      {"concat-of-adjacent", Op::kConcat, MergeAdjacentPieces},
      {"view-of-piece", Op::kView, ViewOfOnePiece},
  });
  return kRules;
}

}  // namespace bitlathe
