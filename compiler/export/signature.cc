#include "compiler/export/signature.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

namespace bitlathe {
namespace {

// Keeps `factor * parameter + offset` far from overflow.
constexpr int64_t kLargestFactor = 1 << 20;
constexpr int64_t kLargestOffset = int64_t{1} << 40;

std::string Stripped(const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); }

bool IsName(const std::string& text) {
  const auto is_letter = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !text.empty() && !absl::ascii_isdigit(text[0]) && std::ranges::all_of(text, is_letter);
}

bool ReadNumber(const std::string& text, int64_t least, int64_t greatest, int64_t& number) {
  return absl::SimpleAtoi(text, &number) && number >= least && number <= greatest;
}

class SignatureParser {
 public:
  Status AddInput(const std::string& text) {
    const size_t equals = text.find('=');
    const size_t open = text.find('[', equals);
    if (open == std::string::npos || !text.ends_with(']'))
      return InvalidArgument("export takes a layout and no data, such as uint8[-1,2400]");
    const std::string type = Stripped(text.substr(equals + 1, open - equals - 1));
    const std::optional<DType> dtype = DTypeFromName(type);
    if (!dtype) return InvalidArgument("'{}' is not a type, such as uint8 or float32", type);

    Signature::Input& input =
        signature_.inputs.emplace_back(Signature::Input{text.substr(0, equals), *dtype});
    std::vector<std::string> extents = absl::StrSplit(text.substr(open + 1, text.size() - open - 2), ',');
    if (Stripped(extents.back()).empty()) extents.pop_back();
    if (extents.size() > kMaxRank) return InvalidArgument("an array has at most {} axes", kMaxRank);
    for (const std::string& extent : extents) {
      BITLATHE_ASSIGN(const Signature::Extent parsed, ParseExtent(Stripped(extent), input));
      input.extents.push_back(parsed);
    }
    return OkStatus();
  }

  Signature Finish() && { return std::move(signature_); }

 private:
  int AddParameter(std::string name) {
    signature_.parameters.push_back(std::move(name));
    return static_cast<int>(signature_.parameters.size()) - 1;
  }

  StatusOr<Signature::Extent> ParseExtent(const std::string& text, const Signature::Input& input) {
    if (text == "-1")
      return Signature::Extent{AddParameter(fmt::format("{}_{}", input.name, input.extents.size()))};
    if (int64_t fixed = 0; ReadNumber(text, 0, kMaxTensorBytes, fixed))
      return Signature::Extent{.offset = fixed};

    Signature::Extent extent;
    const size_t plus = text.find('+');
    const std::string product = text.substr(0, plus);
    const size_t times = product.find('*');
    const std::string name = Stripped(times == std::string::npos ? product : product.substr(times + 1));
    if (!IsName(name) ||
        (times != std::string::npos &&
         !ReadNumber(product.substr(0, times), 1, kLargestFactor, extent.factor)) ||
        (plus != std::string::npos && !ReadNumber(text.substr(plus + 1), 0, kLargestOffset, extent.offset))) {
      return InvalidArgument("'{}' is not an extent: give a number, -1, or a name such as rows or 2*rows+1",
                             text);
    }
    if (!named_.contains(name)) named_[name] = AddParameter(name);
    extent.parameter = named_[name];
    return extent;
  }

  Signature signature_;
  std::map<std::string, int> named_;
};

}  // namespace

StatusOr<Signature> Signature::Parse(std::span<const std::string> layouts, const Program& program) {
  const std::vector<std::string> names = program.input_names();
  std::vector<std::string> ordered(layouts.begin(), layouts.end());
  std::ranges::sort(ordered, {}, [&](const std::string& layout) {
    return std::pair(std::ranges::find(names, layout.substr(0, layout.find('='))), layout);
  });
  SignatureParser parser;
  for (const std::string& layout : ordered) {
    if (const Status status = parser.AddInput(layout); !status.ok())
      return InvalidArgument("{}: {}", layout, std::string(status.message()));
  }
  return std::move(parser).Finish();
}

StatusOr<std::vector<Argument>> Signature::ArgumentsAt(std::span<const int64_t> values) const {
  std::vector<Argument> arguments;
  for (const auto& [name, dtype, extents] : inputs) {
    TensorType type{dtype};
    for (const auto& [parameter, factor, offset] : extents)
      type.shape.push_back(offset + (parameter == Extent::kFixed ? 0 : factor * values[parameter]));
    if (const Status valid = Validate(type); !valid.ok())
      return InvalidArgument("input '{}': {}", name, std::string(valid.message()));
    arguments.push_back({name, Tensor(type, nullptr, nullptr)});
  }
  return arguments;
}

}  // namespace bitlathe
