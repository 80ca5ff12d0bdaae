// Builds the RAW10 decoder as a graph, and runs it on a server.
//
//   bitlathe-server &
//   build/examples/decode_raw10 127.0.0.1:50051
#include <bitlathe/client.h>
#include <bitlathe/expression.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

namespace bitlathe {
namespace {

// Four 10-bit pixels in five bytes, the fifth holding their low bits.
StatusOr<v1::Graph> BuildDecoder() {
  expr::GraphBuilder builder;
  const expr::Expr packed = builder.Input("packed", DType::kUint8);
  const expr::Expr groups = AsType(Reshape(packed, {-1, 5}), DType::kUint16);
  const expr::Expr low_bits = groups[{expr::kEllipsis, 4}];
  std::vector<expr::Expr> pixels;
  for (int i = 0; i < 4; ++i)
    pixels.push_back((groups[{expr::kEllipsis, i}] << 2) | ((low_bits >> (2 * i)) & 3));
  builder.Output("pixels", Reshape(expr::Stack(pixels, -1), {-1}));
  return builder.Build();
}

Status Decode(const char* address) {
  BITLATHE_ASSIGN(const v1::Graph graph, BuildDecoder());
  const client::Program decoder = client::Program::FromGraph(graph);

  std::array<uint8_t, 10> bytes = {0, 1, 2, 255, 0b11'10'01'00, 64, 64, 64, 64, 0};
  const Tensor packed({DType::kUint8, {bytes.size()}}, reinterpret_cast<std::byte*>(bytes.data()), nullptr);

  const client::Client client(address);
  BITLATHE_ASSIGN(const client::Result result, client.Execute({decoder, {{"packed", packed}}}));
  const Tensor& pixels = result.outputs[0].tensor;
  std::cout << ToString(pixels.type()) << ':';
  for (int64_t i = 0; i < pixels.type().element_count(); ++i) std::cout << ' ' << pixels.At(i);
  std::cout << '\n';
  return OkStatus();
}

}  // namespace
}  // namespace bitlathe

int main(int argc, char** argv) {
  const bitlathe::Status status = bitlathe::Decode(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
