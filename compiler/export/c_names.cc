#include "compiler/export/c_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <set>

namespace bitlathe {
namespace {

// Leaves a file's name room for "lib" and ".a".
constexpr size_t kLongestName = 200;

// The keywords of C and C++, and the lower-case names that compilers and standard headers define.
constexpr std::string_view kReservedWords =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum errno explicit export extern false float"
    " for fpclassify friend goto if imaginary inline int isfinite isnormal linux long main mutable"
    " namespace new noexcept noreturn not not_eq nullptr offsetof operator or or_eq private protected"
    " public register reinterpret_cast requires restrict return short signbit signed sizeof static"
    " static_assert static_cast std struct switch template this thread_local throw true try typedef typeid"
    " typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

// Its runs of letters and digits, joined by single underscores.
std::string Words(std::string_view text) {
  std::string spaced(text.substr(0, kLongestName));
  for (char& c : spaced) c = absl::ascii_isalnum(c) ? c : ' ';
  return absl::StrJoin(absl::StrSplit(spaced, ' ', absl::SkipEmpty()), "_");
}

// A library that defined `pow` or `read` would replace it throughout the program that links it.
bool IsInTheCLibrary(const std::string& name) {
  static void* const libm_and_libc = dlopen(LIBM_SO, RTLD_LAZY);
  return dlsym(libm_and_libc, name.c_str()) != nullptr;
}

std::string FunctionName(std::string_view text) {
  const std::string name = Words(text);
  if (name.empty()) return "kernel";
  if (absl::ascii_isdigit(name[0])) return "kernel_" + name;
  const bool looks_like_a_type_or_macro = name.ends_with("_t") || name == absl::AsciiStrToUpper(name);
  const bool is_reserved = kReservedWords.find(" " + name + " ") != std::string_view::npos;
  return looks_like_a_type_or_macro || is_reserved || IsInTheCLibrary(name) ? name + "_kernel" : name;
}

}  // namespace

CNames::CNames(std::string_view name, const Signature& signature, const Coverage& coverage)
    : function(FunctionName(name)),
      measure(function + "_measure"),
      part(function + "_part"),
      sizes(function + "_sizes") {
  std::set<std::string> taken;
  const auto distinct = [&](std::string_view prefix, std::string_view text) {
    const std::string wanted = Words(fmt::format("{} {}", prefix, text));
    std::string chosen = wanted;
    for (int count = 2; !taken.insert(chosen).second; ++count) chosen = fmt::format("{}_{}", wanted, count);
    return chosen;
  };
  for (const Signature::Input& input : signature.inputs) inputs.push_back(distinct("in", input.name));
  for (const Variant::Output& output : coverage.variants[0].outputs)
    outputs.push_back(distinct("out", output.name));
  for (const std::string& parameter : signature.parameters) extents.push_back(distinct("n", parameter));
}

std::string ForAComment(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    // A question mark could start a trigraph, and a backslash could join two lines.
    const bool is_plain = absl::ascii_isprint(c) && c != '*' && c != '?' && c != '\\' && c != '%';
    safe += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return safe;
}

}  // namespace bitlathe
