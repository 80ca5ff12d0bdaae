// `bitlathe export`.
#include "compiler/export/export.h"

#include <filesystem>

#include "client/cli/commands.h"
#include "client/cli/file.h"
#include "client/cli/local_engine.h"
#include "client/cli/program_file.h"
#include "compiler/frontend/text/text_program.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

namespace fs = std::filesystem;

StatusOr<Target> TargetOf(const CommandLine& line) {
  if (line.architecture.empty()) return Target::ForCpu(line.cpu);
  return Target::ForArchitecture(
      line.architecture == "aarch64" ? Target::Architecture::kAArch64 : Target::Architecture::kX86, line.cpu);
}

std::string FunctionName(const CommandLine& line, const Program& program) {
  if (!line.function_name.empty()) return line.function_name;
  const std::string_view entry_point = EntryPointName(program);
  return entry_point.empty() ? fs::path(line.program).stem().string() : std::string(entry_point);
}

Status Write(const fs::path& path, std::string_view contents) {
  BITLATHE_TRY(wire::WithContext(WriteFile(path, {contents}), path.string()));
  fmt::print("{}\n", path.string());
  return OkStatus();
}

}  // namespace

Status Export(const CommandLine& line, Session& session) {
  BITLATHE_ASSIGN(Target target, TargetOf(line));
  BITLATHE_ASSIGN(const client::Program file, ReadProgram(line.program));
  BITLATHE_ASSIGN(const std::shared_ptr<const Program> program, session.local().Parse(file));
  CodeGenerator generator(std::move(target));
  BITLATHE_ASSIGN(const ExportedFunction exported,
                  bitlathe::Export(*program, FunctionName(line, *program), line.inputs, generator));

  const fs::path folder = line.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return InvalidArgument("{}: cannot make the folder: {}", line.folder, error.message());
  BITLATHE_TRY(Write(folder / (exported.name + ".h"), exported.header));
  return Write(folder / ("lib" + exported.name + ".a"), exported.archive);
}

}  // namespace bitlathe::cli
