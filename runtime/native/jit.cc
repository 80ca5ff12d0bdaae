#include "runtime/native/jit.h"

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/Process.h>
// In LLVM 19, Core.h declares it.
#if __has_include(<llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>)
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <atomic>

#include "compiler/codegen/code_generator.h"
#include "runtime/threads/fork.h"

namespace bitlathe {
namespace {

namespace orc = llvm::orc;

template <typename T>
T OrThrow(llvm::Expected<T> value) {
  if (!value) throw InternalError("cannot start the JIT: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

Status LinkFailure(llvm::Error error) {
  return absl::InternalError("cannot link a kernel: " + llvm::toString(std::move(error)));
}

}  // namespace

// A bare linking layer, without LLJIT's compiler, unwinder and debugger registration: kernels come
// as objects and never throw, and GDB's list of objects only ever grows.
struct Jit::Session {
  Session()
      : orc(OrThrow(orc::SelfExecutorProcessControl::Create())),
        linker(orc),
        libc(orc.createBareJITDylib("libc")) {
    libc.addGenerator(OrThrow(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess('\0')));
  }
  ~Session() { llvm::consumeError(orc.endSession()); }

  void Unload(orc::JITDylib& library) {
    llvm::consumeError(orc.removeJITDylib(library));
    orc.getSymbolStringPool()->clearDeadEntries();
    ++unloads;
  }

  orc::ExecutionSession orc;
  orc::ObjectLinkingLayer linker;
  orc::JITDylib& libc;  // For fmod, pow and fma.
  std::atomic<int64_t> loads = 0;
  std::atomic<int64_t> unloads = 0;
};

Jit::Jit() : session_(std::make_shared<Session>()) {}

int64_t Jit::loaded() const { return session_->loads - session_->unloads; }

StatusOr<std::shared_ptr<const LoadedKernel>> Jit::Link(std::string_view object_file) {
  const UnforkableSection section;
  // Every object defines the same symbol, so each gets a library of its own.
  orc::JITDylib& library = session_->orc.createBareJITDylib(std::to_string(session_->loads++));
  library.addToLinkOrder(session_->libc);
  std::shared_ptr<LoadedKernel> kernel(new LoadedKernel{},
                                       [session = session_, &library](LoadedKernel* unused) {
                                         session->Unload(library);
                                         delete unused;
                                       });

  if (llvm::Error error = session_->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object_file))) {
    return LinkFailure(std::move(error));
  }
  llvm::Expected<orc::ExecutorSymbolDef> symbol = session_->orc.lookup({&library}, kKernelSymbol);
  if (!symbol) return LinkFailure(symbol.takeError());
  kernel->function = symbol->getAddress().toPtr<KernelFunction>();
  // Code and constants each start a page.
  const unsigned page = llvm::sys::Process::getPageSizeEstimate();
  kernel->mapped_bytes = static_cast<int64_t>(llvm::alignTo(object_file.size(), page) + page);
  return kernel;
}

}  // namespace bitlathe
