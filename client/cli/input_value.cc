#include "client/cli/input_value.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "client/cli/file.h"
#include "client/cli/literal.h"
#include "client/cli/npy.h"
#include "client/cli/npz.h"
#include "client/cli/scanner.h"
#include "client/cli/stored_type.h"
#include "compiler/eval/evaluate.h"
#include "compiler/frontend/limits.h"

namespace bitlathe::cli {
namespace {

// "uint8[1080,-1]+512"
struct RawLayout {
  StoredType stored;
  Shape shape;
  int64_t skipped_bytes = 0;
};

// Whether the text is a word and then a bracket, whatever may be wrong with either.
bool LooksLikeLayout(std::string_view text) {
  const size_t bracket = text.find('[');
  return bracket > 0 && bracket != std::string_view::npos &&
         text.find_first_of("/.") == std::string_view::npos;
}

Status MalformedLayout() {
  return InvalidArgument("a layout is written as uint8[1080,2400], or as uint8[1080,-1]+512");
}

StatusOr<RawLayout> ParseLayout(std::string_view text) {
  Scanner scanner(text);
  const std::string_view name = scanner.TakeUntil("[ ");
  const std::optional<StoredType> stored = ParseStoredType(name);
  if (!stored) return InvalidArgument("'{}' is not a type, such as uint8 or float32", name);
  RawLayout layout{*stored};
  scanner.Take("[");
  while (const std::optional<int64_t> extent = scanner.TakeInteger()) {
    layout.shape.push_back(*extent);
    if (!scanner.Take(",")) break;
  }
  const bool is_closed = scanner.Take("]");
  if (scanner.Take("+")) layout.skipped_bytes = scanner.TakeInteger().value_or(-1);
  if (!is_closed || !scanner.AtEnd() || layout.skipped_bytes < 0) {
    return MalformedLayout();
  }
  return layout;
}

StatusOr<StoredArray> ReadRaw(const std::string& path, const RawLayout& layout, const ValueOptions& options) {
  TensorType type = layout.stored.WithShape(layout.shape);
  const auto open = std::ranges::find(type.shape, -1);
  const bool is_open = open != type.shape.end();
  if (is_open) *open = 1;
  if (std::ranges::count(type.shape, -1) > 0) return InvalidArgument("only one extent may be -1");
  BITLATHE_TRY(Validate(type));
  const auto array_on = [&](const Tensor& bytes) {
    return StoredArray{Tensor(type, bytes.data(), bytes.owner()), layout.stored.big_endian,
                       layout.stored.element};
  };

  BITLATHE_ASSIGN(InputFile file, InputFile::Open(path));
  BITLATHE_ASSIGN(const Tensor skipped, file.Take(layout.skipped_bytes));
  if (skipped.type().byte_size() < layout.skipped_bytes)
    return InvalidArgument("the file has only {} bytes", skipped.type().byte_size());
  if (options.stream != nullptr && !*options.stream && !file.remaining() && is_open &&
      open == type.shape.begin() && type.byte_size() > 0) {
    *options.stream = std::move(file);
    *open = 0;
    return array_on(Tensor());
  }

  // Reading on shows that a file is too long, but a generator always has more.
  constexpr int64_t kMostCountedExcess = int64_t{1} << 20;
  const std::optional<int64_t> whole_size = file.remaining();
  const int64_t most =
      is_open ? kMaxTensorBytes : type.byte_size() + (file.is_generator() ? 0 : kMostCountedExcess);
  BITLATHE_ASSIGN(const Tensor data, file.Take(most));
  const int64_t size = data.type().byte_size();
  if (is_open) {
    if (type.byte_size() == 0 || size % type.byte_size() != 0)
      return InvalidArgument("the file's {} bytes of data are not a multiple of {}", size, type.byte_size());
    *open = size / type.byte_size();
  }
  if (size == type.byte_size()) return array_on(data);
  return InvalidArgument("{} takes {} bytes, but the file has {}{} of data", ToString(type), type.byte_size(),
                         whole_size || size < most ? "" : "at least ", whole_size.value_or(size));
}

// Integers take all their values. Floats are uniform from -1000 to 1000, since random bits would be
// mostly huge, tiny or NaN.
void FillRandom(const Tensor& tensor, const ValueOptions& options) {
  std::vector<uint32_t> seeds(options.name.begin(), options.name.end());
  seeds.insert(seeds.end(), {static_cast<uint32_t>(options.seed), static_cast<uint32_t>(options.seed >> 32)});
  std::seed_seq sequence(seeds.begin(), seeds.end());
  std::mt19937_64 random(sequence);
  const DType dtype = tensor.dtype();
  const int64_t size = tensor.type().byte_size();
  const int64_t step = IsFloat(dtype) ? ByteSize(dtype) : 8;
  for (int64_t offset = 0; offset < size; offset += step) {
    Bits bits = random();
    if (dtype == DType::kBool) bits &= 0x0101010101010101;
    if (IsFloat(dtype)) {
      const double real = static_cast<double>(static_cast<int64_t>(bits)) * 0x1p-63 * 1000;
      bits = Evaluate(Op::kCast, dtype, DType::kFloat64, {{std::bit_cast<Bits>(real)}});
    }
    std::memcpy(tensor.data() + offset, &bits, std::min(step, size - offset));
  }
}

StoredArray InByteOrder(Tensor values, const StoredType& stored) {
  if (stored.big_endian) SwapBytes(values);
  return {std::move(values), stored.big_endian, stored.element};
}

StatusOr<StoredArray> MakeRandom(const RawLayout& layout, const ValueOptions& options, BufferPool& pool) {
  if (layout.skipped_bytes > 0) return InvalidArgument("random data has no header to skip");
  const TensorType type = layout.stored.WithShape(layout.shape);
  BITLATHE_TRY(Validate(type));
  if (options.types_suffice && type.element_count() > frontend::kMaxSmallInputElements) {
    return StoredArray{Tensor(type, nullptr, nullptr), layout.stored.big_endian, layout.stored.element};
  }
  BITLATHE_ASSIGN(Tensor tensor, pool.Allocate(type));
  FillRandom(tensor, options);
  return InByteOrder(std::move(tensor), layout.stored);
}

StatusOr<StoredArray> MakeLiteral(std::string_view text, const std::optional<StoredType>& stored) {
  BITLATHE_ASSIGN(Tensor tensor, ParseLiteral(text, stored ? std::optional(stored->dtype) : std::nullopt));
  return InByteOrder(tensor, stored.value_or(StoredType{tensor.dtype()}));
}

StatusOr<StoredArray> ReadArrayFile(const std::string& path, const ValueOptions& options) {
  if (Extension(path) == ".npz") return ReadNpz(path, options.name, true);
  BITLATHE_ASSIGN(InputFile file, InputFile::Open(path));
  return ReadNpy([&](int64_t most) { return file.Take(most); });
}

}  // namespace

StatusOr<StoredArray> ReadValue(const std::string& text, const ValueOptions& options, BufferPool& pool) {
  // A file may have any name, but one that happens to be called "3" does not change what 3 means.
  const bool has_extension = Extension(text) == ".npy" || Extension(text) == ".npz";
  if (text == "-" || (has_extension && access(text.c_str(), F_OK) == 0)) return ReadArrayFile(text, options);

  if (const size_t colon = text.rfind(':'); colon != std::string::npos) {
    const std::string before = text.substr(0, colon);
    const std::string after = text.substr(colon + 1);
    if (Extension(before) == ".npz") return ReadNpz(before, after, false);
    if (LooksLikeLiteral(after)) {
      const std::optional<StoredType> stored = ParseStoredType(before);
      if (!stored) return InvalidArgument("'{}' is not a type, such as uint8 or float32", before);
      return MakeLiteral(after, stored);
    }
    if (LooksLikeLayout(after)) {
      BITLATHE_ASSIGN(const RawLayout layout, ParseLayout(after));
      return ReadRaw(before, layout, options);
    }
    if (ParseStoredType(before)) return InvalidArgument("'{}' is not a number or a list", after);
    if (ParseStoredType(after)) return InvalidArgument("the layout needs a shape, such as {}[-1]", after);
    if (before == "-" || access(before.c_str(), F_OK) == 0) return MalformedLayout();
  } else if (LooksLikeLiteral(text)) {
    return MakeLiteral(text, std::nullopt);
  } else if (LooksLikeLayout(text)) {
    BITLATHE_ASSIGN(const RawLayout layout, ParseLayout(text));
    return MakeRandom(layout, options, pool);
  }
  return ReadArrayFile(text, options);
}

}  // namespace bitlathe::cli
