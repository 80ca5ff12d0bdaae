// The C++ client, against a server in the same process.
#include "client/cpp/client.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "server/server.h"

namespace bitlathe::client {
namespace {

Program Function(const std::string& text) {
  return Program::FromText("import numpy as np\ndef " + text + "\n");
}

// start, start + 1, ... in row-major order.
Tensor Fill(const Tensor& tensor, Bits start = 0) {
  for (int64_t i = 0; i < tensor.type().element_count(); ++i) tensor.Set(i, start + i);
  return tensor;
}

Tensor Count(const Shape& shape, Bits start = 0) {
  return Fill(Tensor::Allocate({DType::kUint32, shape}), start);
}

Tensor Viewed(const Tensor& tensor, const View& view) {
  const Layout layout = Layout{tensor.shape(), tensor.strides()}.Viewed(view);
  return {{tensor.dtype(), layout.shape}, layout.strides, tensor.data() + layout.offset, tensor.owner()};
}

bool Same(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() &&
         std::memcmp(a.RowMajor().data(), b.RowMajor().data(), a.type().byte_size()) == 0;
}

class ClientTest : public testing::Test {
 protected:
  void SetUp() override { Restart({}); }

  void Restart(server::ServerOptions options) {
    server_.reset();
    options.listen = {address_, "127.0.0.1:0"};
    options.engine.default_strategy = Strategy::kInterpret;
    server_ = *server::Server::Start(std::move(options));
  }

  int64_t Traffic() const {
    const v1::Stats stats = *client_.Stats();
    return stats.received_bytes() + stats.sent_bytes();
  }

  const std::string address_ = fmt::format("unix:/tmp/bitlathe-client-test-{}.sock", getpid());
  std::unique_ptr<server::Server> server_;
  const Client client_{address_};
  const Program increment_ = Function("f(x): return x + 1");
  const Program identity_ = Function("f(x): return x");
};

TEST_F(ClientTest, SendsAProgramOnceAndAgainWhenTheServerHasLostIt) {
  const Request request{Function("f(x): return x + 1  # " + std::string(50'000, '.')), {{"x", Count({3})}}};
  ASSERT_TRUE(client_.Execute(request).ok());
  const int64_t before = Traffic();
  EXPECT_TRUE(client_.Execute(request)->report.program_cache_hit());
  EXPECT_LT(Traffic() - before, 1000);

  Restart({});
  const Result result = *client_.Execute(request);
  EXPECT_FALSE(result.report.program_cache_hit());
  EXPECT_TRUE(Same(result.outputs[0].tensor, Count({3}, 1)));
}

TEST_F(ClientTest, SendsTensorsOfAnyStridesInlineOrInChunks) {
  const Tensor x = Count({700, 900});
  for (const int64_t limit : {1 << 24, 1000}) {
    const Client client(address_, {.max_inline_bytes = limit});
    for (const View& view : {View::Identity(x.shape()), View::Permute(x.shape(), {1, 0}),
                             View::Slice(x.shape(), 0, 699, 700, -1), View::Slice(x.shape(), 1, 1, 300, 3),
                             View::Slice(x.shape(), 1, 0, 0), View::Broadcast(x.shape(), {2, 700, 900})}) {
      const Result result = *client.Execute({identity_, {{"x", Viewed(x, view)}}});
      EXPECT_TRUE(Same(result.outputs[0].tensor, Viewed(x, view)));
    }
  }
}

TEST_F(ClientTest, ALargeOutputOfASmallRequestComesInChunks) {
  Progress last{};
  const Client client(address_,
                      {.max_inline_bytes = 1000, .on_progress = [&](const Progress& now) { last = now; }});
  const Program count = Function("f(x): return x, np.arange(600_000, dtype=np.uint32) + x");
  const Result result = *client.Execute({count, {{"x", Count({}, 5)}}});
  EXPECT_TRUE(Same(result.outputs[0].tensor, Count({}, 5)));
  EXPECT_TRUE(Same(result.outputs[1].tensor, Count({600'000}, 5)));
  EXPECT_EQ(last.done_bytes, 2'400'004);
  EXPECT_EQ(last.total_bytes, 2'400'004);
  EXPECT_EQ(client.Stats()->interpreter_runs(), 1);
}

TEST_F(ClientTest, FillsTheCallersOwnStridedTensor) {
  const Tensor out = Viewed(Count({4, 3}), View::Permute({4, 3}, {1, 0}));
  ASSERT_TRUE(client_.Execute({increment_, {{"x", Count({3, 4})}}, {}, {out}}).ok());
  EXPECT_TRUE(Same(out, Count({3, 4}, 1)));
  EXPECT_TRUE(
      absl::IsInvalidArgument(client_.Execute({increment_, {{"x", Count({5})}}, {}, {out}}).status()));
}

TEST_F(ClientTest, PreparesAndExplainsFromTypesAlone) {
  const Request request{increment_, {{"x", Tensor({DType::kUint8, {1 << 30}}, nullptr, nullptr)}}};
  EXPECT_EQ(ToString(client_.Prepare(request)->outputs[0].tensor.type()), "uint8[1073741824]");
  EXPECT_NE(client_.Explain(request, v1::STAGE_GRAPH)->find("add"), std::string::npos);
  EXPECT_EQ(client_.Execute(request).status().message(), "input 'x' has a type but no data");
}

TEST_F(ClientTest, SharedMemoryCrossesNoSocket) {
  for (const std::string& address : server_->addresses()) {
    const Client client(address);
    const Tensor x = Fill(*client.AllocateShared({DType::kUint32, {400'000}}));
    const Tensor half = Viewed(x, View::Slice(x.shape(), 0, 200'000, 200'000));
    const int64_t before = Traffic();
    ASSERT_TRUE(client.Execute({increment_, {{"x", half}}, {}, {half}}).ok());
    EXPECT_LT(Traffic() - before, 1000);
    EXPECT_TRUE(Same(half, Count({200'000}, 200'001)));
    EXPECT_EQ(x.At(199'999), 199'999);
  }
  while (client_.Stats()->shared_regions() > 0) std::this_thread::yield();
}

TEST_F(ClientTest, SharedMemorySurvivesARestartAndFallsBackToInline) {
  const Tensor x = Fill(*client_.AllocateShared({DType::kUint32, {10}}));
  const Request request{increment_, {{"x", x}}, {}, {x}};
  Restart({});
  ASSERT_TRUE(client_.Execute(request).ok());
  EXPECT_EQ(client_.Stats()->shared_regions(), 1);

  Restart({.max_shared_bytes = 0});
  ASSERT_TRUE(client_.Execute(request).ok());
  EXPECT_FALSE(client_.IsShared(x));
  EXPECT_FALSE(client_.IsShared(*client_.AllocateShared(x.type())));
  EXPECT_TRUE(Same(x, Count({10}, 2)));
}

TEST_F(ClientTest, ResidentTensorsAreInputsDestinationsAndViews) {
  const Resident x = *client_.Put(Count({600'000}));
  const Resident kept = *client_.Execute({increment_, {{"x", x}}, {}, {Keep()}})->outputs[0].resident;
  EXPECT_TRUE(Same(*client_.Get(kept), Count({600'000}, 1)));

  ASSERT_TRUE(
      client_.Execute({identity_, {{"x", *x.Slice(0, 9, 3, -1)}}, {}, {*kept.Slice(0, 2, 3, -1)}}).ok());
  EXPECT_TRUE(Same(*client_.Get(*kept.Slice(0, 0, 3)), Count({3}, 7)));
  EXPECT_FALSE(x.Slice(0, 599'999, 2).ok());

  EXPECT_EQ(client_.List()->size(), 2);
  EXPECT_TRUE(Client(address_).List()->empty());
  ASSERT_TRUE(client_.Drop(x.id()).ok());
  EXPECT_TRUE(absl::IsNotFound(client_.Get(x).status()));
  EXPECT_TRUE(absl::IsNotFound(client_.Execute({identity_, {{"x", x}}}).status()));
}

TEST_F(ClientTest, ConcurrentUpdatesOfAResidentTensorAreNotLost) {
  const Resident x = *client_.Put(Count({20'000}));
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int i = 0; i < 25; ++i) EXPECT_TRUE(client_.Execute({increment_, {{"x", x}}, {}, {x}}).ok());
      });
    }
  }
  EXPECT_TRUE(Same(*client_.Get(x), Count({20'000}, 100)));
}

TEST_F(ClientTest, AStreamAnswersInOrderAndOutlivesRefusals) {
  Restart({.max_input_bytes = 5'000'000});
  const Client client(address_, {.max_inline_bytes = 1000});
  const Tensor too_large = Count({2'000'000});
  const Program broken = Function("f(x): return y");
  Stream stream = client.OpenStream();
  const std::jthread sender([&] {
    for (int i = 0; i < 100; ++i) {
      const Tensor x = i == 40 ? too_large : Count({i * 5}, i);
      EXPECT_TRUE(stream.Send({i == 70 ? broken : increment_, {{"x", x}}}).ok());
    }
  });
  for (int i = 0; i < 100; ++i) {
    const StatusOr<Result> result = stream.Receive();
    EXPECT_EQ(absl::IsResourceExhausted(result.status()), i == 40);
    EXPECT_EQ(absl::IsInvalidArgument(result.status()), i == 70);
    EXPECT_TRUE(i == 40 || i == 70 || Same(result->outputs[0].tensor, Count({i * 5}, i + 1)));
  }
}

TEST_F(ClientTest, EveryKindOfCallSaysWhenThereIsNoServer) {
  server_.reset();
  const Request request{increment_, {{"x", Count({3})}}};
  Stream stream = client_.OpenStream();
  ASSERT_TRUE(stream.Send(request).ok());
  for (const Status& status : {stream.Receive().status(), client_.Execute(request).status(),
                               client_.Put(Count({3})).status(), client_.Get(Resident("id", {})).status()}) {
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_NE(status.message().find(address_), absl::string_view::npos);
  }
}

TEST_F(ClientTest, SendsATokenAndReadsItsFileAgainWhenItIsRefused) {
  const std::string accepted = fmt::format("{}bitlathe-accepted-{}", testing::TempDir(), getpid());
  const std::string own = accepted + "-own";
  std::ofstream(accepted) << "new\n";
  std::ofstream(own) << "old\n";
  Restart({.access = {.token_file = accepted}});
  EXPECT_TRUE(absl::IsUnauthenticated(client_.Ping()));
  EXPECT_TRUE(client_.CheckHealth().ok());
  EXPECT_TRUE(Client(address_, {.token = "new"}).Ping().ok());

  const Client client(address_, {.token_file = own});
  EXPECT_TRUE(absl::IsUnauthenticated(client.Ping()));
  std::ofstream(own) << "new\n";
  EXPECT_TRUE(client.Ping().ok());
  unlink(accepted.c_str());
  unlink(own.c_str());
}

TEST_F(ClientTest, FailsEveryKindOfCallIfItsOptionsAreUnusable) {
  const Client client(address_, {.token = "two words"});
  Stream stream = client.OpenStream();
  ASSERT_TRUE(stream.Send({identity_, {{"x", Count({1})}}}).ok());
  for (const Status& status : {client.Ping(), client.Put(Count({1})).status(), stream.Receive().status()}) {
    EXPECT_EQ(status, absl::InvalidArgumentError("a token is one word of printable ASCII characters"));
  }
}

}  // namespace
}  // namespace bitlathe::client
