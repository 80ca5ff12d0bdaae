#include "compiler/export/header.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "compiler/export/c_interface.h"

namespace bitlathe {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view kHeader = R"(/* {function}, exported by Bitlathe. Link lib{function}.a.
 *
 * It is compiled for {processor}.
 * {imports}
 *
 * The arrays are row-major, with no gaps between rows. They need no alignment, and an output must not
 * overlap another array or the scratch memory.
 *
{arrays}{extents} */
#ifndef BITLATHE_EXPORT_{function}_H
#define BITLATHE_EXPORT_{function}_H

#include <stdint.h>

#ifndef BITLATHE_OK
#define BITLATHE_OK {ok}
#define BITLATHE_BAD_EXTENT {bad_extent} /* Nothing was read or written. */
#define BITLATHE_BAD_INDEX {bad_index}  /* An index in the data is out of bounds. The outputs are undefined. */
#define BITLATHE_BAD_PART {bad_part}   /* The stage or the part is out of range. */
#endif

#define {macro}_STAGES {stages}
{scratch}
#ifdef __cplusplus
extern "C" {{
#endif

struct {sizes} {{
{fields}  int64_t scratch_bytes;
}};

/* Checks the extents, and gives the sizes of the outputs and of the scratch memory for them. */
int {measure}({extent_parameters}struct {sizes} *sizes);

/* Runs on the calling thread. `scratch` may be null if it needs no bytes. Calls keep no state, so any
 * number may run at once, each with its own outputs and scratch memory. */
int {function}({parameters});

/* The same work, shared among `parts` threads. For each stage from 0 to {macro}_STAGES - 1, call
 * this with each part from 0 to parts - 1, and wait for them all. They share all other arguments. */
int {part}({parameters},
    int stage, int part, int parts);

#ifdef __cplusplus
}}
#endif

#endif
)";

// C has no portable type for a half-precision float, nor one of a fixed size for a bool.
std::string CType(DType dtype) {
  if (dtype == DType::kFloat32) return "float";
  if (dtype == DType::kFloat64) return "double";
  return fmt::format("{}_t", DTypeName(IsInteger(dtype) ? dtype : UnsignedOfSize(ByteSize(dtype))));
}

std::string Processor(const Target& target) {
  const bool is_x86 = target.architecture == Target::Architecture::kX86;
  if (is_x86 && target.features.empty())
    return fmt::format("x86-64, and needs the instructions of {}", target.cpu);
  if (is_x86) return fmt::format("x86-64, and needs the instructions of the {} that exported it", target.cpu);
  return fmt::format("AArch64, and needs Armv8.0{}{}", target.features.empty() ? "" : " with ",
                     target.features);
}

class HeaderWriter {
 public:
  HeaderWriter(const CNames& names, const Signature& signature, const Coverage& coverage)
      : names_(names),
        signature_(signature),
        coverage_(coverage),
        outputs_(coverage.variants[0].outputs),
        macro_(absl::AsciiStrToUpper(names.function)) {}

  std::string Write(const Target& target, std::span<const std::string> imports) const {
    const auto code = [](ExportStatus status) { return static_cast<int>(status); };
    using fmt::arg;
    return fmt::format(
        fmt::runtime(kHeader), arg("function", names_.function), arg("measure", names_.measure),
        arg("part", names_.part), arg("sizes", names_.sizes), arg("macro", macro_),
        arg("stages", coverage_.StageCount()), arg("processor", Processor(target)),
        arg("imports", imports.empty()
                           ? "It calls no other library."
                           : fmt::format("It calls {}: link with -lm.", absl::StrJoin(imports, ", "))),
        arg("arrays", Arrays()), arg("extents", Extents()), arg("scratch", Scratch()),
        arg("fields", Fields()), arg("extent_parameters", ExtentParameters()),
        arg("parameters", Parameters()), arg("ok", code(ExportStatus::kOk)),
        arg("bad_extent", code(ExportStatus::kBadExtent)), arg("bad_index", code(ExportStatus::kBadIndex)),
        arg("bad_part", code(ExportStatus::kBadPart)));
  }

 private:
  std::string Spelled(const Signature::Extent& extent) const {
    const auto [parameter, factor, offset] = extent;
    if (parameter == Signature::Extent::kFixed) return std::to_string(offset);
    return (factor == 1 ? "" : fmt::format("{} * ", factor)) + names_.extents[parameter] +
           (offset == 0 ? "" : fmt::format(" + {}", offset));
  }

  // The value that `of` has for all extents, if there is one.
  std::optional<int64_t> Constant(const std::function<Polynomial(const Variant&)>& of) const {
    const Polynomial first = of(coverage_.variants[0]);
    const bool all_agree =
        std::ranges::all_of(coverage_.variants, [&](const Variant& v) { return of(v) == first; });
    return all_agree && first.IsConstant() ? std::optional(first.coefficient(0)) : std::nullopt;
  }

  std::string Arrays() const {
    std::string text;
    const auto add = [&](const std::string& c_name, std::string_view name, DType dtype, const Lines& shape) {
      text += fmt::format(" *   {}: \"{}\", {}[{}]\n", c_name, ForAComment(name), DTypeName(dtype),
                          absl::StrJoin(shape, ", "));
    };
    for (size_t i = 0; const auto& [name, dtype, extents] : signature_.inputs) {
      Lines shape;
      for (const Signature::Extent& extent : extents) shape.push_back(Spelled(extent));
      add(names_.inputs[i++], name, dtype, shape);
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      Lines shape;
      for (size_t axis = 0; axis < outputs_[i].shape.size(); ++axis) {
        const auto fixed = Constant([&](const Variant& variant) { return variant.outputs[i].shape[axis]; });
        shape.push_back(fixed ? std::to_string(*fixed)
                              : fmt::format("{}_shape[{}]", names_.outputs[i], axis));
      }
      add(names_.outputs[i], outputs_[i].name, outputs_[i].dtype, shape);
    }
    return text;
  }

  std::string Accepted(size_t parameter) const {
    const std::vector<int>& variable_of = coverage_.variable_of;
    const size_t first = std::ranges::find(variable_of, variable_of[parameter]) - variable_of.begin();
    if (first != parameter) return "equal to " + names_.extents[first];
    const auto& [least, greatest, period, remainders] = coverage_.variables[variable_of[parameter]];
    std::string range = fmt::format("from {} to {}", least, greatest);
    if (std::ssize(remainders) == period) return range;
    if (remainders == std::set<int64_t>{0}) return fmt::format("{}, a multiple of {}", range, period);
    return fmt::format("{}, a multiple of {} plus {}", range, period, absl::StrJoin(remainders, " or "));
  }

  std::string Extents() const {
    if (names_.extents.empty()) return "";
    std::string text = " *\n * These extents are accepted, except where NumPy would raise an error";
    text += coverage_.takes_every_combination ? ":\n *\n"
                                              : ",\n * and for some combinations of remainders:\n *\n";
    for (size_t i = 0; i < names_.extents.size(); ++i)
      text += fmt::format(" *   {}: {}\n", names_.extents[i], Accepted(i));
    return text;
  }

  std::string Scratch() const {
    const auto bytes = Constant([](const Variant& variant) { return variant.plan.scratch_bytes; });
    return bytes ? fmt::format("#define {}_SCRATCH_BYTES {}\n", macro_, *bytes)
                 : fmt::format("/* The scratch memory depends on the extents: call {}. */\n", names_.measure);
  }

  std::string Fields() const {
    std::string text;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!outputs_[i].shape.empty())
        text += fmt::format("  int64_t {}_shape[{}];\n", names_.outputs[i], outputs_[i].shape.size());
      text += fmt::format("  int64_t {}_bytes;\n", names_.outputs[i]);
    }
    return text;
  }

  std::string ExtentParameters() const {
    std::string text;
    for (const std::string& extent : names_.extents) text += fmt::format("int64_t {}, ", extent);
    return text;
  }

  std::string Parameters() const {
    std::string text = "\n    ";
    for (size_t i = 0; i < names_.inputs.size(); ++i)
      text += fmt::format("const {} *{},\n    ", CType(signature_.inputs[i].dtype), names_.inputs[i]);
    for (size_t i = 0; i < outputs_.size(); ++i)
      text += fmt::format("{} *{},\n    ", CType(outputs_[i].dtype), names_.outputs[i]);
    return text + ExtentParameters() + "void *scratch";
  }

  const CNames& names_;
  const Signature& signature_;
  const Coverage& coverage_;
  const std::vector<Variant::Output>& outputs_;
  std::string macro_;
};

}  // namespace

std::string WriteHeader(const CNames& names, const Signature& signature, const Coverage& coverage,
                        const Target& target, std::span<const std::string> imports) {
  return HeaderWriter(names, signature, coverage).Write(target, imports);
}

}  // namespace bitlathe
