// Parses Python expressions by recursive descent.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/frontend/text/lexer.h"
#include "compiler/frontend/text/syntax.h"

namespace bitlathe::frontend {

// The first mistake is kept, and moves the parser to the end of the tokens. Every rule then returns
// at once with a well-formed stand-in, so none has to check for failure.
class ExpressionParser {
 public:
  ExpressionParser(const Source& source, std::vector<Token> tokens, Module& module);

  const Status& status() const { return status_; }

 protected:
  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --parser_.depth_; }

   private:
    ExpressionParser& parser_;
  };

  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  bool AtEnd() const { return Peek().kind == Token::kEnd; }
  bool At(std::string_view text) const { return Peek().text == text; }
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  std::string_view ExpectName();
  void Fail(Position position, std::string_view cause);
  void FailUnexpected(std::string_view expected);

  const Expression* Make(Expression::Kind kind, Position position, std::vector<const Expression*> children,
                         std::string_view text = {});
  const Expression* Literal(Position position, Value value);

  // One expression, or a tuple of several without brackets.
  const Expression* ParseExpressions();
  const Expression* ParseExpression();
  // What follows `for`.
  const Expression* ParseTargets();
  void CheckTarget(const Expression& target);
  // Up to and including `closer`.
  void ParseParameters(Statement& def, std::string_view closer);

  Module& module_;

 private:
  using Rule = const Expression* (ExpressionParser::*)();

  bool AtEndOfItems() const;
  const Expression* ParseCommaSeparated(Rule item);
  const Expression* ParseStarred();
  const Expression* ParseTarget();
  const Expression* ParseLambda();
  const Expression* ParseOperators(int level);
  std::string_view AcceptOperator(int level);
  const Expression* ParseUnary();
  const Expression* ParsePostfix();
  const Expression* ParseArgument();
  const Expression* ParseSubscript();
  const Expression* ParsePair();
  const Expression* ParseAtom();
  const Expression* ParseStrings();
  const Expression* ParseDisplay(Expression::Kind kind, Rule item, std::string_view closer);
  const Expression* ParseComprehension(Expression::Kind kind, const Expression* element);

  const Source& source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  Status status_;
};

}  // namespace bitlathe::frontend
