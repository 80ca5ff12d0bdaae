#include "server/admission/admission.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "runtime/guarded.h"

namespace bitlathe::server {
namespace {

void WaitUntil(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST(Gate, ALaterRequestThatWouldFitDoesNotPassALargerOne) {
  WaitingRoom room;
  Gate gate(800, "bytes", &room);
  Gate::Pass held = *gate.Enter(400);
  auto large = std::async([&] { return *gate.Enter(700); });
  WaitUntil([&] { return room.waiting == 1; });
  auto medium = std::async([&] { return *gate.Enter(100); });
  WaitUntil([&] { return room.waiting == 2; });
  EXPECT_TRUE(gate.Enter(25).ok());  // By the side lane.

  held = nullptr;
  held = large.get();
  EXPECT_EQ(gate.used(), 700);
  held = nullptr;
  held = medium.get();
  EXPECT_EQ(gate.used(), 100);
}

TEST(Gate, NeverLetsInMoreThanItsCapacity) {
  WaitingRoom room;
  Gate gate(800, "bytes", &room);
  std::atomic<int64_t> inside = 0;
  std::vector<std::jthread> threads;
  for (const int64_t amount : {20, 25, 25, 300, 400, 700}) {
    threads.emplace_back([&, amount] {
      for (int i = 0; i < 200; ++i) {
        const Gate::Pass pass = *gate.Enter(amount);
        EXPECT_LE(inside += amount, 800);
        std::this_thread::yield();
        inside -= amount;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(gate.used(), 0);
  EXPECT_EQ(gate.Enter(701).status().message(), "the request needs 701 bytes, and one may have 700");
}

TEST(Admission, EveryKindOfBytesCountsInTheTotal) {
  constexpr int64_t kPart = 2 << 20;
  Admission admission({.max_total_bytes = 5 * kPart});
  const Quota kept = admission.total().Part(INT32_MAX, 0, "bytes");
  CallReport report;
  const std::vector<std::function<StatusOr<Gate::Pass>()>> kinds = {
      [&] { return admission.AdmitInflated(kPart); }, [&] { return admission.AdmitMessage(kPart); },
      [&] { return admission.AdmitInputs(kPart, &report); },
      [&] { return admission.AdmitResults(kPart, &report); }, [&] { return kept.Take(kPart); }};
  std::vector<Gate::Pass> held;
  for (const auto& take : kinds) held.push_back(take().value());
  for (size_t i = 0; i < kinds.size(); ++i) {
    EXPECT_EQ(kinds[i]().status(),
              Busy("it has no free bytes for requests and what is kept (--memory-bytes)"));
    EXPECT_EQ(admission.in_flight_bytes(), 2 * kPart);
    held[i] = nullptr;
    held[i] = kinds[i]().value();
  }
  EXPECT_EQ(admission.room().refused, 5);
}

TEST(Admission, LongPlansTakeTurnsAndShortOnesDoNot) {
  Admission admission({.max_planners = 1});
  std::atomic<bool> is_over = false;
  const auto plan_until_over = [&] {
    CallReport report;
    return Guarded([&] {
      const Admission::Planning planning(admission, &report);
      WaitUntil([&] {
        Checkpoint();
        return is_over.load();
      });
      return OkStatus();
    });
  };
  auto first = std::async(plan_until_over);
  auto second = std::async(plan_until_over);
  WaitUntil([&] { return admission.room().waiting == 1; });
  CallReport report;
  {
    const Admission::Planning planning(admission, &report);
    Checkpoint();
  }
  EXPECT_EQ(report.queue_seconds, 0);
  is_over = true;
  EXPECT_EQ(first.get(), OkStatus());
  EXPECT_EQ(second.get(), OkStatus());
}

}  // namespace
}  // namespace bitlathe::server
