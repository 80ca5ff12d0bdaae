// The syntax tree of the Python subset. No part of it is deeper than kMaxSyntaxDepth.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/numpy/value.h"
#include "compiler/frontend/text/source.h"

namespace bitlathe::frontend {

struct Statement;

struct Expression {
  // Beside each kind are its children.
  enum Kind : uint8_t {
    kLiteral,        // None: it has `value`.
    kFormatString,   // None: `text` has its fields in braces.
    kName,           // None.
    kTuple,          // The items.
    kList,           // The items.
    kSlice,          // Start, stop and step.
    kDict,           // One list or comprehension of pairs.
    kComprehension,  // The element, then kFor and kIf clauses.
    kGenerator,      // The same.
    kFor,            // The target, and what it runs over.
    kIf,             // The condition.
    kAttribute,      // The object; `text` is the attribute.
    kSubscript,      // The object and the index.
    kCall,           // The function, then the arguments.
    kKeyword,        // An argument's value; `text` is its name, or empty for `**`.
    kStarred,        // What is unpacked.
    kUnary,          // The operand; `text` is the operator.
    kConditional,    // The condition, and the values if true and if false.
    kLambda,         // None: it has `definition`.
    // Runs of one precedence are flat, so that a long one is not deep: the first operand, then kOperands.
    kArithmetic,
    kComparison,
    kBoolean,
    kOperand,  // The operand to the right of the operator in `text`.
  };

  Kind kind;
  Position position;
  std::string_view text;
  std::vector<const Expression*> children;
  Value value;
  const Statement* definition = nullptr;
  int height = 1;

  const Expression& operator[](size_t child) const { return *children[child]; }
};

using Block = std::vector<const Statement*>;

struct ParameterSyntax {
  std::string_view name;
  const Expression* default_value = nullptr;
  bool gathers = false;  // *name
};

struct Statement {
  // Beside each kind are its expressions.
  enum Kind : uint8_t {
    kAssign,     // The targets, which a bare expression lacks, then the value.
    kAugmented,  // The target and the value; `text` is the operator.
    kImport,     // A kName to bind; `text` is the dotted path.
    kDef,        // None; `text` is the name, and it has one block.
    kReturn,     // The value.
    kIf,         // A condition for each block but that of `else`.
    kFor,        // The target and what it runs over; one block.
    kWhile,      // The condition; one block.
    kAssert,     // The condition.
    kRaise,      // The exception, if any; `text` is the refusal.
    kBreak,
    kContinue,
  };

  Kind kind;
  Position position;
  std::string_view text;
  std::vector<const Expression*> expressions;
  std::vector<Block> blocks;
  std::vector<ParameterSyntax> parameters;
};

// Owns a file's tree. Names point into its Source.
struct Module {
  Block body;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
  std::deque<std::string> strings;
};

}  // namespace bitlathe::frontend
