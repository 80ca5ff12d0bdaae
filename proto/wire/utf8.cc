#include "proto/wire/utf8.h"

#include <iconv.h>

#include <algorithm>

namespace bitlathe::wire {
namespace {

std::string_view ValidPrefix(std::string_view bytes) {
  std::string input(bytes);
  std::string unused(bytes.size(), '\0');
  char* next_in = input.data();
  char* next_out = unused.data();
  size_t left_in = input.size();
  size_t left_out = unused.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, &next_in, &left_in, &next_out, &left_out);
  iconv_close(converter);
  return bytes.substr(0, bytes.size() - left_in);
}

}  // namespace

bool IsUtf8(std::string_view bytes) { return ValidPrefix(bytes).size() == bytes.size(); }

StatusOr<std::string> Utf8Text(std::string_view bytes, const std::string& path) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  const std::string_view valid = ValidPrefix(bytes);
  if (valid.size() == bytes.size()) return std::string(bytes);
  return InvalidArgument("{}:{}: this is not UTF-8 text: save the file as UTF-8", path,
                         1 + std::ranges::count(valid, '\n'));
}

}  // namespace bitlathe::wire
