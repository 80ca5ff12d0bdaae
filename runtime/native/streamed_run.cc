#include "runtime/native/streamed_run.h"

#include <algorithm>

#include "runtime/native/streaming_output.h"

namespace bitlathe {
namespace {

// From here on, little of the output would still be in the cache for its reader.
constexpr int64_t kLeastStreamedBytes = int64_t{24} << 20;
constexpr int64_t kShortestStreamedRow = 512;
// Short strips let one's streaming overlap with the next one's computing.
constexpr int64_t kStripBytes = 4096;

std::vector<int> StoredStreams(const Kernel& kernel) {
  std::vector<int> streams;
  for (const Store& store : kernel.stores) {
    const auto stream = static_cast<int>(kernel.exprs[store.place].immediate);
    if (std::ranges::count(streams, stream) == 0) streams.push_back(stream);
  }
  return streams;
}

class StripRunner {
 public:
  explicit StripRunner(const KernelCall& call) : call_(call), kernel_(call.kernel()), strip_(call) {
    const std::vector<int> stored = StoredStreams(kernel_);
    int64_t bytes = 0;
    for (int stream : stored) bytes += kernel_.streams[stream].span;
    const int step = kernel_.loops[inner_].step;
    strip_length_ = std::max<int64_t>(kStripBytes / bytes / step, 1) * step;
    for (int stream : stored)
      outputs_.emplace_back(stream, StreamingOutput(2 * strip_length_ * kernel_.streams[stream].span));
    for (int loop = 0; loop < inner_; ++loop) strip_.extent(loop) = kernel_.loops[loop].step;
  }

  std::optional<KernelFault> Run() {
    Dims starts;
    for (int stream = 0; stream < kernel_.streams.size(); ++stream) starts.push_back(call_.start(stream));
    const std::optional<KernelFault> fault = RunLoop(0, std::move(starts));
    for (auto& [stream, output] : outputs_) output.Finish();
    return fault;
  }

 private:
  void Advance(Dims& starts, int loop, int64_t count) const {
    for (int stream = 0; stream < starts.size(); ++stream)
      starts[stream] += count * call_.stride(stream, loop);
  }

  std::optional<KernelFault> RunLoop(int loop, Dims starts) {
    for (int64_t left = call_.extent(loop); left > 0;) {
      int64_t count = kernel_.loops[loop].step;
      if (loop == inner_) count = left < 2 * strip_length_ ? left : strip_length_;
      if (count > left) Advance(starts, loop, left - count);  // The last tile overlaps the one before.
      if (const auto fault = loop == inner_ ? RunStrip(starts, count) : RunLoop(loop + 1, starts))
        return fault;
      Advance(starts, loop, count);
      left -= count;
    }
    return std::nullopt;
  }

  std::optional<KernelFault> RunStrip(const Dims& starts, int64_t count) {
    strip_.extent(inner_) = count;
    for (int stream = 0; stream < starts.size(); ++stream) strip_.start(stream) = starts[stream];
    for (auto& [stream, output] : outputs_) {
      strip_.start(stream) =
          reinterpret_cast<intptr_t>(output.Begin(reinterpret_cast<std::byte*>(starts[stream])));
    }
    if (const std::optional<KernelFault> fault = strip_.Invoke()) return fault;
    for (auto& [stream, output] : outputs_) output.Commit(count * kernel_.streams[stream].span);
    return std::nullopt;
  }

  const KernelCall& call_;
  const Kernel& kernel_;
  const int inner_ = kernel_.vector_loop;
  KernelCall strip_;
  int64_t strip_length_;
  std::vector<std::pair<int, StreamingOutput>> outputs_;
};

}  // namespace

bool SuitsStreaming(const Kernel& kernel, const Launch& launch) {
  int64_t iterations = 1;
  for (int loop = 0; loop < kernel.loop_count(); ++loop) {
    iterations *= launch.extents[loop] / (loop == kernel.vector_loop ? 1 : kernel.loops[loop].step);
  }
  if (iterations < kLeastStreamedBytes / 8 / std::ssize(kernel.stores)) return false;
  if (launch.transposes) return false;

  std::vector<int64_t> stored(kernel.streams.size());
  for (const Store& store : kernel.stores) {
    const Expr& place = kernel.exprs[store.place];
    if (store.accumulation || !place.operands.empty()) return false;
    stored[place.immediate] += ByteSize(place.dtype);
  }
  int64_t bytes = 0;
  for (int stream : StoredStreams(kernel)) {
    const int64_t stride = launch.streams[stream].strides[kernel.vector_loop];
    if (stored[stream] != stride || kernel.streams[stream].span != stride) return false;
    if (stride * launch.extents[kernel.vector_loop] < kShortestStreamedRow) return false;
    bytes += stride;
  }
  return iterations * bytes >= kLeastStreamedBytes;
}

std::optional<KernelFault> RunStreamed(const KernelCall& call) { return StripRunner(call).Run(); }

}  // namespace bitlathe
