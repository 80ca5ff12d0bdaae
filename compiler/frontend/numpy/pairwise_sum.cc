#include "compiler/frontend/numpy/pairwise_sum.h"

#include <algorithm>
#include <span>

namespace bitlathe::frontend {
namespace {

constexpr int64_t kRowsInBlock = 16;

// Levels of a tree: adds neighbours until `count` totals are left.
NodeId AddPairs(Builder& graph, NodeId x, int64_t count) {
  while (graph.count(x) > count) x = graph.Reduce(graph.Shaped(x, {graph.count(x) / 2, 2}), Op::kAdd, {1});
  return graph.Flat(x);
}

// The number of leaves, in a full tree that is as deep as the last and longest block lies.
int64_t BlockCount(int64_t length, int64_t lanes) {
  int64_t blocks = 1;
  for (; length > kRowsInBlock * lanes; blocks *= 2) length -= length / (2 * lanes) * lanes;
  return blocks;
}

// Where each block starts, and then where the last ends, in rows of lanes. A run that needs no more
// halving gets an empty block before it, which keeps the tree full.
void FindBlocks(int64_t length, int64_t lanes, std::span<int64_t> bounds) {
  if (bounds.size() == 2) return;
  const size_t middle = bounds.size() / 2;
  const int64_t rows_before = length > kRowsInBlock * lanes ? length / (2 * lanes) : 0;
  bounds[middle] = bounds.front() + rows_before;
  FindBlocks(rows_before * lanes, lanes, bounds.first(middle + 1));
  FindBlocks(length - rows_before * lanes, lanes, bounds.subspan(middle));
}

// From [runs, rows, lanes] to [runs * blocks, rows of the longest block, lanes], padded with zeros.
StatusOr<NodeId> InBlocks(Context& context, NodeId in_rows, int64_t length, int64_t blocks) {
  Builder& graph = context.graph;
  const int64_t lanes = graph.shape(in_rows)[2];
  const TensorType table_type{DType::kInt64, {blocks + 1}};
  context.Hold(table_type.byte_size());
  BITLATHE_TRY(context.Spend());
  const Tensor table = Tensor::Allocate(table_type);
  const std::span bounds(reinterpret_cast<int64_t*>(table.data()), blocks + 1);
  bounds.front() = 0;
  bounds.back() = length / lanes;
  FindBlocks(length, lanes, bounds);
  int64_t longest = 0;
  for (int64_t block = 0; block < blocks; ++block)
    longest = std::max(longest, bounds[block + 1] - bounds[block]);

  const int64_t runs = graph.shape(in_rows)[0];
  const Shape in_blocks = {runs * blocks, longest, lanes};
  if (longest * blocks == bounds.back()) return graph.Shaped(in_rows, in_blocks);

  const auto bound = [&](int64_t first) {
    return graph.InsertAxis(graph.Slice(graph.Constant(table), 0, first, blocks), 1, longest);
  };
  const NodeId rows = graph.Apply(Op::kAdd, {bound(0), graph.Iota(DType::kInt64, longest)});
  const NodeId is_inside = graph.Apply(Op::kLt, {rows, bound(1)});
  const auto for_each_term = [&](NodeId x) {
    return graph.InsertAxis(graph.InsertAxis(graph.Flat(x), 1, lanes), 0, runs);
  };
  const NodeId terms = graph.Gather(in_rows, for_each_term(rows), 1);
  const NodeId zero = graph.Splat(graph.dtype(terms), 0);
  return graph.Shaped(graph.Apply(Op::kSelect, {for_each_term(is_inside), terms, zero}), in_blocks);
}

}  // namespace

StatusOr<NodeId> PairwiseSum(Context& context, NodeId rows, int64_t lanes) {
  Builder& graph = context.graph;
  const int64_t totals = graph.shape(rows)[0];
  int64_t length = graph.shape(rows)[1];
  if (length < lanes) return graph.Reduce(rows, Op::kAdd, {1});

  // Equal halves are runs like any other, and need no table.
  while (length > kRowsInBlock * lanes && length % (2 * lanes) == 0) length /= 2;
  const int64_t runs = graph.count(rows) / length;
  rows = graph.Shaped(rows, {runs, length});

  const int64_t in_lanes = length / lanes * lanes;
  // The remainder may be all that makes the last block too long. The others then need no deeper tree.
  const bool halves_last_alone =
      in_lanes > kRowsInBlock * lanes && BlockCount(in_lanes, lanes) < BlockCount(length, lanes);
  const int64_t in_tree = halves_last_alone ? in_lanes : length;
  const int64_t blocks = BlockCount(in_tree, lanes);
  NodeId in_rows = graph.Shaped(graph.Slice(rows, 1, 0, in_lanes), {runs, in_lanes / lanes, lanes});
  BITLATHE_ASSIGN(in_rows, InBlocks(context, in_rows, in_tree, blocks));
  NodeId sums = AddPairs(graph, graph.Reduce(in_rows, Op::kAdd, {1}), runs * blocks);
  if (in_lanes < length) {
    sums = graph.Shaped(sums, {runs, blocks});
    NodeId last = graph.Slice(sums, 1, blocks - 1, 1);
    if (halves_last_alone) {
      const int64_t start = in_lanes - kRowsInBlock * lanes;
      BITLATHE_ASSIGN(last, PairwiseSum(context, graph.Slice(rows, 1, start, length - start), lanes));
      last = graph.Shaped(last, {runs, 1});
    } else {
      for (int64_t i = in_lanes; i < length; ++i)
        last = graph.Apply(Op::kAdd, {last, graph.Slice(rows, 1, i, 1)});
    }
    sums = graph.Join({graph.Slice(sums, 1, 0, blocks - 1), last}, 1);
  }
  return AddPairs(graph, sums, totals);
}

}  // namespace bitlathe::frontend
