// The engine as a library: decodes a RAW10 frame with the program in the file that it is given.
#include <fstream>
#include <random>
#include <sstream>

#include "runtime/engine.h"

namespace bitlathe {
namespace {

constexpr int64_t kRows = 1080;
constexpr int64_t kRowBytes = 2400;
constexpr int64_t kColumns = kRowBytes / 5 * 4;

StatusOr<Tensor> Decode(const std::string& text, const Tensor& packed) {
  BITLATHE_ASSIGN(const std::unique_ptr<Engine> engine, Engine::Create({}));
  CallReport report;
  const auto parse = [&] { return ParseProgramText(text, "raw10.py", ""); };
  BITLATHE_ASSIGN(const auto program, engine->programs().Register("raw10", parse, report));
  BITLATHE_ASSIGN(const PreparedCall call, engine->Prepare({program, {{"packed", packed}}}, report));
  BITLATHE_ASSIGN(const Runnable runnable, engine->Load(call.program, Strategy::kCompile, report));
  BITLATHE_ASSIGN(const Tensors outputs, engine->Run(runnable, call.operands, report));
  return outputs[0];
}

Status DecodeAndCheck(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const Tensor packed = Tensor::Allocate({DType::kUint8, {kRows, kRowBytes}});
  std::mt19937 random(10);
  for (int64_t i = 0; i < kRows * kRowBytes; ++i) packed.Set(i, random());

  BITLATHE_ASSIGN(const Tensor pixels, Decode(text.str(), packed));
  if (pixels.type() != TensorType{DType::kUint16, {kRows, kColumns}}) {
    return absl::DataLossError("the frame is " + ToString(pixels.type()));
  }
  // Four pixels share five bytes, the last of which has two low bits for each.
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    const int64_t group = i / 4 * 5;
    const Bits wanted = packed.At(group + i % 4) << 2 | (packed.At(group + 4) >> (i % 4 * 2) & 3);
    if (pixels.At(i) != wanted) return absl::DataLossError(fmt::format("pixel {} is wrong", i));
  }
  return OkStatus();
}

}  // namespace
}  // namespace bitlathe

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::Status status = bitlathe::DecodeAndCheck(argv[1]);
  fmt::print("{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}
