#include "compiler/frontend/text/source.h"

#include <algorithm>

namespace bitlathe::frontend {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int kExcerptColumns = 120;

// The line, or the part of a long one that holds the column.
std::string Excerpt(std::string_view text, Position position) {
  for (int line = 1; line < position.line; ++line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  text = text.substr(0, text.find('\n'));
  const int first = position.column > kExcerptColumns ? position.column - kExcerptColumns / 2 : 1;
  std::string excerpt;
  int column = 0;
  for (const char byte : text) {
    if (StartsCharacter(byte)) ++column;
    if (column >= first + kExcerptColumns) break;
    const bool is_blank = static_cast<unsigned char>(byte) <= ' ';
    if (column >= first && !(is_blank && excerpt.empty())) excerpt += is_blank ? ' ' : byte;
  }
  return excerpt;
}

}  // namespace

Source::Source(std::string_view text, std::string_view file_name) : file_name_(file_name) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text_.reserve(text.size() + 1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") text_ += text[i] == '\r' ? '\n' : text[i];
  }
  if (!text_.ends_with('\n')) text_ += '\n';
}

Status Source::Refusal(Position position, std::string_view cause, absl::StatusCode code) const {
  if (position.line == 0) return {code, fmt::format("{}: {}", file_name_, cause)};
  const std::string excerpt = Excerpt(text_, position);
  return {code, fmt::format("{}:{}:{}: {}{}{}", file_name_, position.line, position.column, cause,
                            excerpt.empty() ? "" : "\n    ", excerpt)};
}

}  // namespace bitlathe::frontend
