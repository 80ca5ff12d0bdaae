// Runs programs in the interpreter and spells their results, so that a test is a pair of strings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/program.h"

namespace bitlathe::frontend {

using Inputs = std::vector<Argument>;

// The value of a constant expression, such as "np.arange(3)".
Tensor TensorOf(std::string_view expression);

// What most tests use:
//   x = uint8 [[0, 50, 100], [150, 200, 250]]    v = int16 [3, -1, 4, -1, 5, -9]
//   r = float32 [1.5, -2.5, nan, -0.0]           i = int32 [2, 0]
//   n = int64 2                                  big = 100 uint8 zeros
const Inputs& StandardInputs();

// A file whose one function takes `inputs` and has `body`, from line 4 on. Its last line is returned.
std::string FileWith(std::string_view body, const Inputs& inputs = StandardInputs());

StatusOr<std::vector<Tensor>> Execute(const Program& program, const Inputs& inputs);

// "uint8[2] 1 2; bool[] 1", or "refused: " and the message.
std::string Outcome(const StatusOr<std::shared_ptr<const Program>>& program,
                    const Inputs& inputs = StandardInputs());
std::string OutcomeOfFile(std::string_view text, const Inputs& inputs = StandardInputs());
std::string OutcomeOf(std::string_view body, const Inputs& inputs = StandardInputs());

// Fails the test unless `outcome` is a refusal that mentions `cause`.
void ExpectRefusal(const std::string& outcome, std::string_view cause, std::string_view program);

}  // namespace bitlathe::frontend
