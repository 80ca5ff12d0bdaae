#include "compiler/analysis/reshape_groups.h"

#include <utility>

namespace bitlathe {
namespace {

// Hands out one side's axes from the innermost on.
struct Side {
  explicit Side(const TensorType& type)
      : shape(type.shape), remaining(type.rank()), span(ByteSize(type.dtype)) {}

  bool HasAxis() {
    while (remaining > 0 && shape[remaining - 1] == 1) --remaining;
    return remaining > 0;
  }

  void TakeAxis(Dims& axes, int64_t& pitch) {
    BITLATHE_CHECK(HasAxis());
    axes.insert(axes.begin(), --remaining);
    pitch = span;
    span *= shape[remaining];
  }

  const Shape& shape;
  int remaining;
  int64_t span;
};

}  // namespace

std::vector<ReshapeGroup> ReshapeGroups(const TensorType& from, const TensorType& to) {
  std::vector<ReshapeGroup> groups;
  Side source(from);
  Side result(to);
  while (source.HasAxis() || result.HasAxis()) {
    ReshapeGroup group;
    do {
      if (source.span <= result.span) {
        source.TakeAxis(group.from, group.from_pitch);
      } else {
        result.TakeAxis(group.to, group.to_pitch);
      }
    } while (source.span != result.span);
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace bitlathe
