#include "runtime/engine.h"

#include <gtest/gtest.h>

#include <numeric>
#include <thread>
#include <vector>

#include "runtime/footprint.h"
#include "runtime/guarded.h"

namespace bitlathe {
namespace {

using Values = std::vector<Bits>;

Tensor Bytes(const Values& values) {
  Tensor tensor = Tensor::Allocate({DType::kUint8, {std::ssize(values)}});
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.Set(i, values[i]);
  return tensor;
}

Values ValuesOf(const Tensor& tensor) {
  Values values(tensor.type().element_count());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = tensor.At(i);
  return values;
}

Tensor Int(int64_t value) { return Tensor::Scalar(DType::kInt64, value); }

Tensor Part(const Tensor& bytes, int64_t start, int64_t count, int64_t step = 1) {
  return *ViewOfBytes(bytes, {DType::kUint8, {count}}, {step}, start);
}

class EngineTest : public testing::TestWithParam<v1::EngineKind> {
 protected:
  void Restart(Engine::Options options) { engine_ = *Engine::Create(std::move(options)); }

  StatusOr<Call> Run(const std::string& function, std::vector<Argument> arguments,
                     std::vector<Tensor> outputs = {}) {
    v1::Program program;
    program.mutable_text()->set_source("import numpy as np\nimport bitlathe as bl\ndef " + function + "\n");
    Call call{.arguments = std::move(arguments), .outputs = std::move(outputs)};
    call.options.set_engine(GetParam());
    BITLATHE_ASSIGN(call.program, engine_->programs().Register(program, &call.report));
    BITLATHE_TRY(engine_->Prepare(call));
    BITLATHE_TRY(engine_->Run(call));
    return call;
  }

  std::unique_ptr<Engine> engine_ = *Engine::Create({});
};

INSTANTIATE_TEST_SUITE_P(Engines, EngineTest,
                         testing::Values(v1::ENGINE_KIND_INTERPRETER, v1::ENGINE_KIND_JIT),
                         [](const auto& test) { return v1::EngineKind_Name(test.param); });

TEST_P(EngineTest, APlanServesNewValuesInAnyOrder) {
  const std::string subtract = "f(a, b): return a - b";
  EXPECT_FALSE(Run(subtract, {{"a", Bytes({5, 6})}, {"b", Bytes({1, 1})}})->report.plan_cache_hit());
  const Call call = *Run(subtract, {{"b", Bytes({2, 3})}, {"a", Bytes({9, 9})}});
  EXPECT_TRUE(call.report.program_cache_hit());
  EXPECT_TRUE(call.report.plan_cache_hit());
  EXPECT_EQ(call.report.engine(), GetParam());
  EXPECT_EQ(call.report.kernels_compiled(), 0);
  EXPECT_EQ(ValuesOf(call.outputs[0]), Values({7, 6}));
}

TEST_P(EngineTest, StridesArePartOfTheKey) {
  const Tensor x = Bytes({1, 2, 3, 4});
  EXPECT_EQ(ValuesOf(Run("f(x): return x + 1", {{"x", Part(x, 0, 2)}})->outputs[0]), Values({2, 3}));
  EXPECT_EQ(ValuesOf(Run("f(x): return x + 1", {{"x", Part(x, 3, 2, -2)}})->outputs[0]), Values({5, 3}));
}

TEST_P(EngineTest, EachValueThatDecidesAShapeKeepsItsPlan) {
  const Values all = {4, 5, 6, 7};
  for (const bool is_repeat : {false, true}) {
    for (const int n : {1, 3, 2}) {
      const Call call = *Run("f(x, n): return x[:n]", {{"x", Bytes(all)}, {"n", Int(n)}});
      EXPECT_EQ(call.report.plan_cache_hit(), is_repeat);
      EXPECT_EQ(ValuesOf(call.outputs[0]), Values(all.begin(), all.begin() + n));
    }
  }
}

TEST_P(EngineTest, TheCachesAreBounded) {
  Restart({.max_programs = 1, .max_plans = 1});
  const std::string id = Run("f(x): return x", {{"x", Int(1)}})->program->id;
  ASSERT_TRUE(Run("g(x): return x", {{"x", Int(1)}}).ok());
  v1::Report report;
  EXPECT_TRUE(absl::IsNotFound(engine_->programs().Find(id, &report).status()));
  EXPECT_FALSE(Run("f(x): return x", {{"x", Int(1)}})->report.plan_cache_hit());
}

TEST_P(EngineTest, OutputsPastTheLimitAreRefusedBeforeAllocation) {
  const Status status = Run("f(x): return np.broadcast_to(x, (2**56,))", {{"x", Int(1)}}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_NE(status.message().find("--max-output-bytes"), absl::string_view::npos) << status;
}

TEST_P(EngineTest, ADestinationOfTheWrongTypeIsRefused) {
  EXPECT_EQ(Run("f(x): return {'y': x}", {{"x", Bytes({1, 2})}}, {Bytes({0})}).status().message(),
            "output 'y' is uint8[2], but its destination is uint8[1]");
}

TEST_P(EngineTest, AnOutputThatOverlapsAnInputGetsWhatACopyWould) {
  Values values(1000);
  std::iota(values.begin(), values.end(), 0);
  const Tensor x = Bytes(values);
  const Values before = ValuesOf(x);
  ASSERT_TRUE(Run("f(x): return x[::-1]", {{"x", x}}, {x}).ok());
  EXPECT_EQ(ValuesOf(x), Values(before.rbegin(), before.rend()));

  const Tensor y = Bytes({1, 2, 3, 4, 5});
  ASSERT_TRUE(Run("f(x): return x * 2", {{"x", Part(y, 0, 4)}}, {Part(y, 1, 4)}).ok());
  EXPECT_EQ(ValuesOf(y), Values({1, 2, 4, 6, 8}));
}

TEST_P(EngineTest, OutputsMaySwapTheirInputs) {
  const Tensor a = Bytes({1, 2});
  const Tensor b = Bytes({3, 4});
  ASSERT_TRUE(Run("f(a, b): return b, a", {{"a", a}, {"b", b}}, {a, b}).ok());
  EXPECT_EQ(ValuesOf(a), Values({3, 4}));
  EXPECT_EQ(ValuesOf(b), Values({1, 2}));
}

TEST_P(EngineTest, ADestinationMayBeStrided) {
  const Tensor out = Bytes({9, 9, 9, 9});
  ASSERT_TRUE(Run("f(x): return x + 1", {{"x", Bytes({1, 2})}}, {Part(out, 3, 2, -2)}).ok());
  EXPECT_EQ(ValuesOf(out), Values({9, 3, 9, 2}));
}

TEST_P(EngineTest, AWindowUpdateInPlaceComputesOnlyTheWindow) {
  Restart({.max_output_bytes = 20});  // Too little for a copy of x.
  const std::string update = "f(x, u, i): return bl.dynamic_update_slice(x, u, [i])";
  const Tensor x = Bytes(Values(100, 0));
  Values expected(100, 0);
  for (const auto& [start, clamped] : {std::pair{7, 7}, {-3, 0}, {500, 98}}) {
    ASSERT_EQ(Run(update, {{"x", x}, {"u", Bytes({1, 2})}, {"i", Int(start)}}, {x}).status(), OkStatus());
    expected[clamped] = 1;
    expected[clamped + 1] = 2;
    EXPECT_EQ(ValuesOf(x), expected);
  }
  EXPECT_FALSE(Run(update, {{"x", x}, {"u", Bytes({1, 2})}, {"i", Int(0)}}).ok());
}

TEST_P(EngineTest, ChainedUpdatesInPlaceSeeEachOther) {
  const std::string chain = "f(x):\n y = x.copy()\n y[1:3] = x[0:2]\n y[4:0:-2] += 10\n return y, x[1:3] + 0";
  const Tensor x = Bytes({1, 2, 3, 4, 5, 6});
  const Call call = *Run(chain, {{"x", x}}, {x});
  EXPECT_EQ(ValuesOf(x), Values({1, 1, 12, 4, 15, 6}));
  EXPECT_EQ(ValuesOf(call.outputs[1]), Values({2, 3}));
}

TEST_P(EngineTest, AFailureLeavesAnAliasedInputAsItWas) {
  const Tensor x = Bytes({1, 0, 9});
  EXPECT_TRUE(absl::IsInvalidArgument(Run("f(x): return x[x]", {{"x", x}}, {x}).status()));
  EXPECT_EQ(ValuesOf(x), Values({1, 0, 9}));
}

TEST_P(EngineTest, ThreadsShareItWhilePlansAreEvicted) {
  Restart({.max_plans = 2});
  std::vector<std::jthread> threads;
  for (int n = 1; n <= 4; ++n) {
    threads.emplace_back([this, n] {
      for (Bits i = 0; i < 50; ++i) {
        EXPECT_EQ(ValuesOf(Run("f(x): return x + 1", {{"x", Bytes(Values(n, i))}})->outputs[0]),
                  Values(n, i + 1));
      }
    });
  }
}

TEST(Engine, InterpretsAProgramWhosePlanWouldBeQuadratic) {
  v1::Program program;
  program.mutable_text()->set_source(
      "import numpy as np\n"
      "def f(x):\n"
      " y = np.concatenate([x * np.int64(k) for k in range(600)])\n"
      " return [y[k:] for k in range(600)]\n");
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  Call call{.arguments = {{"x", Bytes({3})}}};
  call.program = *engine->programs().Register(program, &call.report);
  ASSERT_EQ(engine->Prepare(call), OkStatus());
  const Status refusal = engine->Compile(call);
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_NE(refusal.message().find("planning the program's loops"), absl::string_view::npos) << refusal;
  ASSERT_EQ(engine->Run(call), OkStatus());
  EXPECT_EQ(call.report.engine(), v1::ENGINE_KIND_INTERPRETER);
  EXPECT_EQ(ValuesOf(call.outputs[598]), Values({1794, 1797}));
}

TEST(Guarded, TurnsExceptionsIntoStatuses) {
  EXPECT_TRUE(absl::IsInternal(Guarded([]() -> Status { BITLATHE_UNREACHABLE(); })));
  EXPECT_TRUE(absl::IsResourceExhausted(Guarded([]() -> Status { throw std::bad_alloc(); })));
}

}  // namespace
}  // namespace bitlathe
