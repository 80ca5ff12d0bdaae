// The integer and bool operations, and the rules' terms, as Z3 bit-vectors. A bool is one bit.
#pragma once

#include <z3++.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/simplify/rules/rule.h"

namespace bitlathe {

z3::expr ModelOf(Op op, DType result_type, DType operand_type, const std::vector<z3::expr>& operands);

// Whether the IR has every operation of the term at these types.
bool IsWellTyped(const rules::Term& term, const rules::Types& types);

// Each choice of T, U and V at which the rule can match.
std::vector<rules::Types> TypesOf(const rules::Rule& rule);

bool InvolvesFloats(const rules::Types& types);

class Prover {
 public:
  z3::context& context() { return context_; }

  // Values for which the guard holds and the two sides differ. Nothing if Z3 proves that there are none.
  std::optional<std::string> Refute(const rules::Rule& rule, const rules::Types& types);

  // Values that make the formula true.
  std::optional<std::string> Satisfy(const z3::expr& formula);

 private:
  z3::context context_;
  z3::solver solver_ =
      (z3::tactic(context_, "simplify") & z3::tactic(context_, "bit-blast") & z3::tactic(context_, "sat"))
          .mk_solver();
  std::map<unsigned, z3::expr> impossible_;  // Types that differ only in sign often ask the same question.
};

}  // namespace bitlathe
