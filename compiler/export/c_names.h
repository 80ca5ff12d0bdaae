// What the header calls things. Users' names may be any text; these are distinct identifiers of C and C++.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/export/coverage.h"

namespace bitlathe {

struct CNames {
  std::string function;  // "raw10"
  std::string measure;   // "raw10_measure"
  std::string part;      // "raw10_part"
  std::string sizes;     // "raw10_sizes"
  // Each has a prefix, so none is a keyword or a macro.
  std::vector<std::string> inputs;   // "in_packed"
  std::vector<std::string> outputs;  // "out_output"
  std::vector<std::string> extents;  // "n_packed_0"

  CNames(std::string_view name, const Signature& signature, const Coverage& coverage);
};

// Text that cannot end a C comment, nor look as if it did.
std::string ForAComment(std::string_view text);

}  // namespace bitlathe
