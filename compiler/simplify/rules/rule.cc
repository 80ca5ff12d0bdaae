#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {

Rule::Rule(std::string_view name, Term pattern, Term result, Term guard, TypeCondition types)
    : name(name),
      pattern(WithType(pattern, T)),
      result(WithType(result, this->pattern.type)),
      guard(guard),
      types(types) {}

const std::vector<Rule>& AllRules() {
  static const std::vector<Rule> kRules = [] {
    std::vector<Rule> all;
    for (const auto table : {BitwiseRules, ShiftRules, ArithmeticRules, ComparisonRules, CastRules}) {
      for (const Rule& rule : table()) all.push_back(rule);
    }
    return all;
  }();
  return kRules;
}

}  // namespace bitlathe::rules
