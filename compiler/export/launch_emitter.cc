#include "compiler/export/launch_emitter.h"

#include <llvm/IR/IntrinsicsX86.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/kernel_emitter.h"
#include "compiler/export/function_builder.h"
#include "compiler/lower/arrange_loops.h"
#include "compiler/lower/streaming.h"
#include "compiler/vectorize/vectorize.h"

namespace bitlathe {
namespace {

using llvm::Value;
using Values = std::vector<Value*>;

// Each form for shorter loops has at most this fraction of the step of the one before.
constexpr int kStepRatio = 4;

// A box within a kernel's loops, as KernelCall is at run time.
class Box {
 public:
  Box(FunctionBuilder& ir, const Kernel& kernel, int vector_step, Value* arguments)
      : ir_(ir), kernel_(kernel), vector_step_(vector_step), arguments_(arguments) {
    for (int slot = 0; slot < kernel.ParameterSlot(0); ++slot)
      slots_.push_back(ir.LoadSlot(arguments, ir.getInt64(slot)));
  }

  Value* extent(int loop) const { return slots_[kernel_.ExtentSlot(loop)]; }
  Value* start(int stream) const { return slots_[kernel_.StartSlot(stream)]; }
  Value* WholeSteps(int loop) const { return ir_.CreateUDiv(extent(loop), Step(loop)); }

  // Each piece is at least a step long, so that its overlapping last block stays within it.
  void NarrowTo(int loop, Value* piece, Value* pieces) {
    const auto boundary = [&](Value* index) {
      Value* within = ir_.CreateMul(ir_.PartStart(WholeSteps(loop), index, pieces), Step(loop));
      return ir_.CreateSelect(ir_.CreateICmpEQ(index, pieces), extent(loop), within);
    };
    Value* first = boundary(piece);
    CutTo(loop, first, boundary(ir_.CreateAdd(piece, ir_.getInt64(1))));
  }

  void CutTo(int loop, Value* first, Value* end) {
    slots_[kernel_.ExtentSlot(loop)] = ir_.CreateSub(end, first);
    for (int stream = 0; stream < kernel_.streams.size(); ++stream) {
      Value*& start = slots_[kernel_.StartSlot(stream)];
      start = ir_.CreateAdd(start, ir_.CreateMul(first, slots_[kernel_.StrideSlot(stream, loop)]));
    }
  }

  void Store() const {
    const auto store = [&](int slot) { ir_.StoreSlot(arguments_, ir_.getInt64(slot), slots_[slot]); };
    for (int loop = 0; loop < kernel_.loop_count(); ++loop) store(kernel_.ExtentSlot(loop));
    for (int stream = 0; stream < kernel_.streams.size(); ++stream) store(kernel_.StartSlot(stream));
  }

 private:
  Value* Step(int loop) const {
    return ir_.getInt64(loop == kernel_.vector_loop ? vector_step_ : kernel_.loops[loop].step);
  }

  FunctionBuilder& ir_;
  const Kernel& kernel_;
  int vector_step_;
  Value* arguments_;
  Values slots_;
};

// Splits the outermost parallel loop that has enough pieces, or else the one with most. A part that is
// left without work returns.
void NarrowToPart(FunctionBuilder& ir, const Kernel& kernel, Box& box, Value* part, Value* parts) {
  std::vector<int> parallel;
  Value* best = ir.getInt64(-1);
  Value* most = ir.getInt64(1);
  for (int loop = 0; loop < kernel.loop_count(); ++loop) {
    if (kernel.loops[loop].reduced) continue;
    parallel.push_back(loop);
    Value* pieces = ir.Min(parts, box.WholeSteps(loop));
    Value* is_better = ir.CreateICmpSGT(pieces, most);
    best = ir.CreateSelect(is_better, ir.getInt64(loop), best);
    most = ir.CreateSelect(is_better, pieces, most);
  }
  ir.ReturnIf(ir.CreateICmpSGE(part, most), ir.getTrue());
  for (const int loop : parallel) {
    Value* is_split = ir.CreateICmpEQ(best, ir.getInt64(loop));
    box.NarrowTo(loop, ir.CreateSelect(is_split, part, ir.getInt64(0)),
                 ir.CreateSelect(is_split, most, ir.getInt64(1)));
  }
}

// Whether whole blocks fill whole cache lines, in rows that can be taken one at a time.
bool CanStream(const OpenLaunch& launch) {
  const Kernel& kernel = launch.kernel;
  const int step = kernel.loops[kernel.vector_loop].step;
  const auto fills_lines = [&](int stream) {
    return kernel.streams[stream].span * step % kCacheLineBytes == 0;
  };
  const auto is_untiled = [](const auto& loop) { return loop.step == 1; };
  return launch.is_streamed && std::ranges::all_of(StoredStreams(kernel), fills_lines) &&
         std::ranges::all_of(std::span(kernel.loops).first(kernel.vector_loop), is_untiled);
}

// The body of one launcher.
class LauncherBody {
 public:
  // `forms` have ever shorter steps. `streaming`, if not null, is the form that bypasses the cache.
  LauncherBody(FunctionBuilder& ir, const Kernel& kernel, std::span<const KernelForm> forms,
               llvm::Function* streaming)
      : ir_(ir),
        kernel_(kernel),
        inner_(kernel.vector_loop),
        forms_(forms),
        streaming_(streaming),
        fault_(ir.CreateAlloca(ir.getInt64Ty(), ir.getInt32(sizeof(KernelFault) / sizeof(int64_t)))) {}

  void Emit(bool transposes) {
    Box box(ir_, kernel_, forms_[0].step, ir_.Parameter(0));
    Value* is_large = streaming_ != nullptr ? IsLarge(box) : nullptr;
    NarrowToPart(ir_, kernel_, box, ir_.Parameter(1), ir_.Parameter(2));
    if (streaming_ != nullptr) {
      ir_.If(is_large, [&] {
        StreamRows(box, 0);
        // Other threads might not see such stores in order otherwise.
        ir_.CreateIntrinsic(ir_.getVoidTy(), llvm::Intrinsic::x86_sse_sfence, {});
        ir_.CreateRet(ir_.getTrue());
      });
    }
    if (transposes) {
      RunInBands(box);
    } else {
      Run(box);
    }
    ir_.CreateRet(ir_.getTrue());
  }

 private:
  void Call(Value* function, const Box& box) {
    box.Store();
    Value* ok = ir_.CreateCall(forms_[0].function->getFunctionType(), function, {ir_.Parameter(0), fault_});
    ir_.ReturnIf(ir_.CreateNot(ok), ir_.getFalse());
  }

  // With the longest step that fits.
  void Run(const Box& box) {
    Value* function = forms_.back().function;
    for (const KernelForm& form : llvm::drop_begin(llvm::reverse(forms_))) {
      Value* fits = ir_.CreateICmpSGE(box.extent(inner_), ir_.getInt64(form.step));
      function = ir_.CreateSelect(fits, form.function, function);
    }
    Call(function, box);
  }

  void RunInBands(const Box& box) {
    Value* whole_bands = ir_.CreateUDiv(box.extent(inner_), ir_.getInt64(kTransposedRows));
    Value* bands = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, whole_bands, ir_.getInt64(1));
    ir_.For(ir_.getInt64(0), bands, [&](Value* index) {
      Box band = box;
      band.NarrowTo(inner_, index, bands);
      Run(band);
    });
  }

  // What SuitsStreaming asks of the sizes.
  Value* IsLarge(const Box& box) {
    Value* rows_are_long = ir_.getTrue();
    Value* bytes = ir_.getInt64(0);
    for (const int stream : StoredStreams(kernel_)) {
      Value* row = ir_.CreateMul(box.extent(inner_), ir_.getInt64(kernel_.streams[stream].span));
      rows_are_long =
          ir_.CreateAnd(ir_.CreateICmpSGE(row, ir_.getInt64(kShortestStreamedRow)), rows_are_long);
      bytes = ir_.CreateAdd(row, bytes);
    }
    for (int loop = 0; loop < inner_; ++loop) bytes = ir_.CreateMul(bytes, box.extent(loop));
    return ir_.CreateAnd(rows_are_long, ir_.CreateICmpSGE(bytes, ir_.getInt64(kLeastStreamedBytes)));
  }

  void StreamRows(const Box& box, int loop) {
    if (loop == inner_) return StreamRow(box);
    ir_.For(ir_.getInt64(0), box.extent(loop), [&](Value* index) {
      Box row = box;
      row.CutTo(loop, index, ir_.CreateAdd(index, ir_.getInt64(1)));
      StreamRows(row, loop + 1);
    });
  }

  // Whole blocks are streamed from the iteration at which every output starts a cache line, if there is one.
  void StreamRow(const Box& row) {
    const std::vector<int> stored = StoredStreams(kernel_);
    Value* extent = row.extent(inner_);
    Value* head = ir_.Min(IterationsToALine(row.start(stored[0]), kernel_.streams[stored[0]].span), extent);
    Value* rest = ir_.CreateSub(extent, head);
    Value* tail = ir_.CreateSub(extent, ir_.CreateURem(rest, ir_.getInt64(kernel_.loops[inner_].step)));
    for (const int stream : stored) {
      Value* address =
          ir_.CreateAdd(row.start(stream), ir_.CreateMul(head, ir_.getInt64(kernel_.streams[stream].span)));
      tail = ir_.CreateSelect(ir_.CreateIsNull(ir_.CreateAnd(address, kCacheLineBytes - 1)), tail, head);
    }
    const auto run_between = [&](Value* first, Value* end, bool streams) {
      ir_.If(ir_.CreateICmpSLT(first, end), [&] {
        Box piece = row;
        piece.CutTo(inner_, first, end);
        streams ? Call(streaming_, piece) : Run(piece);
      });
    };
    run_between(ir_.getInt64(0), head, false);
    run_between(head, tail, true);
    run_between(tail, extent, false);
  }

  // Solves `address + count * span = 0` modulo a cache line, if that can be solved.
  Value* IterationsToALine(Value* address, int64_t span) {
    const int64_t common = std::gcd(span, kCacheLineBytes);
    const int64_t period = kCacheLineBytes / common;
    int64_t inverse = 0;
    while (inverse * (span / common) % period != 1 % period) ++inverse;
    Value* gap = ir_.CreateUDiv(ir_.CreateNeg(address), ir_.getInt64(common));
    return ir_.CreateAnd(ir_.CreateMul(gap, ir_.getInt64(inverse)), period - 1);
  }

  FunctionBuilder& ir_;
  const Kernel& kernel_;
  int inner_;
  std::span<const KernelForm> forms_;
  llvm::Function* streaming_;
  Value* fault_;
};

}  // namespace

KernelForm LaunchEmitter::FormOf(const Kernel& kernel) {
  const auto [entry, is_new] = forms_.try_emplace(kernel.Digest());
  if (is_new) {
    const VectorProgram program = Vectorize(kernel, target_.vectors);
    const std::string name = fmt::format("kernel.{}", forms_.size());
    EmitKernel(kernel, program, target_, name, module_);
    entry->second = {module_.getFunction(name), program.step};
    entry->second.function->setLinkage(llvm::Function::InternalLinkage);
  }
  return entry->second;
}

llvm::Function* LaunchEmitter::Launcher(const OpenLaunch& launch, int64_t shortest) {
  llvm::Function* streaming = nullptr;
  if (target_.architecture == Target::Architecture::kX86 && CanStream(launch)) {
    Kernel bypassing = launch.kernel;
    bypassing.bypasses_cache = true;
    streaming = FormOf(bypassing).function;
    shortest = 1;  // For the ends of rows.
  }
  Kernel shorter = launch.kernel;
  std::vector<KernelForm> forms = {FormOf(shorter)};
  while (forms.back().step > shortest) {
    shorter.loops[shorter.vector_loop].step = std::max(1, forms.back().step / kStepRatio);
    forms.push_back(FormOf(shorter));
  }

  llvm::Function*& launcher = launchers_[{forms[0].function, forms.size(), streaming, launch.transposes}];
  if (launcher != nullptr) return launcher;
  llvm::IRBuilder<> types(module_.getContext());
  FunctionBuilder ir(module_, "launch.", types.getInt1Ty(),
                     {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()});
  LauncherBody(ir, launch.kernel, forms, streaming).Emit(launch.transposes);
  return launcher = ir.function();
}

}  // namespace bitlathe
