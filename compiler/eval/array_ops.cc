#include "compiler/eval/array_ops.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/chunks.h"
#include "compiler/eval/element_loops.h"
#include "compiler/eval/strided.h"

namespace bitlathe {
namespace {

// The view that keeps one element of each axis along which all the tensors are broadcasts.
View DistinctElements(std::span<const Tensor> tensors) {
  View view = View::Identity(tensors[0].shape());
  for (View::Axis& axis : view.axes) {
    if (std::ranges::all_of(tensors, [&](const Tensor& t) { return t.strides()[axis.source] == 0; }))
      axis.count = 1;
  }
  return view;
}

void Combine(ArrayFunction function, const std::byte* a, const std::byte* b, std::byte* result,
             int64_t count) {
  const std::array operands = {a, b};
  function(operands.data(), result, count);
}

// The reader gives all the terms of one total, and then those of the next.
void ReduceAlongRows(ArrayFunction combine, ChunkReader terms, int64_t terms_each, const Tensor& totals) {
  const int size = ByteSize(totals.dtype());
  std::vector<std::byte> running((std::min(kChunk, terms_each) + 1) * size);
  for (int64_t i = 0, end = totals.type().element_count(); i < end; ++i) {
    std::byte* total = totals.data() + i * size;
    ForEachChunk(terms_each, [&](int64_t /*done*/, int64_t count) {
      std::memcpy(running.data(), total, size);
      Combine(combine, running.data(), terms.Next(count), running.data() + size, count);
      std::memcpy(total, running.data() + count * size, size);
    });
  }
}

// The reader gives the first term of every total, and then the second.
void ReduceAcrossRows(ArrayFunction combine, ChunkReader terms, int64_t terms_each, const Tensor& totals) {
  const int size = ByteSize(totals.dtype());
  const int64_t total_count = totals.type().element_count();
  for (int64_t term = 0; term < terms_each; ++term) {
    ForEachChunk(total_count, [&](int64_t done, int64_t count) {
      std::byte* total = totals.data() + done * size;
      Combine(combine, total, terms.Next(count), total, count);
    });
  }
}

}  // namespace

Tensor MapElements(Op op, DType result_type, std::span<const Tensor> operands) {
  const ArrayFunction function = ArrayFunctionFor(op, result_type, operands.back().dtype());
  const View distinct = DistinctElements(operands);
  const Tensor result = Tensor::Allocate({result_type, distinct.shape()});
  absl::InlinedVector<ChunkReader, 3> readers;
  for (const Tensor& operand : operands) readers.emplace_back(ViewOf(operand, distinct));
  ForEachChunk(result.type().element_count(), [&](int64_t done, int64_t count) {
    std::array<const std::byte*, 3> arrays{};
    for (int i = 0; i < readers.size(); ++i) arrays[i] = readers[i].Next(count);
    function(arrays.data(), result.data() + done * ByteSize(result_type), count);
  });
  return ViewOf(result, View::Broadcast(result.shape(), operands[0].shape()));
}

Tensor Progression(DType dtype, int64_t start, int64_t step, int64_t count) {
  const Tensor result = Tensor::Allocate({dtype, {count}});
  const ArrayFunction narrow = ArrayFunctionFor(Op::kCast, dtype, DType::kInt64);
  std::vector<int64_t> values(std::min(count, kChunk));
  ForEachChunk(count, [&](int64_t done, int64_t chunk) {
    Checkpoint();
    for (int64_t i = 0; i < chunk; ++i) values[i] = start + (done + i) * step;
    const auto* wide = reinterpret_cast<const std::byte*>(values.data());
    narrow(&wide, result.data() + done * ByteSize(dtype), chunk);
  });
  return result;
}

Tensor PackBools(const Tensor& bools) {
  const Tensor result =
      Tensor::Allocate({DType::kUint8, Shape(bools.shape().begin(), bools.shape().end() - 1)});
  ChunkReader reader(bools);
  ForEachChunk(bools.type().element_count(), [&](int64_t done, int64_t count) {
    const std::byte* bits = reader.Next(count);
    for (int64_t i = 0; i < count; i += 8) {
      unsigned packed = 0;
      for (int bit = 0; bit < 8; ++bit)
        packed |= static_cast<unsigned>(LoadElement<Bool>(bits, i + bit)) << bit;
      StoreElement<uint8_t>(result.data(), (done + i) / 8, packed);
    }
  });
  return result;
}

Tensor GatherElements(const Tensor& source, const Tensor& indices, int axis) {
  const Tensor result = Tensor::Allocate({source.dtype(), indices.shape()});
  const int64_t last = source.shape()[axis] - 1;
  const int64_t below_zero = IsSigned(indices.dtype()) ? 0 : last;
  const int64_t pitch = source.strides()[axis];
  const int rank = source.type().rank();
  Dims strides = source.strides();
  strides[axis] = 0;
  Dims at(rank);
  int64_t offset = 0;
  IntegerReader reader(indices);
  WithElementType(UnsignedOfSize(ByteSize(source.dtype())), [&]<typename T>(T) {
    ForEachChunk(result.type().element_count(), [&](int64_t done, int64_t count) {
      std::byte* to = result.data() + done * sizeof(T);
      for (int64_t index : reader.Next(count)) {
        std::memcpy(to, source.data() + offset + (index < 0 ? below_zero : std::min(index, last)) * pitch,
                    sizeof(T));
        to += sizeof(T);
        for (int j = rank - 1; j >= 0; --j) {
          offset += strides[j];
          if (++at[j] < result.shape()[j]) break;
          offset -= at[j] * strides[j];
          at[j] = 0;
        }
      }
    });
  });
  return result;
}

Status CheckRange(const Tensor& values, const RequireAttrs& range) {
  const Tensor distinct = ViewOf(values, DistinctElements({&values, 1}));
  const int64_t total = distinct.type().element_count();
  const int64_t low = IsSigned(values.dtype()) ? range.low : std::max<int64_t>(range.low, 0);
  IntegerReader reader(distinct);
  for (int64_t done = 0; done < total; done += kChunk) {
    for (int64_t value : reader.Next(std::min(kChunk, total - done))) {
      if (value < low || value > range.high)
        return range.Failure(values.dtype(), value & AllOnes(values.dtype()));
    }
  }
  return OkStatus();
}

Tensor ReduceElements(const Tensor& source, const ReduceAttrs& reduction) {
  constexpr int64_t kWorthACall = 16;
  const DType dtype = source.dtype();
  Dims kept;
  Shape shape;
  for (int axis = 0; axis < source.type().rank(); ++axis) {
    if (std::ranges::binary_search(reduction.axes, axis)) continue;
    kept.push_back(axis);
    shape.push_back(source.shape()[axis]);
  }
  const Tensor totals = Tensor::Allocate({dtype, shape});
  const Tensor start = Tensor::Scalar(dtype, ReductionStart(reduction.combine, dtype));
  CopyElements(ViewOf(start, View::Broadcast({}, shape)), totals);

  const int64_t terms_each = source.type().element_count() / ElementCount(shape);
  const bool rows_are_terms = kept.empty() || kept.back() + 1 < source.type().rank();
  const bool along_rows = ElementCount(shape) < kWorthACall || (rows_are_terms && terms_each >= kWorthACall);
  Dims order = kept;
  order.insert(along_rows ? order.end() : order.begin(), reduction.axes.begin(), reduction.axes.end());
  (along_rows ? ReduceAlongRows : ReduceAcrossRows)(
      ArrayFunctionFor(reduction.combine, dtype, dtype),
      ChunkReader(ViewOf(source, View::Permute(source.shape(), order))), terms_each, totals);
  return totals;
}

Tensor ScanElements(const Tensor& source, const ScanAttrs& scan) {
  const Tensor totals = Tensor::Allocate(source.type());
  CopyElements(source, totals);
  const ArrayFunction combine = ArrayFunctionFor(scan.combine, source.dtype(), source.dtype());
  const int64_t pitch = totals.strides()[scan.axis];
  const int64_t block = pitch * totals.shape()[scan.axis];
  for (int64_t offset = 0, end = totals.type().byte_size(); offset < end; offset += block) {
    std::byte* first = totals.data() + offset;
    Combine(combine, first, first + pitch, first + pitch, (block - pitch) / ByteSize(totals.dtype()));
  }
  return totals;
}

}  // namespace bitlathe
