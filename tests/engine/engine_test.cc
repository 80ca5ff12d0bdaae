#include "runtime/engine.h"

#include <gtest/gtest.h>

#include <numeric>
#include <thread>
#include <vector>

#include "compiler/base/footprint.h"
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

struct Outcome {
  CallReport report;
  std::string program_id;
  MemoryNeed memory;
  Tensors outputs;
};

StatusOr<std::shared_ptr<const RegisteredProgram>> Register(Engine& engine, const std::string& function,
                                                            CallReport& report) {
  const std::string text = "import numpy as np\nimport bitlathe as bl\ndef " + function + "\n";
  return engine.programs().Register(text, [&] { return ParseProgramText(text, "<program>", ""); }, report);
}

StatusOr<Outcome> RunOn(Engine& engine, Strategy strategy, const std::string& function,
                        std::vector<Argument> arguments, Tensors destinations = {}) {
  Outcome outcome;
  BITLATHE_ASSIGN(const auto program, Register(engine, function, outcome.report));
  outcome.program_id = program->id;
  BITLATHE_ASSIGN(const PreparedCall call,
                  engine.Prepare({program, std::move(arguments), std::move(destinations)}, outcome.report));
  BITLATHE_ASSIGN(const Runnable runnable, engine.Load(call.program, strategy, outcome.report));
  outcome.memory = Engine::MemoryFor(runnable, call.operands);
  BITLATHE_ASSIGN(outcome.outputs, engine.Run(runnable, call.operands, outcome.report));
  return outcome;
}

class EngineTest : public testing::TestWithParam<Strategy> {
 protected:
  void Restart(Engine::Options options) { engine_ = *Engine::Create(std::move(options)); }

  StatusOr<Outcome> Run(const std::string& function, std::vector<Argument> arguments,
                        Tensors destinations = {}) {
    return RunOn(*engine_, GetParam(), function, std::move(arguments), std::move(destinations));
  }

  std::unique_ptr<Engine> engine_ = *Engine::Create({});
};

INSTANTIATE_TEST_SUITE_P(Engines, EngineTest, testing::Values(Strategy::kInterpret, Strategy::kCompile),
                         [](const auto& test) {
                           return test.param == Strategy::kCompile ? "Kernels" : "Interpreter";
                         });

TEST_P(EngineTest, APlanServesNewValuesInAnyOrder) {
  const std::string subtract = "f(a, b): return a - b";
  EXPECT_FALSE(Run(subtract, {{"a", Bytes({5, 6})}, {"b", Bytes({1, 1})}})->report.plan_cache_hit);
  const Outcome call = *Run(subtract, {{"b", Bytes({2, 3})}, {"a", Bytes({9, 9})}});
  EXPECT_TRUE(call.report.program_cache_hit);
  EXPECT_TRUE(call.report.plan_cache_hit);
  EXPECT_EQ(call.report.runner == CallReport::Runner::kKernels, GetParam() == Strategy::kCompile);
  EXPECT_EQ(call.report.kernels.compiled, 0);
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
      const Outcome call = *Run("f(x, n): return x[:n]", {{"x", Bytes(all)}, {"n", Int(n)}});
      EXPECT_EQ(call.report.plan_cache_hit, is_repeat);
      EXPECT_EQ(ValuesOf(call.outputs[0]), Values(all.begin(), all.begin() + n));
    }
  }
}

TEST_P(EngineTest, TheCachesAreBounded) {
  Restart({.max_programs = 1, .max_plans = 1});
  const std::string id = Run("f(x): return x", {{"x", Int(1)}})->program_id;
  ASSERT_TRUE(Run("g(x): return x", {{"x", Int(1)}}).ok());
  CallReport report;
  EXPECT_TRUE(absl::IsNotFound(engine_->programs().Find(id, report).status()));
  EXPECT_FALSE(Run("f(x): return x", {{"x", Int(1)}})->report.plan_cache_hit);
}

TEST_P(EngineTest, AnOutputThatTheMachineCannotHoldIsRefused) {
  const Status status = Run("f(x): return np.broadcast_to(x, (2**56,))", {{"x", Int(1)}}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_NE(status.message().find("out of memory"), absl::string_view::npos) << status;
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
  const std::string update = "f(x, u, i): return bl.dynamic_update_slice(x, u, [i])";
  const Tensor x = Bytes(Values(100, 0));
  Values expected(100, 0);
  for (const auto& [start, clamped] : {std::pair{7, 7}, {-3, 0}, {500, 98}}) {
    EXPECT_LT(Run(update, {{"x", x}, {"u", Bytes({1, 2})}, {"i", Int(start)}}, {x})->memory.result_bytes, 20);
    expected[clamped] = 1;
    expected[clamped + 1] = 2;
    EXPECT_EQ(ValuesOf(x), expected);
  }
  EXPECT_EQ(Run(update, {{"x", x}, {"u", Bytes({1, 2})}, {"i", Int(0)}})->memory.result_bytes, 100);
}

TEST_P(EngineTest, ChainedUpdatesInPlaceSeeEachOther) {
  const std::string chain = "f(x):\n y = x.copy()\n y[1:3] = x[0:2]\n y[4:0:-2] += 10\n return y, x[1:3] + 0";
  const Tensor x = Bytes({1, 2, 3, 4, 5, 6});
  const Outcome call = *Run(chain, {{"x", x}}, {x});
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
  const std::string function =
      "f(x):\n"
      " y = np.concatenate([x if k % 2 else np.uint8([k // 4]) for k in range(600)])\n"
      " return [y[k:] for k in range(600)]";
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  const Status refusal = RunOn(*engine, Strategy::kCompile, function, {{"x", Bytes({3})}}).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_NE(refusal.message().find("planning the program's loops"), absl::string_view::npos) << refusal;
  const Outcome call = RunOn(*engine, Strategy::kQuickest, function, {{"x", Bytes({3})}}).value();
  EXPECT_EQ(call.report.runner, CallReport::Runner::kInterpreter);
  EXPECT_EQ(ValuesOf(call.outputs[598]), Values({149, 3}));
}

TEST(Engine, ExplainsThePlanOfAnUpdateInPlace) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  CallReport report;
  const auto program = Register(*engine, "f(x):\n y = x.copy()\n y[3:5] += 1\n return y", report).value();
  const Tensor x = Bytes(Values(100, 0));
  const auto writes_window = [&](const Tensors& destinations) {
    const std::string loops =
        engine->Explain({program, {{"x", x}}, destinations}, Stage::kLoops, report).value();
    return loops.find(".window") != std::string::npos;
  };
  EXPECT_TRUE(writes_window({x}));
  EXPECT_FALSE(writes_window({}));
}

TEST(Guarded, TurnsExceptionsIntoStatuses) {
  EXPECT_TRUE(absl::IsInternal(Guarded([]() -> Status { BITLATHE_UNREACHABLE(); })));
  EXPECT_TRUE(absl::IsResourceExhausted(Guarded([]() -> Status { throw std::bad_alloc(); })));
}

}  // namespace
}  // namespace bitlathe
