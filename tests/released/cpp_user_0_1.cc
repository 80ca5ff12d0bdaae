// A user's program, written against release 0.1. If it stops compiling, mend the library and not this file.
//
//     cpp_user_0_1 ADDRESS XOR.onnx
#include <bitlathe/client.h>
#include <bitlathe/expression.h>
#include <bitlathe/options.h>
#include <bitlathe/process_tuning.h>
#include <bitlathe/request.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

namespace {

namespace client = bitlathe::client;
namespace expr = bitlathe::expr;
namespace v1 = bitlathe::v1;
using bitlathe::DType;
using bitlathe::Layout;
using bitlathe::Tensor;
using bitlathe::TensorType;
using bitlathe::View;
using Values = std::vector<uint64_t>;

int failures = 0;

void Expect(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::cerr << place.file_name() << ":" << place.line() << ": this no longer holds\n";
  ++failures;
}

Values ValuesOf(const Tensor& tensor) {
  Values values;
  for (int64_t i = 0; i < tensor.type().element_count(); ++i) values.push_back(tensor.At(i));
  return values;
}

Tensor Packed() {
  Tensor packed = Tensor::Allocate({.dtype = DType::kUint8, .shape = {2}});
  packed.Set(0, 0x21);
  packed.Set(1, 0x43);
  return packed;
}

void UseTensors() {
  const TensorType type{DType::kUint8, {2, 2}};
  Expect(type.rank() == 2 && type.byte_size() == 4 && type.dtype == DType::kUint8 && type.shape[0] == 2);
  std::byte bytes[] = {std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}};
  const Tensor rows(type, bytes, nullptr);
  const Tensor columns(type, {1, 2}, bytes, nullptr);
  Expect(rows.IsRowMajor() && rows.data() == bytes && rows.owner() == nullptr && rows.type() == type);
  Expect(columns.dtype() == DType::kUint8 && columns.shape() == type.shape && columns.strides()[1] == 2);
  const Tensor copy = Tensor::Allocate(type);
  columns.RowMajor().CopyTo(copy);
  Expect(ValuesOf(copy) == Values{1, 3, 2, 4} && Tensor().data() == nullptr);
  Expect(Tensor::Scalar(DType::kUint16, 7).At(0) == 7);
}

absl::Status UseEveryBuilderFunction(const client::Client& server) {
  expr::GraphBuilder builder;
  const expr::Expr x = builder.Input("x", DType::kUint8, {-1, 2});
  const expr::Expr f = builder.Input("f");
  const expr::Expr picks = builder.Integers({1, 0}, DType::kInt32);
  const auto [quotient, remainder] = DivMod(x, 3);
  const auto [values, positions] = TopK(x, 1, /*axis=*/0, /*largest=*/false);
  const expr::SliceMasks masks{.begin = 1, .end = 1, .ellipsis = 0, .new_axis = 0, .shrink_axis = 0};
  const expr::ReduceOptions wide{.keep_dims = true, .dtype = DType::kUint32};
  // clang-format off
  std::vector<expr::Expr> all = {
      builder.Constant(Packed()), builder.Integers({1}), builder.Reals({0.5}),
      builder.Reals({0.5}, DType::kFloat16), builder.Arange(0, 3), builder.Arange(0, 6, 2, DType::kInt8),
      builder.Full({2}, true), builder.Full({}, 1.5, DType::kFloat32), FullLike(x, 1),
      FullLike(x, UINT64_MAX, DType::kUint64), ShapeOf(x), Extent(x, 0),

      Unary(v1::UNARY_OP_SQUARE, x, DType::kUint16), Binary(v1::BINARY_OP_ADD, x, 1, DType::kUint16),
      quotient, remainder, Where(x > 1, x, 0), Clip(x, {}, 9), Round(f), Round(f, 1),
      -x, +x, ~x, LogicalNot(x), Abs(f), Floor(f), Ceil(f), Trunc(f), Rint(f), Sqrt(f), Square(f), Sign(f),
      HasSignBit(f), IsNan(f), IsInf(f), IsFinite(f), BitwiseCount(x), ByteSwap(x), CountOnes(x),
      LeadingZeros(x), TrailingZeros(x), FindFirstSet(x), ReverseBits(x),
      x + 1, 1 - x, x * f, x / 2.5, x % 3, x & 3, x | 3, x ^ 3, x << 1, x >> 1,
      x == 1, x != 1, (x < 1), x <= 1, (x > 1), x >= 1, FloorDivide(x, 2), Power(x, 2), Minimum(x, 1),
      Maximum(x, 1), CopySign(f, -1.0), LogicalAnd(x, f), LogicalOr(x, f), LogicalXor(x, f),

      ViewAs(x, DType::kUint16), PackBits(x), PackBits(x, 1, v1::BIT_ORDER_LITTLE), UnpackBits(x),
      UnpackBits(x, 1, 9, v1::BIT_ORDER_LITTLE),

      x[{expr::kEllipsis, expr::kNewAxis, expr::Range({}, {}, -1)}], x[{0, picks}],
      Assign(x, {expr::Range(), expr::Range(0, 1)}, 7), Split(x, 1)[0], Split(x, 2, 1)[1],
      ArraySplit(x, 2)[0], SplitAt(x, {1})[0], SplitAt(x, builder.Integers({1}), 1, 2)[1],
      SplitSizes(x, {1, 1}, 1)[0], SplitSizes(x, picks, 0, 2)[0], Flip(x), Flip(x, {1}), Roll(x, {1}),
      Roll(x, {1}, {1}), DynamicSlice(x, picks, {1, 1}), DynamicSlice(x, {0, 0}, {1, 2}, {1, 2}),
      DynamicUpdateSlice(x, x, {0, 0}), OnnxSlice(x, {0}, {1}), OnnxSlice(x, {0}, {2}, {1}, {2}),
      Slice(x, {0, 1}, {-1, 1}), StridedSlice(x, {0}, {1}), StridedSlice(x, {0}, {0}, {1}, masks),

      Reshape(x, {Extent(x, 1), -1}), Ravel(x), Transpose(x), Transpose(x, {1, 0}), SwapAxes(x, 0, 1),
      MoveAxis(x, {0}, {1}), Squeeze(x), Squeeze(x, {0}), ExpandDims(x, {0}), BroadcastTo(x, {3, 2}),
      Tile(x, {2}), Repeat(x, {2}), Repeat(x, picks, 1), Pad(x, {1}, {1}),
      Pad(x, {1}, {1}, v1::PAD_MODE_CONSTANT, 5), expr::Concatenate({x, x}), expr::Concatenate({x, x}, 1),
      expr::Stack({x, x}), expr::HStack({x, x}), expr::VStack({x, x}), expr::DStack({x, x}),

      Take(x, picks), Take(x, 5, 1, v1::INDEX_MODE_WRAP), TakeAlongAxis(x, positions, 0),

      Reduce(v1::REDUCE_OP_BITWISE_OR, x), Reduce(v1::REDUCE_OP_SUM, x, {1}, wide), Sum(x),
      Sum(x, std::nullopt, wide), Min(x), Max(x, {1}), Any(x), All(x, {0}), CountNonzero(x), ArgMin(x),
      ArgMax(x, 1, {.keep_dims = true}), CumulativeSum(x), CumulativeSum(x, 1, DType::kUint8), values,
      TopK(x, 1).second};
  // clang-format on
  for (const DType type : {DType::kBool, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64,
                           DType::kUint8, DType::kUint16, DType::kUint32, DType::kUint64, DType::kFloat16,
                           DType::kBfloat16, DType::kFloat32, DType::kFloat64}) {
    all.push_back(AsType(x, type));
  }
  for (size_t i = 0; i < all.size(); ++i) builder.Output("y" + std::to_string(i), all[i]);
  BITLATHE_ASSIGN(const v1::Graph graph, builder.Build());
  const client::Request request{.program = client::Program::FromGraph(graph),
                                .inputs = {{"x", Tensor({DType::kUint8, {1, 2}}, nullptr, nullptr)},
                                           {"f", Tensor::Scalar(DType::kFloat32, 0)}}};
  BITLATHE_ASSIGN(const client::Result result, server.Prepare(request));
  Expect(result.outputs.size() == all.size());
  return absl::OkStatus();
}

absl::Status UsePrograms(const client::Client& server, const std::string& onnx) {
  expr::GraphBuilder builder;
  const expr::Expr packed = builder.Input("packed", DType::kUint8);
  builder.Output("nibbles", Reshape(expr::Stack({packed & 15, packed >> 4}, -1), {-1}));
  BITLATHE_ASSIGN(const v1::Graph graph, builder.Build());
  const client::Program unpack = client::Program::FromGraph(graph);
  BITLATHE_ASSIGN(client::Result result, server.Execute({unpack, {{"packed", Packed()}}}));
  const client::Output& output = result.outputs[0];
  Expect(output.name == "nibbles" && ValuesOf(output.tensor) == Values{1, 2, 3, 4} && !output.resident);
  Expect(!unpack.id().empty() && client::Program(unpack.message()).message().has_graph());

  const std::string text = "def low(x): return x & 15\ndef high(x): return x >> 4\n";
  client::Request request{.program = client::Program::FromText(text, "halves.py", "low"),
                          .inputs = {client::Input{.name = "x", .value = Packed()}},
                          .options = v1::Options()};
  request.options.set_engine(v1::ENGINE_KIND_JIT);
  BITLATHE_TRY(server.Compile(request).status());
  BITLATHE_ASSIGN(result, server.Execute(request));
  Expect(ValuesOf(result.outputs[0].tensor) == Values{1, 3} && result.report.engine() == v1::ENGINE_KIND_JIT);
  BITLATHE_ASSIGN(const std::string explained, server.Explain(request, v1::STAGE_LOOPS));
  Expect(!explained.empty());

  client::Stream stream = server.OpenStream();
  BITLATHE_TRY(stream.Send({client::Program::FromText(text), {{"x", Packed()}}}));
  BITLATHE_ASSIGN(result, stream.Receive());
  Expect(ValuesOf(result.outputs[0].tensor) == Values{2, 4});

  const Tensor bytes = Packed();
  const Tensor row({DType::kUint8, {1, 2}}, bytes.data(), bytes.owner());
  BITLATHE_ASSIGN(result, server.Execute({client::Program::FromOnnx(onnx), {{"x", row}}}));
  Expect(ValuesOf(result.outputs[0].tensor) == Values{0x2E, 0xB3});
  Expect(absl::IsInvalidArgument(server.Execute({unpack}).status()));
  return absl::OkStatus();
}

absl::Status UseServerMemory(const client::Client& server) {
  BITLATHE_ASSIGN(const Tensor shared, server.AllocateShared({DType::kUint8, {2}}));
  BITLATHE_ASSIGN(const client::Resident kept, server.Put(Packed()));
  BITLATHE_ASSIGN(const client::Resident target, server.Put(Packed(), client::Lifetime(600)));
  const client::Request request{
      .program = client::Program::FromText("def f(x): return x + 1, x + 2, x + 3, x + 4"),
      .inputs = {{"x", kept}},
      .destinations = {client::Destination{}, shared, target,
                       client::Keep{.lifetime = std::chrono::minutes(10)}}};
  BITLATHE_ASSIGN(const client::Result result, server.Execute(request));
  Expect(server.IsShared(shared) && ValuesOf(shared) == Values{0x23, 0x45});
  BITLATHE_ASSIGN(Tensor fetched, server.Get(client::Resident(target.id(), target.type())));
  Expect(ValuesOf(fetched) == Values{0x24, 0x46});

  BITLATHE_ASSIGN(const client::Resident found, server.Find(result.outputs[3].resident.value().id()));
  BITLATHE_ASSIGN(client::Resident view, found.Slice(/*axis=*/0, /*start=*/1, /*count=*/2, /*step=*/-1));
  BITLATHE_ASSIGN(fetched, server.Get(view));
  const Layout layout = view.layout();
  Expect(ValuesOf(fetched) == Values{0x47, 0x25});
  Expect(layout.shape[0] == 2 && layout.strides[0] == -1 && layout.offset == 1);
  BITLATHE_ASSIGN(view, kept.Slice(0, 1, 1));
  BITLATHE_ASSIGN(view, view.Viewed(View::Identity({1})));
  BITLATHE_ASSIGN(view, view.Viewed(View::Broadcast({1}, {3, 1})));
  BITLATHE_ASSIGN(view, view.Viewed(View::Permute({3, 1}, {1, 0})));
  BITLATHE_ASSIGN(view, view.Viewed(View::Slice({1, 3}, /*axis=*/1, /*start=*/0, /*count=*/2)));
  BITLATHE_ASSIGN(fetched, server.Get(view));
  Expect(ValuesOf(fetched) == Values{0x43, 0x43});

  BITLATHE_TRY(server.Drop(kept.id()));
  BITLATHE_ASSIGN(const std::vector<client::Resident> listed, server.List());
  BITLATHE_ASSIGN(const v1::Stats stats, server.Stats());
  Expect(listed.size() == 2 && stats.resident_tensors() >= 2);
  return absl::OkStatus();
}

absl::Status UseEverything(const std::string& address, const std::string& onnx) {
  const auto show = [](const client::Progress& progress) {
    std::cout << progress.sending << " " << progress.done_bytes << "/" << progress.total_bytes << "\n";
  };
  const client::ClientOptions options{.timeout = std::chrono::minutes(5),
                                      .max_inline_bytes = 1 << 20,
                                      .on_progress = show,
                                      .owner = "a user of release 0.1",
                                      .retries = 2,
                                      .tls = std::nullopt,
                                      .token = "",
                                      .token_file = ""};
  [[maybe_unused]] const client::ClientOptions secure{
      .tls = client::TlsOptions{.ca_file = "a", .server_name = "b", .cert_file = "c", .key_file = "d"}};
  BITLATHE_TRY(client::Client(address).Ping());
  const client::Client server(address, options);
  BITLATHE_TRY(server.CheckHealth());
  UseTensors();
  BITLATHE_TRY(UseEveryBuilderFunction(server));
  BITLATHE_TRY(UsePrograms(server, onnx));
  return UseServerMemory(server);
}

}  // namespace

int main(int argc, char** argv) {
  bitlathe::TuneProcessForGrpc();
  if (argc != 3) return 2;
  std::ifstream file(argv[2], std::ios::binary);
  const absl::Status status = UseEverything(argv[1], {std::istreambuf_iterator<char>(file), {}});
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() && failures == 0 ? 0 : 1;
}
