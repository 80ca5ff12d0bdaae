// Tests of a pass as text. A case is a paragraph: on the left one or more functions, whose annotations give
// their inputs' types, and after each `#>` a line of what the pass makes of every one of them.
//
//   def halve(x: uint8[4]):     #> %1 = shr %0, 1 : uint8[4]
//       return x // 2           #> return %1
//
// With BITLATHE_UPDATE_CASES set, the right side is rewritten.
#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

using Lines = std::vector<std::string>;

// The right side for one function, given its graph from the front end and random inputs.
using DescribeCase = absl::FunctionRef<Lines(const Graph& graph, const std::vector<Tensor>& inputs)>;

// Runs every file in the folder.
void ExpectCasesHold(const std::filesystem::path& folder, DescribeCase describe);

}  // namespace bitlathe
