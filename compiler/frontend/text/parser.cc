#include "compiler/frontend/text/parser.h"

#include <utility>

#include "compiler/frontend/limits.h"
#include "compiler/frontend/text/expression_parser.h"

namespace bitlathe::frontend {
namespace {

using enum Statement::Kind;

class StatementParser : public ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  void ParseFile() {
    while (!AtEnd()) ParseStatement(module_.body);
  }

 private:
  // What `return`, `break` and `continue` would leave.
  struct Enclosure {
    bool function = false;
    bool loop = false;
  };

  Statement& Add(Block& block, Statement::Kind kind, Position position) {
    Statement& statement = module_.statements.emplace_back(Statement{kind, position});
    block.push_back(&statement);
    return statement;
  }

  bool AtEndOfStatement() const { return At(";") || Peek().kind >= Token::kNewline; }

  void ExpectNewline() {
    if (Peek().kind != Token::kNewline) FailUnexpected("the end of the line");
    Next();
  }

  void ParseStatement(Block& block) {
    while (At("@")) ParseDecorator();
    const Position start = Peek().position;
    if (Accept("def")) {
      ParseDef(Add(block, kDef, start));
    } else if (Accept("if")) {
      ParseIf(Add(block, kIf, start));
    } else if (Accept("for")) {
      ParseFor(Add(block, kFor, start));
    } else if (Accept("while")) {
      ParseWhile(Add(block, kWhile, start));
    } else {
      ParseSimpleLine(block);
    }
  }

  Block ParseBlock(Enclosure enclosure) {
    const Nested nested(*this);
    const Enclosure outer = std::exchange(enclosure_, enclosure);
    Block block;
    Expect(":");
    if (Peek().kind == Token::kNewline) {
      Next();
      if (Peek().kind != Token::kIndent) FailUnexpected("an indented block");
      for (Next(); Peek().kind != Token::kDedent && !AtEnd();) ParseStatement(block);
      Next();
    } else {
      ParseSimpleLine(block);
    }
    enclosure_ = outer;
    return block;
  }

  // `@bitlathe.jit` does not change what a function means, so a file may serve both ways.
  void ParseDecorator() {
    const Position start = Next().position;
    const Expression* decorator = ParseExpression();
    if (decorator->kind == Expression::kCall) decorator = decorator->children[0];  // With its options.
    if (decorator->kind != Expression::kAttribute || decorator->text != "jit") {
      Fail(start, "decorators other than @bitlathe.jit are outside the Python subset");
    }
    ExpectNewline();
  }

  void ParseDef(Statement& def) {
    def.text = ExpectName();
    Expect("(");
    ParseParameters(def, ")");
    if (Accept("->")) ParseExpression();
    def.blocks.push_back(ParseBlock({.function = true}));
  }

  bool AtTestForMain() const {
    return At("__name__") && Peek(1).text == "==" && Peek(3).text == ":" &&
           (Peek(2).text == R"("__main__")" || Peek(2).text == "'__main__'");
  }

  // A script's driver never runs, so it may use all of Python.
  Block SkipBlock() {
    Block block;
    Add(block, kRaise, Peek().position).text = "a script's driver cannot run here: do not set `__name__`";
    int depth = 0;
    while (!AtEnd()) {
      const Token::Kind kind = Next().kind;
      depth += static_cast<int>(kind == Token::kIndent) - static_cast<int>(kind == Token::kDedent);
      const bool ends_line = kind == Token::kNewline || kind == Token::kDedent;
      if (depth == 0 && ends_line && Peek().kind != Token::kIndent) break;
    }
    return block;
  }

  void ParseIf(Statement& statement) {
    do {
      const bool is_driver = AtTestForMain();
      statement.expressions.push_back(ParseExpression());
      statement.blocks.push_back(is_driver ? SkipBlock() : ParseBlock(enclosure_));
    } while (Accept("elif"));
    if (Accept("else")) statement.blocks.push_back(ParseBlock(enclosure_));
  }

  void ParseFor(Statement& statement) {
    statement.expressions.push_back(ParseTargets());
    Expect("in");
    statement.expressions.push_back(ParseExpressions());
    statement.blocks.push_back(ParseBlock({enclosure_.function, true}));
  }

  void ParseWhile(Statement& statement) {
    statement.expressions.push_back(ParseExpression());
    statement.blocks.push_back(ParseBlock({enclosure_.function, true}));
  }

  void ParseSimpleLine(Block& block) {
    do {
      ParseSimpleStatement(block);
    } while (Accept(";") && !AtEndOfStatement());
    ExpectNewline();
  }

  void ParseSimpleStatement(Block& block) {
    const Token& first = Peek();
    const Position start = first.position;
    if (Accept("pass")) return;
    if (Accept("break") || Accept("continue")) {
      if (!enclosure_.loop) Fail(start, fmt::format("`{}` is outside a loop", first.text));
      Add(block, first.text == "break" ? kBreak : kContinue, start);
    } else if (Accept("return")) {
      if (!enclosure_.function) Fail(start, "`return` is outside a function");
      Add(block, kReturn, start).expressions = {AtEndOfStatement() ? Literal(start, None{})
                                                                   : ParseExpressions()};
    } else if (Accept("assert")) {
      Add(block, kAssert, start).expressions = {ParseExpression()};
      if (Accept(",")) ParseExpression();
    } else if (Accept("raise")) {
      Statement& statement = Add(block, kRaise, start);
      statement.text = "the program raises an exception for these inputs";
      if (!AtEndOfStatement()) statement.expressions = {ParseExpression()};
    } else if (Accept("import")) {
      ParseImports(block, "");
    } else if (Accept("from")) {
      const std::string package = ParseDottedName() + ".";
      Expect("import");
      const bool bracketed = Accept("(");
      ParseImports(block, package);
      if (bracketed) Expect(")");
    } else {
      ParseAssignment(block);
    }
  }

  std::string ParseDottedName() {
    const Position start = Peek().position;
    std::string path(ExpectName());
    while (Accept(".")) path.append(".").append(ExpectName());
    // Each name that is imported from a package gets a copy of its path.
    if (path.size() > kMaxImportBytes)
      Fail(start, fmt::format("this module's name is past the limit of {} bytes", kMaxImportBytes));
    return path;
  }

  void ParseImports(Block& block, const std::string& package) {
    do {
      const Token& first = Peek();
      const std::string path = package + ParseDottedName();
      const bool is_renamed = Accept("as");
      Statement& statement = Add(block, kImport, first.position);
      statement.expressions = {
          Make(Expression::kName, first.position, {}, is_renamed ? ExpectName() : first.text)};
      // `import a.b` binds `a`.
      statement.text =
          is_renamed || !package.empty() ? std::string_view(module_.strings.emplace_back(path)) : first.text;
    } while (Accept(",") && !At(")"));
  }

  void ParseAssignment(Block& block) {
    const Position start = Peek().position;
    std::vector parts = {ParseExpressions()};
    if (Accept(":")) {
      ParseExpression();
      if (!At("=")) return;
    }
    const Token& next = Peek();
    const bool is_augmented = next.kind == Token::kOperator && next.text.size() > 1 &&
                              next.text.ends_with('=') && next.text != ":=";
    if (is_augmented) {
      if (parts.front()->kind != Expression::kName && parts.front()->kind != Expression::kSubscript) {
        Fail(start, fmt::format("`{}` needs a name or a subscript on its left", next.text));
      }
      Next();
      parts.push_back(ParseExpressions());
    }
    while (!is_augmented && Accept("=")) {
      CheckTarget(*parts.back());
      parts.push_back(ParseExpressions());
    }
    const bool is_docstring = parts.size() == 1 && parts.front()->kind == Expression::kLiteral;
    if (is_docstring) return;
    Statement& statement = Add(block, is_augmented ? kAugmented : kAssign, start);
    statement.expressions = std::move(parts);
    if (is_augmented) statement.text = next.text.substr(0, next.text.size() - 1);
  }

  Enclosure enclosure_;
};

}  // namespace

StatusOr<std::unique_ptr<Module>> ParseModule(const Source& source, int64_t max_steps) {
  BITLATHE_ASSIGN(std::vector<Token> tokens, Tokenize(source, max_steps));
  auto module = std::make_unique<Module>();
  StatementParser parser(source, std::move(tokens), *module);
  parser.ParseFile();
  BITLATHE_TRY(parser.status());
  return module;
}

}  // namespace bitlathe::frontend
