#include "compiler/lower/streaming.h"

#include <algorithm>

namespace bitlathe {

std::vector<int> StoredStreams(const Kernel& kernel) {
  std::vector<int> streams;
  for (const Store& store : kernel.stores) {
    const auto stream = static_cast<int>(kernel.exprs[store.place].immediate);
    if (std::ranges::count(streams, stream) == 0) streams.push_back(stream);
  }
  return streams;
}

bool SuitsStreaming(const Kernel& kernel, const Launch& launch) {
  if (launch.transposes) return false;
  std::vector<int64_t> stored(kernel.streams.size());
  for (const Store& store : kernel.stores) {
    const ScalarExpr& place = kernel.exprs[store.place];
    if (store.accumulation || !place.operands.empty()) return false;
    stored[place.immediate] += ByteSize(place.dtype);
  }
  int64_t bytes = 0;
  for (int stream : StoredStreams(kernel)) {
    const int64_t stride = launch.streams[stream].strides[kernel.vector_loop];
    const bool has_gaps = stored[stream] != stride || kernel.streams[stream].span != stride;
    if (has_gaps) return false;
    if (stride * launch.extents[kernel.vector_loop] < kShortestStreamedRow) return false;
    bytes += stride;
  }
  for (int loop = 0; loop < kernel.loop_count(); ++loop) {
    bytes *= launch.extents[loop] / (loop == kernel.vector_loop ? 1 : kernel.loops[loop].step);
  }
  return bytes >= kLeastStreamedBytes;
}

bool OutputsAlignTogether(const Kernel& kernel, const Launch& launch) {
  const std::vector<int> stored = StoredStreams(kernel);
  const Launch::StreamPlace& first = launch.streams[stored[0]];
  return std::ranges::all_of(stored, [&](int stream) {
    const int64_t longest_block = kernel.streams[stream].span * kernel.loops[kernel.vector_loop].step;
    return longest_block % kCacheLineBytes == 0 &&
           (launch.streams[stream].start - first.start) % kCacheLineBytes == 0;
  });
}

}  // namespace bitlathe
