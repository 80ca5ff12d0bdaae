#include "compiler/lower/share_kernels.h"

#include <algorithm>
#include <map>

namespace bitlathe {
namespace {

// A literal makes better code than a parameter, so a few variants are each compiled.
constexpr size_t kMostVariants = 8;

std::string DigestWithoutLiterals(Kernel kernel) {
  for (ScalarExpr& expr : kernel.exprs) {
    if (expr.kind == ScalarExpr::Kind::kLiteral) expr.immediate = 0;
  }
  return kernel.Digest();
}

void MakeDifferencesParameters(std::span<ExtractedKernel* const> variants) {
  for (size_t id = 0; id < variants[0]->kernel.exprs.size(); ++id) {
    const auto immediate = [&](const ExtractedKernel* variant) {
      return variant->kernel.exprs[id].immediate;
    };
    if (std::ranges::count(variants, immediate(variants[0]), immediate) == std::ssize(variants)) continue;
    for (ExtractedKernel* variant : variants) {
      ScalarExpr& literal = variant->kernel.exprs[id];
      std::vector<int64_t>& parameters = variant->launch.parameters;
      literal.kind = ScalarExpr::Kind::kParameter;
      parameters.push_back(std::exchange(literal.immediate, std::ssize(parameters)));
    }
  }
}

}  // namespace

void ShareKernels(std::span<ExtractedKernel> kernels) {
  if (kernels.size() <= kMostVariants) return;
  std::map<std::string, std::vector<ExtractedKernel*>> families;
  for (ExtractedKernel& extracted : kernels)
    families[DigestWithoutLiterals(extracted.kernel)].push_back(&extracted);
  for (const auto& [digest, variants] : families) {
    if (variants.size() > kMostVariants) MakeDifferencesParameters(variants);
  }
}

}  // namespace bitlathe
