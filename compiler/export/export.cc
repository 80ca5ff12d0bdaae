#include "compiler/export/export.h"

#include "compiler/export/header.h"
#include "compiler/export/library.h"

namespace bitlathe {

StatusOr<ExportedFunction> Export(const Program& program, std::string_view name,
                                  std::span<const std::string> layouts, CodeGenerator& generator) {
  BITLATHE_ASSIGN(const Signature signature, Signature::Parse(layouts, program));
  BITLATHE_ASSIGN(const Coverage coverage, Cover(program, signature));
  const CNames names(name, signature, coverage);
  StaticLibrary library = CompileLibrary(names, coverage, generator);
  return ExportedFunction{names.function,
                          WriteHeader(names, signature, coverage, generator.target(), library.imports),
                          std::move(library.archive)};
}

}  // namespace bitlathe
