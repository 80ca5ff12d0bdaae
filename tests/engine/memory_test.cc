#include <gtest/gtest.h>

#include <memory>

#include "compiler/base/buffer_pool.h"
#include "compiler/base/footprint.h"
#include "runtime/programs/lru_cache.h"

namespace bitlathe {
namespace {

constexpr int64_t kMiB = 1 << 20;

TensorType Bytes(int64_t count) { return {DType::kUint8, {count}}; }

TEST(BufferPool, ReusesABufferOnlyOnceItIsFree) {
  BufferPool pool(64 * kMiB);
  Tensor first = *pool.Allocate(Bytes(3 * kMiB));
  first.Set(5, 42);
  const Tensor second = *pool.Allocate(Bytes(3 * kMiB));
  EXPECT_NE(second.data(), first.data());
  EXPECT_EQ(reinterpret_cast<uintptr_t>(second.data()) % (2 * kMiB), 0);
  first = {};
  EXPECT_EQ(pool.Allocate(Bytes(3 * kMiB - 100))->At(5), 42);
}

TEST(BufferPool, KeepsNoMoreThanItsBudget) {
  BufferPool pool(5 * kMiB);
  pool.Allocate(Bytes(4 * kMiB))->Set(0, 1);
  pool.Allocate(Bytes(2 * kMiB))->Set(0, 2);
  EXPECT_EQ(pool.Allocate(Bytes(2 * kMiB))->At(0), 2);
  EXPECT_EQ(pool.Allocate(Bytes(4 * kMiB))->At(0), 0);  // Fresh pages.
}

TEST(BufferPool, ATensorOutlivesThePool) {
  const Tensor tensor = *BufferPool(kMiB).Allocate(Bytes(kMiB));
  tensor.Set(kMiB - 1, 7);
  EXPECT_EQ(tensor.At(kMiB - 1), 7);
}

TEST(BufferPool, ReportsWhatTheSystemRefuses) {
  EXPECT_TRUE(absl::IsResourceExhausted(BufferPool(0).Allocate(Bytes(kMaxTensorBytes)).status()));
}

TEST(LruCache, EvictsTheLeastRecentlyUsed) {
  LruCache<int> cache(2, 1000);
  cache.Insert("a", std::make_shared<int>(1), 0);
  cache.Insert("b", std::make_shared<int>(2), 0);
  EXPECT_EQ(*cache.Find("a"), 1);
  cache.Insert("c", std::make_shared<int>(3), 0);
  EXPECT_EQ(cache.Find("b"), nullptr);
  EXPECT_EQ(*cache.Find("a"), 1);
}

TEST(LruCache, CountsAReplacedValueOnce) {
  LruCache<int> cache(100, 1000);
  cache.Insert("a", std::make_shared<int>(1), 400);
  cache.Insert("b", std::make_shared<int>(2), 400);
  cache.Insert("b", std::make_shared<int>(3), 500);
  EXPECT_EQ(cache.size(), 2);
  EXPECT_EQ(*cache.Find("b"), 3);
  cache.Insert("c", std::make_shared<int>(4), 400);
  EXPECT_EQ(cache.Find("a"), nullptr);
}

TEST(Footprint, AViewMayTouchBothEndsAndNoMore) {
  const Tensor bytes = Tensor::Allocate(Bytes(12));
  const TensorType type{DType::kUint16, {2, 3}};
  EXPECT_TRUE(ViewOfBytes(bytes, type, {}, 0).ok());
  EXPECT_TRUE(ViewOfBytes(bytes, type, {-6, 2}, 6).ok());
  EXPECT_FALSE(ViewOfBytes(bytes, type, {}, 1).ok());
  EXPECT_FALSE(ViewOfBytes(bytes, type, {-6, 2}, 5).ok());
  EXPECT_FALSE(ViewOfBytes(bytes, type, {INT64_MIN, INT64_MIN}, 0).ok());
  EXPECT_FALSE(ViewOfBytes(bytes, type, {}, INT64_MAX).ok());
  EXPECT_EQ(ViewOfBytes(bytes, {DType::kUint8, {1, 3}}, {INT64_MAX, 1}, 0)->strides(), Dims({3, 1}));
}

TEST(Footprint, NeighboursDoNotOverlap) {
  const Tensor bytes = Tensor::Allocate(Bytes(12));
  const Tensor low = *ViewOfBytes(bytes, Bytes(6), {-1}, 5);
  EXPECT_FALSE(MayOverlap(low, *ViewOfBytes(bytes, Bytes(6), {}, 6)));
  EXPECT_TRUE(MayOverlap(low, *ViewOfBytes(bytes, Bytes(6), {}, 5)));
  EXPECT_FALSE(MayOverlap(low, *ViewOfBytes(bytes, Bytes(0), {}, 2)));
}

}  // namespace
}  // namespace bitlathe
