#include "compiler/frontend/numpy/memory_order.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <vector>

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// One operand's place for each axis, where lower comes first. It has none for an axis that it ignores.
using Ballot = std::vector<std::optional<int64_t>>;

// An axis moves ahead of another if every ballot that has both says so, and stops at the first that
// one ballot puts ahead of it. This is no strict ordering, so the result depends on the algorithm.
Dims InsertionSorted(Dims order, std::span<const Ballot> ballots) {
  for (auto* moving = order.begin(); moving != order.end(); ++moving) {
    auto* place = moving;
    for (auto* other = moving; other != order.begin();) {
      --other;
      bool is_wanted = false;
      bool is_vetoed = false;
      for (const Ballot& ballot : ballots) {
        if (!ballot[*moving] || !ballot[*other]) continue;
        (ballot[*moving] < ballot[*other] ? is_wanted : is_vetoed) = true;
      }
      if (is_vetoed) break;
      if (is_wanted) place = other;
    }
    std::rotate(place, moving, moving + 1);
  }
  return order;
}

Dims StridesInOrder(const TensorType& type, const Dims& order) {
  Dims strides(order.size());
  int64_t stride = ByteSize(type.dtype);
  for (int64_t axis : order | std::views::reverse) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(type.shape[axis], 1);
  }
  return strides;
}

}  // namespace

Dims ColumnMajorOrder(int rank) {
  Dims order = AllAxes(rank);
  std::ranges::reverse(order);
  return order;
}

bool IsColumnMajor(const Array& array) {
  if (!array.strides) return false;
  const Dims dense = StridesInOrder(array.type, ColumnMajorOrder(array.rank()));
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.shape()[axis] > 1 && (*array.strides)[axis] != dense[axis]) return false;
  }
  return true;
}

AxisOrder IterationOrder(const Shape& shape, std::span<const Array* const> operands) {
  std::vector<Ballot> ballots;
  for (const Array* operand : operands) {
    if (!operand->strides) return std::nullopt;
    Ballot& ballot = ballots.emplace_back(shape.size() - operand->rank());
    for (int axis = 0; axis < operand->rank(); ++axis) {
      const int64_t stride = operand->shape()[axis] == 1 ? 0 : std::abs((*operand->strides)[axis]);
      ballot.push_back(stride == 0 ? std::nullopt : std::optional(stride));
    }
  }
  Dims innermost_first = InsertionSorted(ColumnMajorOrder(static_cast<int>(shape.size())), ballots);
  std::ranges::reverse(innermost_first);
  return innermost_first;
}

AxisOrder IterationOrder(const Array& array) { return IterationOrder(array.shape(), {{&array}}); }

AxisOrder JoinedOrder(std::span<const Array* const> arrays, std::span<const Shape> shapes) {
  const auto rank = static_cast<int>(shapes.front().size());
  if (rank == 1) return Dims{0};
  std::vector<Ballot> ballots;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Array& array = *arrays[i];
    if (!array.strides) return std::nullopt;
    Ballot& ballot = ballots.emplace_back(rank);
    for (int axis = 0, own = 0; axis < rank; ++axis) {
      if (shapes[i][axis] == 1) continue;
      while (array.shape()[own] == 1) ++own;
      ballot[axis] = -std::abs((*array.strides)[own++]);
    }
  }
  return InsertionSorted(AllAxes(rank), ballots);
}

AxisOrder KeptOrder(const Array& array) {
  if (!array.strides) return std::nullopt;
  if (array.IsContiguous()) return AllAxes(array.rank());
  if (IsColumnMajor(array)) return ColumnMajorOrder(array.rank());
  Ballot ballot;
  for (int64_t stride : *array.strides) ballot.emplace_back(-std::abs(stride));
  return InsertionSorted(AllAxes(array.rank()), {&ballot, 1});
}

AxisOrder AnyOrder(const Array& array) {
  if (!array.strides) return std::nullopt;
  return IsColumnMajor(array) && !array.IsContiguous() ? ColumnMajorOrder(array.rank())
                                                       : AllAxes(array.rank());
}

AxisOrder Without(const AxisOrder& order, const Dims& dropped) {
  if (!order) return std::nullopt;
  Dims rest;
  for (int64_t axis : *order) {
    if (HasAxis(dropped, static_cast<int>(axis))) continue;
    rest.push_back(axis - std::ranges::count_if(dropped, [&](int64_t other) { return other < axis; }));
  }
  return rest;
}

Array* LaidOut(Array* array, const AxisOrder& order) {
  const bool applies = order && order->size() == array->rank();
  array->strides = StridesInOrder(array->type, applies ? *order : AllAxes(array->rank()));
  if (!order) ForgetLayout(*array);
  return array;
}

}  // namespace bitlathe::frontend
