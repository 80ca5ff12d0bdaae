#include "compiler/base/buffer_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <list>
#include <mutex>
#include <utility>

namespace bitlathe {
namespace {

// Below this, malloc already reuses its memory.
constexpr int64_t kMinPooledBytes = int64_t{64} << 10;
constexpr int64_t kHugePage = int64_t{2} << 20;

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// Eight sizes to a doubling, so that requests of similar size share buffers.
int64_t SizeClass(int64_t bytes) {
  const int64_t rounded = RoundUp(bytes, static_cast<int64_t>(std::bit_floor<uint64_t>(bytes) / 8));
  return rounded > kHugePage / 2 ? RoundUp(rounded, kHugePage) : rounded;
}

// Anonymous pages. They are null if the system refused.
class Block {
 public:
  explicit Block(int64_t size) : size_(size) {
    // A huge page needs an aligned address, so map more and trim both ends.
    const int64_t slack = size >= kHugePage ? kHugePage : 0;
    void* mapping = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return;
    data_ = static_cast<std::byte*>(mapping);
    if (slack == 0) return;
    const auto address = reinterpret_cast<intptr_t>(mapping);
    const int64_t head = RoundUp(address, kHugePage) - address;
    if (head > 0) munmap(data_, head);
    data_ += head;
    munmap(data_ + size, slack - head);
    madvise(data_, size, MADV_HUGEPAGE);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    if (data_ != nullptr) munmap(data_, size_);
  }

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  int64_t size_;
};

// Blocks move between lists by splicing, so giving one back cannot fail.
using Blocks = std::list<Block>;

}  // namespace

struct BufferPool::State {
  // One block of this size, or none.
  Blocks Take(int64_t size) {
    Blocks taken;
    const std::scoped_lock lock(mutex);
    if (auto found = std::ranges::find(idle, size, &Block::size); found != idle.end()) {
      idle_bytes -= size;
      taken.splice(taken.begin(), idle, found);
    }
    return taken;
  }

  // Leaves in `blocks` what no longer fits, for the caller to unmap outside the lock.
  void GiveBack(Blocks& blocks) {
    if (blocks.front().size() > max_idle_bytes) return;
    const std::scoped_lock lock(mutex);
    idle_bytes += blocks.front().size();
    idle.splice(idle.begin(), blocks);
    while (idle_bytes > max_idle_bytes) {
      idle_bytes -= idle.back().size();
      blocks.splice(blocks.end(), idle, std::prev(idle.end()));
    }
  }

  int64_t max_idle_bytes = 0;
  std::mutex mutex;
  Blocks idle;  // The most recently used first, since its lines may still be in cache.
  int64_t idle_bytes = 0;
};

BufferPool::BufferPool(int64_t max_idle_bytes) : state_(std::make_shared<State>()) {
  state_->max_idle_bytes = max_idle_bytes;
}

int64_t BufferPool::BytesTakenBy(int64_t bytes) { return bytes < kMinPooledBytes ? bytes : SizeClass(bytes); }

int64_t BufferPool::idle_bytes() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->idle_bytes;
}

StatusOr<Tensor> BufferPool::Allocate(TensorType type) {
  if (type.byte_size() < kMinPooledBytes) return Tensor::Allocate(std::move(type));

  const int64_t size = SizeClass(type.byte_size());
  Blocks blocks = state_->Take(size);
  if (blocks.empty()) blocks.emplace_back(size);
  std::byte* data = blocks.front().data();
  if (data == nullptr) {
    return absl::ResourceExhaustedError(fmt::format("out of memory for {}", ToString(type)));
  }
  std::shared_ptr<void> owner(
      data, [state = state_, blocks = std::move(blocks)](void*) mutable { state->GiveBack(blocks); });
  return Tensor(std::move(type), data, std::move(owner));
}

}  // namespace bitlathe
