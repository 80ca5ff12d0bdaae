#include "compiler/frontend/text/lexer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/frontend/cite.h"
#include "compiler/frontend/limits.h"

namespace bitlathe::frontend {
namespace {

constexpr int kTabWidth = 8;

// The longest come first.
constexpr auto kLongOperators = std::to_array<std::string_view>(
    {"**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==",
     "!=",  "->",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "@=", ":="});
constexpr std::string_view kShortOperators = "+-*/%&|^~<>=()[]{},:;.@";

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsQuote(char c) { return c == '"' || c == '\''; }
bool IsWordCharacter(char c) {
  return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

class Lexer {
 public:
  Lexer(const Source& source, int64_t max_tokens)
      : source_(source), max_tokens_(max_tokens), rest_(source.text()) {}

  StatusOr<std::vector<Token>> Run() && {
    if (rest_.find('\0') != rest_.npos) {
      return source_.Refusal({}, "the file holds NUL bytes, as UTF-16 and binary files do: save it as UTF-8");
    }
    while (!rest_.empty()) BITLATHE_TRY(ReadLine());
    if (!open_brackets_.empty()) {
      return source_.Refusal(open_brackets_.back().position,
                             fmt::format("`{}` is never closed", open_brackets_.back().text));
    }
    for (; indents_.size() > 1; indents_.pop_back()) Emit(Token::kDedent, 0);
    Emit(Token::kEnd, 0);
    return std::move(tokens_);
  }

 private:
  char At(size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  void Skip(size_t length) {
    for (const char byte : rest_.substr(0, length)) {
      if (byte == '\n') position_ = {position_.line + 1, 0};
      if (StartsCharacter(byte)) ++position_.column;
    }
    rest_.remove_prefix(length);
  }

  void Emit(Token::Kind kind, size_t length) {
    tokens_.push_back({kind, rest_.substr(0, length), position_});
    Skip(length);
  }

  // One logical line, which brackets and backslashes may carry over several physical ones.
  Status ReadLine() {
    int width = 0;
    for (; At(0) == ' ' || At(0) == '\t' || At(0) == '\f'; Skip(1)) {
      if (At(0) != '\f') width += At(0) == '\t' ? kTabWidth - width % kTabWidth : 1;
    }
    if (At(0) == '#' || At(0) == '\n') {
      Skip(rest_.find('\n') + 1);
      return OkStatus();
    }
    BITLATHE_TRY(Indent(width));
    while (!rest_.empty() && (At(0) != '\n' || !open_brackets_.empty())) BITLATHE_TRY(ReadToken());
    Emit(Token::kNewline, rest_.empty() ? 0 : 1);
    return OkStatus();
  }

  Status Indent(int width) {
    if (width > indents_.back()) {
      indents_.push_back(width);
      Emit(Token::kIndent, 0);
    }
    for (; width < indents_.back(); indents_.pop_back()) Emit(Token::kDedent, 0);
    if (width == indents_.back()) return OkStatus();
    return source_.Refusal(position_,
                           "this indentation matches no outer block: a tab counts to the next multiple of 8");
  }

  Status ReadToken() {
    Checkpoint();
    if (std::ssize(tokens_) >= max_tokens_) {
      return PastLimit("{}: the text has more than {} tokens (--max-steps): pass large tables as inputs",
                       source_.file_name(), max_tokens_);
    }
    const char first = At(0);
    if (first == ' ' || first == '\t' || first == '\f' || first == '\n') {
      Skip(1);
    } else if (rest_.starts_with("\\\n")) {
      Skip(2);
    } else if (first == '#') {
      Skip(rest_.find('\n'));
    } else if (IsDigit(first) || (first == '.' && IsDigit(At(1)))) {
      Emit(Token::kNumber, NumberLength());
    } else if (IsWordCharacter(first) || IsQuote(first)) {
      const size_t length = std::ranges::find_if_not(rest_, IsWordCharacter) - rest_.begin();
      if (IsQuote(At(length)) && length <= 2 && rest_.find_first_not_of("rRbBfFuU") == length)
        return ReadString(length);
      if (length > kMaxNameOrStringBytes) {
        return source_.Refusal(position_,
                               fmt::format("this name is past the limit of {} bytes", kMaxNameOrStringBytes));
      }
      Emit(Token::kName, length);
    } else {
      return ReadOperator();
    }
    return OkStatus();
  }

  // Takes in any stray letters too, so that the parser refuses the whole word.
  size_t NumberLength() const {
    const bool is_hex = rest_.starts_with("0x") || rest_.starts_with("0X");
    size_t length = 1;
    for (;; ++length) {
      const char next = At(length);
      const bool is_exponent_sign =
          !is_hex && (next == '+' || next == '-') && (At(length - 1) == 'e' || At(length - 1) == 'E');
      if (!IsWordCharacter(next) && next != '.' && !is_exponent_sign) return length;
    }
  }

  Status ReadString(size_t prefix) {
    const bool is_triple = At(prefix + 1) == At(prefix) && At(prefix + 2) == At(prefix);
    const std::string_view quote = rest_.substr(prefix, is_triple ? 3 : 1);
    size_t end = prefix + quote.size();
    for (; end < rest_.size() && (is_triple || At(end) != '\n'); end += At(end) == '\\' ? 2 : 1) {
      if (!rest_.substr(end).starts_with(quote)) continue;
      Emit(Token::kString, end + quote.size());
      return OkStatus();
    }
    return source_.Refusal(position_, "this string is never closed");
  }

  Status ReadOperator() {
    const auto* found =
        std::ranges::find_if(kLongOperators, [&](std::string_view text) { return rest_.starts_with(text); });
    const char first = At(0);
    if (found == kLongOperators.end() && kShortOperators.find(first) == std::string_view::npos) {
      return source_.Refusal(position_, fmt::format("unexpected character `{}`", first));
    }
    Emit(Token::kOperator, found != kLongOperators.end() ? found->size() : 1);
    if (first == '(' || first == '[' || first == '{') open_brackets_.push_back(tokens_.back());
    if ((first == ')' || first == ']' || first == '}') && !open_brackets_.empty()) open_brackets_.pop_back();
    return OkStatus();
  }

  const Source& source_;
  int64_t max_tokens_;
  std::string_view rest_;
  Position position_{1, 1};
  std::vector<int> indents_ = {0};
  std::vector<Token> open_brackets_;
  std::vector<Token> tokens_;
};

}  // namespace

StatusOr<std::vector<Token>> Tokenize(const Source& source, int64_t max_steps) {
  return Lexer(source, max_steps).Run();
}

}  // namespace bitlathe::frontend
