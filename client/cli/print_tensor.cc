#include "client/cli/print_tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "compiler/eval/evaluate.h"

namespace bitlathe::cli {
namespace {

// As in NumPy.
constexpr int64_t kMaxWholeElements = 1000;
constexpr int64_t kEdgeElements = 3;

std::string FormatFloat(DType dtype, Bits bits) {
  const auto value = std::bit_cast<double>(Evaluate(Op::kCast, DType::kFloat64, dtype, {{bits}}));
  if (std::isnan(value)) return "nan";
  double shortest = value;
  for (int digits = 1; dtype != DType::kFloat64 && digits < 10; ++digits) {
    shortest = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    if (Evaluate(Op::kCast, dtype, DType::kFloat64, {{std::bit_cast<Bits>(shortest)}}) == bits) break;
  }
  const std::string text = fmt::format("{}", shortest);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

// Walks the tensor twice: to find the widest element, and then to write.
class Printer {
 public:
  Printer(const Tensor& tensor, NumberFormat format, bool elide)
      : tensor_(tensor), format_(format), elide_(elide) {}

  std::string Print() {
    Visit(0, tensor_.data());
    text_.clear();
    Visit(0, tensor_.data());
    return std::move(text_);
  }

 private:
  void Visit(int axis, const std::byte* address) {
    const int rank = tensor_.type().rank();
    if (axis == rank) {
      const std::string element = FormatElement(tensor_.dtype(), LoadBits(tensor_.dtype(), address), format_);
      width_ = std::max(width_, element.size());
      text_.append(width_ - element.size(), ' ').append(element);
      return;
    }
    const std::string separator =
        axis + 1 == rank ? ", " : "," + std::string(rank - axis - 1, '\n') + std::string(axis + 1, ' ');
    const int64_t extent = tensor_.shape()[axis];
    text_ += '[';
    for (int64_t i = 0; i < extent; ++i) {
      if (i > 0) text_ += separator;
      if (elide_ && i == kEdgeElements && extent > 2 * kEdgeElements) {
        text_ += "..." + separator;
        i = extent - kEdgeElements;
      }
      Visit(axis + 1, address + i * tensor_.strides()[axis]);
    }
    text_ += ']';
  }

  const Tensor& tensor_;
  NumberFormat format_;
  bool elide_;
  size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string FormatElement(DType dtype, Bits bits, NumberFormat format) {
  if (format == NumberFormat::kHex) return fmt::format("0x{:0{}x}", bits, (BitWidth(dtype) + 3) / 4);
  if (format == NumberFormat::kBinary) return fmt::format("0b{:0{}b}", bits, BitWidth(dtype));
  if (dtype == DType::kBool) return bits != 0 ? "True" : "False";
  if (IsFloat(dtype)) return FormatFloat(dtype, bits);
  return IsSigned(dtype) ? std::to_string(IntegerValue(dtype, bits)) : std::to_string(bits);
}

std::string FormatTensor(const Tensor& tensor, NumberFormat format, bool whole) {
  if (tensor.type().element_count() == 0) return "[]";
  return Printer(tensor, format, !whole && tensor.type().element_count() > kMaxWholeElements).Print();
}

}  // namespace bitlathe::cli
