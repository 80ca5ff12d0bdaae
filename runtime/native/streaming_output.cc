#include "runtime/native/streaming_output.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace bitlathe {
namespace {

#ifdef __x86_64__
__attribute__((target("avx"))) void StreamWithAvx(std::byte* to, const std::byte* from, int64_t bytes) {
  auto* out = reinterpret_cast<__m256i*>(to);
  const auto* in = reinterpret_cast<const __m256i*>(from);
  for (; bytes > 0; bytes -= kCacheLineBytes, in += 2, out += 2) {
    _mm256_stream_si256(out, in[0]);
    _mm256_stream_si256(out + 1, in[1]);
  }
}

void StreamLines(std::byte* to, const std::byte* from, int64_t bytes) {
  if (__builtin_cpu_supports("avx")) return StreamWithAvx(to, from, bytes);
  std::memcpy(to, from, bytes);
}
void OrderStreamedLines() { _mm_sfence(); }
#else
// AArch64 cores stream by themselves when they see whole lines being written.
void StreamLines(std::byte* to, const std::byte* from, int64_t bytes) { std::memcpy(to, from, bytes); }
void OrderStreamedLines() {}
#endif

}  // namespace

StreamingOutput::StreamingOutput(int64_t capacity) : staging_(capacity / kCacheLineBytes + 3) {}

std::byte* StreamingOutput::Begin(std::byte* destination) {
  if (destination != line_ + end_) {
    WritePartialLine();
    begin_ = end_ = static_cast<int64_t>(reinterpret_cast<uintptr_t>(destination) % kCacheLineBytes);
    line_ = destination - begin_;
  }
  return staged() + end_;
}

void StreamingOutput::Commit(int64_t count) {
  end_ += count;
  const int64_t whole = end_ / kCacheLineBytes * kCacheLineBytes;
  if (whole == 0) return;
  int64_t first = 0;
  if (begin_ != 0) {  // The line's other bytes are not ours.
    std::memcpy(line_ + begin_, staged() + begin_, kCacheLineBytes - begin_);
    first = kCacheLineBytes;
  }
  StreamLines(line_ + first, staged() + first, whole - first);
  staging_[0] = staging_[whole / kCacheLineBytes];
  line_ += whole;
  begin_ = 0;
  end_ -= whole;
}

void StreamingOutput::WritePartialLine() {
  if (end_ > begin_) std::memcpy(line_ + begin_, staged() + begin_, end_ - begin_);
  begin_ = end_;
}

void StreamingOutput::Finish() {
  WritePartialLine();
  OrderStreamedLines();
}

}  // namespace bitlathe
