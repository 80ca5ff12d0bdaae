#include "compiler/frontend/text/expression_parser.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/text/literals.h"

namespace bitlathe::frontend {
namespace {

using enum Expression::Kind;

// In these lists each word has a space on both sides.
constexpr std::string_view kKeywords =
    " and as assert break continue def elif else for from if import in is lambda not or pass raise return "
    "while ";
constexpr std::string_view kForeignKeywords =
    " async await class del except finally global nonlocal try with yield := ";

bool IsAmong(std::string_view word, std::string_view list) {
  for (size_t at = list.find(word); !word.empty() && at != list.npos; at = list.find(word, at + 1)) {
    if (at > 0 && list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

struct Precedence {
  Expression::Kind kind;
  std::string_view operators;
};

// From the loosest. Prefix `not` binds just outside comparisons, and `**` inside the signs.
constexpr auto kLevels = std::to_array<Precedence>({
    {kBoolean, " or "},
    {kBoolean, " and "},
    {kComparison, " < <= > >= == != in is "},
    {kArithmetic, " | "},
    {kArithmetic, " ^ "},
    {kArithmetic, " & "},
    {kArithmetic, " << >> "},
    {kArithmetic, " + - "},
    {kArithmetic, " * / // % @ "},
});
constexpr int kComparisonLevel = 2;

std::string TooDeep() {
  return fmt::format("this is nested past the limit of {} levels: name its parts", kMaxSyntaxDepth);
}

}  // namespace

ExpressionParser::ExpressionParser(const Source& source, std::vector<Token> tokens, Module& module)
    : module_(module), source_(source), tokens_(std::move(tokens)) {}

ExpressionParser::Nested::Nested(ExpressionParser& parser) : parser_(parser) {
  if (++parser.depth_ > kMaxSyntaxDepth) parser.Fail(parser.Peek().position, TooDeep());
}

const Token& ExpressionParser::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::Next() {
  const Token& token = Peek();
  ++next_;
  return token;
}

bool ExpressionParser::Accept(std::string_view text) {
  if (!At(text)) return false;
  ++next_;
  return true;
}

void ExpressionParser::Expect(std::string_view text) {
  if (!Accept(text)) FailUnexpected(fmt::format("`{}`", text));
}

std::string_view ExpressionParser::ExpectName() {
  const Token& token = Peek();
  if (token.kind != Token::kName || IsAmong(token.text, kKeywords) || IsAmong(token.text, kForeignKeywords)) {
    FailUnexpected("a name");
  }
  return Next().text;
}

void ExpressionParser::Fail(Position position, std::string_view cause) {
  if (status_.ok()) status_ = source_.Refusal(position, cause);
  next_ = tokens_.size();
}

void ExpressionParser::FailUnexpected(std::string_view expected) {
  const Token& token = Peek();
  if (IsAmong(token.text, kForeignKeywords)) {
    Fail(token.position, fmt::format("`{}` is outside the Python subset, which has def, lambda, assignment, "
                                     "return, and `for`, `while` "
                                     "and `if` over values known at compile time",
                                     token.text));
    return;
  }
  std::string found = fmt::format("`{:.40}`", token.text);
  if (token.kind >= Token::kNewline)
    found = token.kind == Token::kIndent ? "an indented line" : "the end of the line";
  Fail(token.position, fmt::format("expected {}, not {}", expected, found));
}

const Expression* ExpressionParser::Make(Expression::Kind kind, Position position,
                                         std::vector<const Expression*> children, std::string_view text) {
  Checkpoint();
  Expression& made = module_.expressions.emplace_back(Expression{kind, position, text, std::move(children)});
  for (const Expression* child : made.children) {
    made.height = std::max(made.height, child->height + (kind == kOperand ? 0 : 1));
  }
  if (made.height > kMaxSyntaxDepth) Fail(position, TooDeep());
  return &made;
}

const Expression* ExpressionParser::Literal(Position position, Value value) {
  return &module_.expressions.emplace_back(
      Expression{.kind = kLiteral, .position = position, .value = std::move(value)});
}

bool ExpressionParser::AtEndOfItems() const {
  return Peek().kind >= Token::kNewline || IsAmong(Peek().text, " ) ] } = ; in ");
}

const Expression* ExpressionParser::ParseCommaSeparated(Rule item) {
  const Position start = Peek().position;
  std::vector items = {(this->*item)()};
  if (!At(",") && items.front()->kind != kStarred) return items.front();
  while (Accept(",") && !AtEndOfItems()) items.push_back((this->*item)());
  return Make(kTuple, start, std::move(items));
}

const Expression* ExpressionParser::ParseExpressions() {
  return ParseCommaSeparated(&ExpressionParser::ParseStarred);
}

const Expression* ExpressionParser::ParseStarred() {
  const Position start = Peek().position;
  return Accept("*") ? Make(kStarred, start, {ParseExpression()}) : ParseExpression();
}

const Expression* ExpressionParser::ParseTargets() {
  const Expression* targets = ParseCommaSeparated(&ExpressionParser::ParseTarget);
  CheckTarget(*targets);
  return targets;
}

const Expression* ExpressionParser::ParseTarget() {
  const Position start = Peek().position;
  return Accept("*") ? Make(kStarred, start, {ParsePostfix()}) : ParsePostfix();
}

void ExpressionParser::CheckTarget(const Expression& target) {
  if (!status_.ok() || target.kind == kName || target.kind == kSubscript) return;
  if (target.kind != kTuple && target.kind != kList && target.kind != kStarred) {
    Fail(target.position, "only names, subscripts and tuples of them can be assigned to");
  } else if (std::ranges::count(target.children, kStarred, &Expression::kind) > 1) {
    Fail(target.position, "an assignment may have only one starred target");
  }
  for (const Expression* child : target.children) CheckTarget(*child);
}

void ExpressionParser::ParseParameters(Statement& def, std::string_view closer) {
  std::set<std::string_view> names;
  while (!At(closer) && !AtEnd()) {
    const Position start = Peek().position;
    if (names.size() == kMaxParameters)
      Fail(start, fmt::format("a function may have at most {} parameters", kMaxParameters));
    if (At("**")) Fail(start, "`**` parameters are outside the Python subset");
    const bool gathers = Accept("*");
    // The markers `*` and `/` only restrict callers.
    if (gathers ? !At(",") : !Accept("/")) {
      ParameterSyntax& parameter =
          def.parameters.emplace_back(ParameterSyntax{ExpectName(), nullptr, gathers});
      if (!names.insert(parameter.name).second)
        Fail(start, fmt::format("the parameter '{}' is repeated", parameter.name));
      if (closer != ":" && Accept(":")) ParseExpression();
      if (Accept("=")) parameter.default_value = ParseExpression();
    }
    if (!Accept(",")) break;
  }
  Expect(closer);
}

// As a `def` whose body is one `return`.
const Expression* ExpressionParser::ParseLambda() {
  const Position start = Next().position;
  Statement& def = module_.statements.emplace_back(Statement{Statement::kDef, start, "the lambda"});
  ParseParameters(def, ":");
  const Expression* body = ParseExpression();
  def.blocks = {
      {&module_.statements.emplace_back(Statement{Statement::kReturn, body->position, {}, {body}})}};
  return &module_.expressions.emplace_back(
      Expression{.kind = kLambda, .position = start, .definition = &def});
}

const Expression* ExpressionParser::ParseExpression() {
  const Nested nested(*this);
  if (At("lambda")) return ParseLambda();
  const Expression* value = ParseOperators(0);
  if (!Accept("if")) return value;
  const Expression* condition = ParseOperators(0);
  Expect("else");
  return Make(kConditional, value->position, {condition, value, ParseExpression()});
}

std::string_view ExpressionParser::AcceptOperator(int level) {
  if (level == kComparisonLevel && At("not") && Peek(1).text == "in") {
    next_ += 2;
    return "not in";
  }
  if (!IsAmong(Peek().text, kLevels[level].operators)) return {};
  const std::string_view text = Next().text;
  return text == "is" && Accept("not") ? "is not" : text;
}

const Expression* ExpressionParser::ParseOperators(int level) {
  if (level == kLevels.size()) return ParseUnary();
  const Position start = Peek().position;
  if (level == kComparisonLevel && Accept("not")) {
    const Nested nested(*this);
    return Make(kUnary, start, {ParseOperators(level)}, "not");
  }
  const Expression* first = ParseOperators(level + 1);
  std::vector<const Expression*> run;
  while (true) {
    const Position position = Peek().position;
    const std::string_view text = AcceptOperator(level);
    if (text.empty()) break;
    if (run.empty()) run.push_back(first);
    run.push_back(Make(kOperand, position, {ParseOperators(level + 1)}, text));
  }
  return run.empty() ? first : Make(kLevels[level].kind, start, std::move(run));
}

const Expression* ExpressionParser::ParseUnary() {
  const Position start = Peek().position;
  if (At("-") || At("+") || At("~")) {
    const Nested nested(*this);
    const std::string_view sign = Next().text;
    return Make(kUnary, start, {ParseUnary()}, sign);
  }
  const Expression* base = ParsePostfix();
  const Position position = Peek().position;
  if (!Accept("**")) return base;
  const Nested nested(*this);
  return Make(kArithmetic, start, {base, Make(kOperand, position, {ParseUnary()}, "**")});
}

const Expression* ExpressionParser::ParsePostfix() {
  const Position start = Peek().position;
  const Expression* value = ParseAtom();
  while (true) {
    if (Accept(".")) {
      value = Make(kAttribute, start, {value}, ExpectName());
    } else if (Accept("[")) {
      value = Make(kSubscript, start, {value, ParseCommaSeparated(&ExpressionParser::ParseSubscript)});
      Expect("]");
    } else if (Accept("(")) {
      std::vector parts = {value};
      while (!At(")") && !AtEnd()) {
        parts.push_back(ParseArgument());
        if (!Accept(",")) break;
      }
      Expect(")");
      value = Make(kCall, start, std::move(parts));
    } else {
      return value;
    }
  }
}

const Expression* ExpressionParser::ParseArgument() {
  const Position start = Peek().position;
  if (Accept("**")) return Make(kKeyword, start, {ParseExpression()});
  if (Peek(1).text == "=") {
    const std::string_view name = ExpectName();
    Expect("=");
    return Make(kKeyword, start, {ParseExpression()}, name);
  }
  const Expression* value = ParseStarred();
  return At("for") ? ParseComprehension(kGenerator, value) : value;
}

const Expression* ExpressionParser::ParseSubscript() {
  const Position start = Peek().position;
  const auto bound = [&] {
    return At(":") || At(",") || At("]") ? Literal(start, None{}) : ParseExpression();
  };
  const Expression* first = At(":") ? bound() : ParseStarred();
  if (!Accept(":")) return first;
  const Expression* stop = bound();
  return Make(kSlice, start, {first, stop, Accept(":") ? bound() : Literal(start, None{})});
}

const Expression* ExpressionParser::ParsePair() {
  const Expression* key = ParseExpression();
  if (At(",") || At("}") || At("for")) Fail(key->position, "sets are outside the Python subset: use a tuple");
  Expect(":");
  return Make(kTuple, key->position, {key, ParseExpression()});
}

const Expression* ExpressionParser::ParseAtom() {
  const Token& token = Peek();
  if (At("(")) return ParseDisplay(kTuple, &ExpressionParser::ParseStarred, ")");
  if (At("[")) return ParseDisplay(kList, &ExpressionParser::ParseStarred, "]");
  if (At("{")) return Make(kDict, token.position, {ParseDisplay(kList, &ExpressionParser::ParsePair, "}")});
  if (Accept("...")) return Literal(token.position, Ellipsis{});
  if (Accept("None")) return Literal(token.position, None{});
  if (Accept("True") || Accept("False")) return Literal(token.position, token.text == "True");
  if (token.kind == Token::kString) return ParseStrings();
  if (token.kind == Token::kNumber) {
    const std::string_view text = Next().text;
    const bool is_imaginary = text.ends_with('j') || text.ends_with('J');
    const StatusOr<Value> number = NumberLiteral(text.substr(0, text.size() - (is_imaginary ? 1 : 0)));
    if (number.ok() && is_imaginary) {
      return Make(kCall, token.position,
                  {Literal(token.position, Symbol{"complex"}), Literal(token.position, 0),
                   Literal(token.position, *number)});
    }
    if (number.ok()) return Literal(token.position, *number);
    Fail(token.position, std::string(number.status().message()));
  }
  if (token.kind != Token::kName || IsAmong(token.text, kKeywords)) FailUnexpected("an expression");
  return Make(kName, token.position, {}, ExpectName());
}

const Expression* ExpressionParser::ParseStrings() {
  const Position start = Peek().position;
  std::string& content = module_.strings.emplace_back();
  bool is_format = false;
  while (Peek().kind == Token::kString) {
    const Token& token = Next();
    const StatusOr<StringLiteral> piece = ReadStringLiteral(token.text);
    if (!piece.ok()) {
      Fail(token.position, std::string(piece.status().message()));
      break;
    }
    content += piece->content;
    is_format = is_format || piece->is_format;
  }
  return is_format ? Make(kFormatString, start, {}, content) : Literal(start, std::string_view(content));
}

const Expression* ExpressionParser::ParseDisplay(Expression::Kind kind, Rule item, std::string_view closer) {
  const Position start = Next().position;
  if (Accept(closer)) return Make(kind, start, {});
  std::vector items = {(this->*item)()};
  const Expression* result = nullptr;
  if (At("for")) {
    result = ParseComprehension(kind == kTuple ? kGenerator : kComprehension, items.front());
  } else if (kind == kTuple && !At(",")) {
    result = items.front();
  } else {
    while (Accept(",") && !At(closer)) items.push_back((this->*item)());
    result = Make(kind, start, std::move(items));
  }
  Expect(closer);
  return result;
}

const Expression* ExpressionParser::ParseComprehension(Expression::Kind kind, const Expression* element) {
  const Nested nested(*this);
  std::vector parts = {element};
  while (At("for") || At("if")) {
    const Token& keyword = Next();
    if (keyword.text == "if") {
      parts.push_back(Make(kIf, keyword.position, {ParseOperators(0)}));
      continue;
    }
    const Expression* targets = ParseTargets();
    Expect("in");
    parts.push_back(Make(kFor, keyword.position, {targets, ParseOperators(0)}));
  }
  return Make(kind, element->position, std::move(parts));
}

}  // namespace bitlathe::frontend
