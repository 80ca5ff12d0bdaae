#include "runtime/native/streamed_run.h"

#include <algorithm>
#include <bit>

#include "compiler/lower/streaming.h"
#include "runtime/native/streaming_output.h"

namespace bitlathe {
namespace {

// Strips stay in the first-level cache, beside the input.
constexpr int64_t kStripBytes = 8192;

class StreamedRun {
 public:
  StreamedRun(const KernelCall& call, KernelFunction aligned)
      : call_(call), kernel_(call.kernel()), aligned_(aligned), part_(call) {
    const std::vector<int> stored = StoredStreams(kernel_);
    int64_t bytes = 0;
    for (int stream : stored) bytes += SpanOf(stream);
    strip_length_ = std::max<int64_t>(kStripBytes / bytes / step_, 1) * step_;
    for (int stream : stored)
      outputs_.emplace_back(stream, StreamingOutput(2 * strip_length_ * SpanOf(stream)));
    for (int loop = 0; loop < inner_; ++loop) part_.extent(loop) = kernel_.loops[loop].step;
  }

  std::optional<KernelFault> Run() {
    Dims starts;
    for (int stream = 0; stream < kernel_.streams.size(); ++stream) starts.push_back(call_.start(stream));
    const std::optional<KernelFault> fault = RunLoop(0, std::move(starts));
    for (auto& [stream, output] : outputs_) output.Finish();
    return fault;
  }

 private:
  int64_t SpanOf(int stream) const { return kernel_.streams[stream].span; }

  void Advance(Dims& starts, int loop, int64_t count) const {
    for (int stream = 0; stream < starts.size(); ++stream)
      starts[stream] += count * call_.stride(stream, loop);
  }

  std::optional<KernelFault> RunLoop(int loop, Dims starts) {
    if (loop == inner_) return RunRow(starts);
    const int step = kernel_.loops[loop].step;
    for (int64_t left = call_.extent(loop); left > 0; left -= step) {
      if (step > left) Advance(starts, loop, left - step);  // The last tile overlaps the one before.
      if (const auto fault = RunLoop(loop + 1, starts)) return fault;
      Advance(starts, loop, step);
    }
    return std::nullopt;
  }

  std::optional<KernelFault> RunRow(Dims& starts) {
    const int64_t extent = call_.extent(inner_);
    const int64_t head = IterationsUntilAligned(starts).value_or(extent);
    // Each of the three parts is empty or at least a step long.
    const int64_t rest = extent - head;
    const int64_t middle = rest % step_ == 0 ? rest : (rest / step_ - 1) * step_;
    if (middle <= 0) return RunStrips(starts, extent);

    if (const auto fault = RunStrips(starts, head)) return fault;
    SetPart(starts, middle);
    if (const auto fault = part_.Invoke(aligned_)) return fault;
    Advance(starts, inner_, middle);
    return RunStrips(starts, rest - middle);
  }

  std::optional<int64_t> IterationsUntilAligned(const Dims& starts) const {
    for (int64_t count = 0; aligned_ != nullptr && count < step_; ++count) {
      const auto is_aligned = [&](const auto& output) {
        return (starts[output.first] + count * SpanOf(output.first)) % kCacheLineBytes == 0;
      };
      if (std::ranges::all_of(outputs_, is_aligned)) return count == 0 ? 0 : count + step_;
    }
    return std::nullopt;
  }

  std::optional<KernelFault> RunStrips(Dims& starts, int64_t left) {
    while (left > 0) {
      const int64_t count = left < 2 * strip_length_ ? left : strip_length_;
      SetPart(starts, count);
      for (auto& [stream, output] : outputs_) {
        part_.start(stream) =
            reinterpret_cast<intptr_t>(output.Begin(std::bit_cast<std::byte*>(starts[stream])));
      }
      if (const auto fault = part_.Invoke()) return fault;
      for (auto& [stream, output] : outputs_) output.Commit(count * SpanOf(stream));
      Advance(starts, inner_, count);
      left -= count;
    }
    return std::nullopt;
  }

  void SetPart(const Dims& starts, int64_t count) {
    part_.extent(inner_) = count;
    for (int stream = 0; stream < starts.size(); ++stream) part_.start(stream) = starts[stream];
  }

  const KernelCall& call_;
  const Kernel& kernel_;
  KernelFunction aligned_;
  const int inner_ = kernel_.vector_loop;
  const int step_ = kernel_.loops[inner_].step;
  KernelCall part_;
  int64_t strip_length_;
  std::vector<std::pair<int, StreamingOutput>> outputs_;
};

}  // namespace

std::optional<KernelFault> RunStreamed(const KernelCall& call, KernelFunction aligned) {
  return StreamedRun(call, aligned).Run();
}

}  // namespace bitlathe
