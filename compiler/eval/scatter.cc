#include "compiler/eval/scatter.h"

#include <array>
#include <functional>

#include "compiler/eval/chunks.h"
#include "compiler/eval/element_loops.h"
#include "compiler/eval/histogram.h"

namespace bitlathe {
namespace {

// Turns the indices, in row-major order, into row-major positions in the result.
class PlaceReader {
 public:
  PlaceReader(const Tensor& indices, const Shape& result, int axis)
      : reader_(indices),
        shape_(indices.shape()),
        strides_(RowMajorStrides(result)),
        at_(result.size()),
        extent_(result[axis]),
        pitch_(std::exchange(strides_[axis], 0)) {}

  // A place is outside the result exactly if its index is outside the axis.
  std::span<const int64_t> Next(int64_t count) {
    const std::span<int64_t> places = reader_.Next(count);
    if (shape_.size() == 1) return places;
    for (int64_t& place : places) {
      place = place >= 0 && place < extent_ ? offset_ + place * pitch_ : -1;
      for (int axis = static_cast<int>(shape_.size()) - 1; axis >= 0; --axis) {
        offset_ += strides_[axis];
        if (++at_[axis] < shape_[axis]) break;
        offset_ -= std::exchange(at_[axis], 0) * strides_[axis];
      }
    }
    return places;
  }

 private:
  IntegerReader reader_;
  Shape shape_;
  Dims strides_;
  Dims at_;
  int64_t extent_;
  int64_t pitch_;
  int64_t offset_ = 0;
};

template <typename T, typename Combine>
void Apply(std::span<const int64_t> places, const std::byte* updates, const Tensor& result, Combine combine) {
  std::byte* const data = result.data();
  const auto size = static_cast<uint64_t>(result.type().element_count());
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    const int64_t place = places[i];
    if (static_cast<uint64_t>(place) < size)
      StoreElement<T>(data, place, combine(LoadElement<T>(data, place), LoadElement<T>(updates, i)));
  }
}

// The common cases have loops of their own, and the evaluator does the rest one element at a time.
void ApplyChunk(std::span<const int64_t> places, const std::byte* updates, std::optional<Op> combine,
                const Tensor& result) {
  const DType dtype = result.dtype();
  const bool is_sum = combine == Op::kAdd;
  if (is_sum && dtype == DType::kFloat64) return Apply<double>(places, updates, result, std::plus());
  if (is_sum && dtype == DType::kFloat32) return Apply<float>(places, updates, result, std::plus());
  const bool compares = IsInteger(dtype) && (combine == Op::kMin || combine == Op::kMax);
  WithElementType(compares ? dtype : UnsignedOfSize(ByteSize(dtype)), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      if (!combine) return Apply<T>(places, updates, result, [](T /*old*/, T update) { return update; });
      if (is_sum && IsInteger(dtype)) return Apply<T>(places, updates, result, std::plus());
      if (compares) {
        return combine == Op::kMin ? Apply<T>(places, updates, result, std::ranges::min)
                                   : Apply<T>(places, updates, result, std::ranges::max);
      }
      const ArrayFunction function = ArrayFunctionFor(*combine, dtype, dtype);
      Apply<T>(places, updates, result, [function](T old, T update) {
        const std::array operands = {reinterpret_cast<const std::byte*>(&old),
                                     reinterpret_cast<const std::byte*>(&update)};
        T combined{};
        function(operands.data(), reinterpret_cast<std::byte*>(&combined), 1);
        return combined;
      });
    }
  });
}

}  // namespace

void ScatterElements(const Tensor& base, const Tensor& indices, const Tensor& updates,
                     const ScatterAttrs& how, const Tensor& result, Helpers& helpers) {
  CopyElements(base, result);
  const bool counts = how.combine == Op::kAdd && IsInteger(result.dtype()) && updates.strides() == Dims{0};
  if (counts && TryCounting(indices, updates.At(0), result, helpers)) return;
  PlaceReader places(indices, result.shape(), how.axis);
  ChunkReader values(updates);
  ForEachChunk(indices.type().element_count(), [&](int64_t /*done*/, int64_t count) {
    ApplyChunk(places.Next(count), values.Next(count), how.combine, result);
  });
}

}  // namespace bitlathe
