// Exports many programs in one process. harness.py is the other end.
//
//   request = CPU tab FOLDER tab NAME (tab LAYOUT)... newline       The program is FOLDER/NAME.py.
//   answer  = ("ok" | "refused" | "failed") space MESSAGE newline
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "compiler/export/export.h"

namespace bitlathe {
namespace {

Status Answer(const std::vector<std::string>& request, std::map<std::string, CodeGenerator>& generators) {
  const std::string& cpu = request.at(0);
  const std::string& folder = request.at(1);
  const std::string& name = request.at(2);
  std::ostringstream text;
  text << std::ifstream(fmt::format("{}/{}.py", folder, name)).rdbuf();
  BITLATHE_ASSIGN(const auto program, ParseProgramText(text.str(), name + ".py", ""));
  BITLATHE_ASSIGN(const Target target, Target::ForCpu(cpu));
  CodeGenerator& generator = generators.try_emplace(cpu, target).first->second;
  BITLATHE_ASSIGN(const ExportedFunction exported,
                  Export(*program, name, std::span(request).subspan(3), generator));
  std::ofstream(fmt::format("{}/{}.h", folder, name)) << exported.header;
  std::ofstream(fmt::format("{}/lib{}.a", folder, name)) << exported.archive;
  return OkStatus();
}

}  // namespace
}  // namespace bitlathe

int main() {
  std::map<std::string, bitlathe::CodeGenerator> generators;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      const absl::Status status = bitlathe::Answer(absl::StrSplit(line, '\t'), generators);
      std::cout << (status.ok() ? "ok " : "refused ") << absl::StrReplaceAll(status.message(), {{"\n", " "}});
    } catch (const std::exception& error) {
      std::cout << "failed " << absl::StrReplaceAll(error.what(), {{"\n", " "}});
    }
    std::cout << '\n' << std::flush;
  }
}
