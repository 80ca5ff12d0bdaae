// Keeps the clients' lists of functions equal to the library's table. BITLATHE_UPDATE_DOCS=1 rewrites them.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {
namespace {

// A line for each function: its names, a tab and its signature.
std::string TracerList() {
  std::string text;
  for (const Family& family : Library()) {
    for (const Function& function : family.functions)
      text += fmt::format("{}\t{}\n", function.names, function.signature);
  }
  return text;
}

using Words = std::vector<std::string>;

std::string Identifier(const std::string& word) {
  const std::set<std::string> reserved = {"default", "delete", "operator", "signed"};
  return reserved.contains(word) ? word + "_" : word;
}

// The namespace and the name: "np.add.reduce" is np::add_reduce, and ".view" is ndarray::view.
std::pair<std::string, std::string> CppName(const std::string& name) {
  size_t dot = name.rfind('.');
  if (dot == 0) return {"ndarray", name.substr(1)};
  if (IsInLibrary(name.substr(0, dot))) dot = name.find('.');
  return {absl::StrReplaceAll(Identifier(name.substr(0, dot)), {{".", "::"}}),
          Identifier(absl::StrReplaceAll(name.substr(dot + 1), {{".", "_"}}))};
}

// A parameter with no default is a C++ parameter, and the others are fields of a struct.
std::string Wrapper(const std::string& name, const std::string& identifier, std::string_view signature) {
  std::string parameters;
  Words arguments;
  Words fields;
  Words keywords;
  for (const std::string& parameter : Words(absl::StrSplit(std::string(signature), ", "))) {
    const std::string word = absl::StrReplaceAll(parameter.substr(0, parameter.find(':')), {{"*", ""}});
    if (parameter.find('=') == std::string::npos) {
      parameters += fmt::format("const Value& {}, ", arguments.emplace_back(Identifier(word)));
    } else {
      keywords.push_back(fmt::format("{{\"{}\", options.{}}}", word, fields.emplace_back(Identifier(word))));
    }
  }
  std::string text;
  if (!fields.empty()) {
    const std::string type = identifier + (identifier.ends_with('_') ? "options" : "_options");
    text = fmt::format("struct {} {{ Value {}; }};\n", type, absl::StrJoin(fields, "{}, ") + "{}");
    parameters += fmt::format("const {}& options = {{}}, ", type);
  }
  return text + fmt::format(
                    "inline Expr {}({}Location caller = Location::current()) {{ return Call(\"{}\", {{{}}}, "
                    "{{{}}}, caller); }}\n",
                    identifier, parameters, name, absl::StrJoin(arguments, ", "),
                    absl::StrJoin(keywords, ", "));
}

constexpr std::string_view kHeader =
    R"(// Every function of the library, for the builder. call.h says how they are called.
// Generated from the library's table: BITLATHE_UPDATE_DOCS=1 build/tests/frontend_test
#pragma once

#include "client/cpp/call.h"

// clang-format off
// NOLINTBEGIN(readability-identifier-naming): the names are NumPy's.
)";

std::string BuilderHeader() {
  std::map<std::string, std::string> namespaces;
  for (const Family& family : Library()) {
    for (const Function& function : family.functions) {
      const Words names = absl::StrSplit(std::string(function.names), ' ');
      for (const std::string& name : names) {
        if (name.starts_with('.') && name != names.front()) continue;  // C++ has no use for both spellings.
        const auto [space, identifier] = CppName(name);
        namespaces[space] += Wrapper(name, identifier, function.signature);
      }
    }
  }
  std::string text(kHeader);
  for (const auto& [space, wrappers] : namespaces)
    text += fmt::format("\nnamespace bitlathe::expr::{0} {{\n{1}}}  // namespace bitlathe::expr::{0}\n",
                        space, wrappers);
  return text + "\n// NOLINTEND(readability-identifier-naming)\n// clang-format on\n";
}

void ExpectFileHolds(std::string_view name, const std::string& generated) {
  const std::string path = fmt::format("{}/{}", BITLATHE_SOURCE, name);
  const std::string present = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  if (std::getenv("BITLATHE_UPDATE_DOCS") != nullptr) {
    if (present != generated) std::ofstream(path) << generated;
    GTEST_SKIP() << "refreshed " << path;
  }
  EXPECT_EQ(present, generated) << "run this test with BITLATHE_UPDATE_DOCS=1";
}

TEST(Lists, TheTracerHasEveryFunction) {
  ExpectFileHolds("client/python/src/bitlathe/_internal/library.txt", TracerList());
}

TEST(Lists, TheBuilderHasEveryFunction) { ExpectFileHolds("client/cpp/library.h", BuilderHeader()); }

}  // namespace
}  // namespace bitlathe::frontend
