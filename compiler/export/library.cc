#include "compiler/export/library.h"

#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Object/ObjectFile.h>

#include <algorithm>
#include <map>

#include "compiler/export/c_interface.h"
#include "compiler/export/function_builder.h"
#include "compiler/export/launch_emitter.h"
#include "compiler/export/top_k_emitter.h"

namespace bitlathe {
namespace {

using llvm::Value;
using Values = std::vector<Value*>;
using Types = std::vector<llvm::Type*>;

constexpr int kEveryStage = -1;

Value* Code(FunctionBuilder& ir, ExportStatus status) { return ir.getInt32(static_cast<int>(status)); }

// `variables` has each variable's `k`.
Value* Evaluate(FunctionBuilder& ir, const Polynomial& polynomial, const Values& variables) {
  Value* sum = ir.getInt64(polynomial.coefficient(0));
  for (unsigned term = 1; term < Polynomial::kTerms; ++term) {
    if (polynomial.coefficient(term) == 0) continue;
    Value* product = ir.getInt64(polynomial.coefficient(term));
    for (int v = 0; v < variables.size(); ++v) {
      if (HasVariable(term, v)) product = ir.CreateMul(variables[v], product);
    }
    sum = ir.CreateAdd(product, sum);
  }
  return sum;
}

int64_t LeastOver(const Progressions& sizes, const Polynomial& polynomial) {
  int64_t least = INT64_MAX;
  for (unsigned large = 0; large < 1U << sizes.size(); ++large) {
    Point corner{};
    for (int v = 0; v < sizes.size(); ++v) corner[v] = HasVariable(large, v) ? sizes[v].last : sizes[v].first;
    least = std::min(least, polynomial.At(corner));
  }
  return least;
}

class LibraryEmitter {
 public:
  LibraryEmitter(const CNames& names, const Coverage& coverage, const Target& target, llvm::Module& module)
      : names_(names),
        coverage_(coverage),
        module_(module),
        types_(module.getContext()),
        launches_(module, target) {}

  void Run() {
    EmitMeasure();
    llvm::Function* run = EmitRun();
    EmitWhole(run);
    EmitPart(run);
  }

 private:
  // What the steps of one variant have in common.
  struct Frame {
    FunctionBuilder& ir;
    const Variant& variant;
    const Values& variables;
    Value* arguments;  // Room for those of any kernel.
    Value* part;
    Value* parts;
  };

  size_t array_count() const { return names_.inputs.size() + names_.outputs.size(); }
  size_t scratch_position() const { return array_count() + names_.extents.size(); }

  // Those of the plain function, and then `more`.
  Types Parameters(const Types& more = {}) {
    Types types(array_count(), types_.getPtrTy());
    types.insert(types.end(), names_.extents.size(), types_.getInt64Ty());
    types.push_back(types_.getPtrTy());
    types.insert(types.end(), more.begin(), more.end());
    return types;
  }

  // Runs `body` for the first variant that takes the extents, which are parameters from `position` on.
  void Dispatch(FunctionBuilder& ir, size_t position,
                llvm::function_ref<void(const Variant&, const Values&)> body) {
    Values sizes(coverage_.variables.size());
    for (const int variable : coverage_.variable_of) {
      Value* extent = ir.Parameter(position++);
      if (sizes[variable] == nullptr) sizes[variable] = extent;
      if (sizes[variable] != extent)
        ir.ReturnIf(ir.CreateICmpNE(extent, sizes[variable]), Code(ir, ExportStatus::kBadExtent));
    }
    for (const Variant& variant : coverage_.variants) {
      Value* takes = ir.getTrue();
      Values variables;
      for (size_t v = 0; const auto& [start, period, first, last] : variant.sizes) {
        // A size below the start wraps round to beyond the last.
        Value* distance = ir.CreateSub(sizes[v++], ir.getInt64(start));
        Value* k = variables.emplace_back(ir.CreateUDiv(distance, ir.getInt64(std::max<int64_t>(period, 1))));
        Value* is_within = ir.CreateICmpULE(ir.CreateSub(k, ir.getInt64(first)), ir.getInt64(last - first));
        Value* is_exact = ir.CreateICmpEQ(ir.CreateMul(k, ir.getInt64(period)), distance);
        takes = ir.CreateAnd(ir.CreateAnd(is_within, is_exact), takes);
      }
      ir.If(takes, [&] {
        body(variant, variables);
        ir.CreateRet(Code(ir, ExportStatus::kOk));
      });
    }
    ir.CreateRet(Code(ir, ExportStatus::kBadExtent));
  }

  void EmitMeasure() {
    Types types(names_.extents.size(), types_.getInt64Ty());
    types.push_back(types_.getPtrTy());
    FunctionBuilder ir(module_, names_.measure, types_.getInt32Ty(), types);
    ir.function()->setLinkage(llvm::Function::ExternalLinkage);
    Dispatch(ir, 0, [&](const Variant& variant, const Values& variables) {
      int field = 0;
      const auto give = [&](Value* size) {
        ir.StoreSlot(ir.Parameter(types.size() - 1), ir.getInt64(field++), size);
      };
      for (const Variant::Output& output : variant.outputs) {
        Value* bytes = ir.getInt64(ByteSize(output.dtype));
        for (const Polynomial& polynomial : output.shape) {
          Value* extent = Evaluate(ir, polynomial, variables);
          give(extent);
          bytes = ir.CreateMul(extent, bytes);
        }
        give(bytes);
      }
      give(Evaluate(ir, variant.plan.scratch_bytes, variables));
    });
  }

  // The part function, with int64s and without its checks, and also for kEveryStage.
  llvm::Function* EmitRun() {
    FunctionBuilder ir(module_, "run.", types_.getInt32Ty(), Parameters(Types(3, types_.getInt64Ty())));
    size_t most_arguments = 1;
    for (const Variant& variant : coverage_.variants) {
      for (const auto& step : variant.plan.steps) {
        if (const auto* launch = std::get_if<OpenLaunch>(&step))
          most_arguments = std::max(most_arguments, launch->arguments.size());
      }
    }
    Value* arguments = ir.CreateAlloca(ir.getInt64Ty(), ir.getInt64(most_arguments));
    Value* stage = ir.Parameter(scratch_position() + 1);
    Dispatch(ir, array_count(), [&](const Variant& variant, const Values& variables) {
      Frame frame{ir,
                  variant,
                  variables,
                  arguments,
                  ir.Parameter(scratch_position() + 2),
                  ir.Parameter(scratch_position() + 3)};
      // With more steps than there are stages, the first part of the first stage does them all.
      const bool is_serial = variant.plan.steps.size() > coverage_.StageCount();
      if (is_serial) {
        ir.ReturnIf(ir.CreateIsNotNull(frame.part), Code(ir, ExportStatus::kOk));
        frame.parts = ir.getInt64(1);
      }
      for (int64_t index = 0; const auto& step : variant.plan.steps) {
        Value* is_asked_for = ir.CreateICmpEQ(stage, ir.getInt64(is_serial ? 0 : index++));
        ir.If(ir.CreateOr(is_asked_for, ir.CreateICmpEQ(stage, ir.getInt64(kEveryStage))),
              [&] { std::visit([&](const auto& work) { EmitStep(frame, work); }, step); });
      }
    });
    return ir.function();
  }

  void EmitStep(const Frame& frame, const OpenLaunch& launch) {
    FunctionBuilder& ir = frame.ir;
    const Kernel& kernel = launch.kernel;
    Values slots;
    for (const Polynomial& argument : launch.arguments)
      slots.push_back(Evaluate(ir, argument, frame.variables));
    for (int stream = 0; stream < launch.buffers.size(); ++stream) {
      if (launch.buffers[stream] == Launch::kNoBuffer) continue;
      Value*& start = slots[kernel.StartSlot(stream)];
      start = ir.CreateAdd(ir.CreatePtrToInt(Address(frame, launch.buffers[stream]), ir.getInt64Ty()), start);
    }
    for (size_t slot = 0; slot < slots.size(); ++slot)
      ir.StoreSlot(frame.arguments, ir.getInt64(slot), slots[slot]);
    const int64_t shortest =
        LeastOver(frame.variant.sizes, launch.arguments[kernel.ExtentSlot(kernel.vector_loop)]);
    Value* ok =
        ir.CreateCall(launches_.Launcher(launch, shortest), {frame.arguments, frame.part, frame.parts});
    ir.ReturnIf(ir.CreateNot(ok), Code(ir, ExportStatus::kBadIndex));
  }

  void EmitStep(const Frame& frame, const OpenTopK& top_k) {
    FunctionBuilder& ir = frame.ir;
    Value* rows = Evaluate(ir, top_k.rows, frame.variables);
    ir.CreateCall(
        TopKFunction(module_, top_k.dtype, top_k.largest),
        {Address(frame, top_k.values), Address(frame, top_k.positions),
         ir.PartStart(rows, frame.part, frame.parts),
         ir.PartStart(rows, ir.CreateAdd(frame.part, ir.getInt64(1)), frame.parts),
         Evaluate(ir, top_k.length, frame.variables), Evaluate(ir, top_k.k, frame.variables),
         top_k.elements ? Address(frame, *top_k.elements) : llvm::ConstantPointerNull::get(ir.getPtrTy())});
  }

  Value* Address(const Frame& frame, int index) {
    FunctionBuilder& ir = frame.ir;
    const Buffer& buffer = frame.variant.plan.buffers[index];
    switch (buffer.kind) {
      case Buffer::Kind::kInput: return ir.Parameter(buffer.port);
      case Buffer::Kind::kOutput: return ir.Parameter(names_.inputs.size() + buffer.port);
      case Buffer::Kind::kConstant: return Constant(buffer.constant);
      case Buffer::Kind::kTemporary:
        return ir.CreatePtrAdd(ir.Parameter(scratch_position()),
                               Evaluate(ir, frame.variant.plan.scratch_offsets[index], frame.variables));
    }
    BITLATHE_UNREACHABLE();
  }

  Value* Constant(const Tensor& tensor) {
    const llvm::ArrayRef bytes(reinterpret_cast<const uint8_t*>(tensor.data()), tensor.type().byte_size());
    llvm::Constant* data = llvm::ConstantDataArray::get(module_.getContext(), bytes);
    llvm::GlobalVariable*& global = constants_[data];
    if (global == nullptr) {
      global = new llvm::GlobalVariable(module_, data->getType(), /*isConstant=*/true,
                                        llvm::GlobalValue::PrivateLinkage, data, "constant.");
      global->setAlignment(llvm::Align(kSectionBytes));
    }
    return global;
  }

  // Passes on the plain function's parameters, and then `more`.
  void Forward(FunctionBuilder& ir, llvm::Function* run, const Values& more) const {
    Values arguments;
    for (size_t i = 0; i <= scratch_position(); ++i) arguments.push_back(ir.Parameter(i));
    arguments.insert(arguments.end(), more.begin(), more.end());
    ir.CreateRet(ir.CreateCall(run, arguments));
    ir.function()->setLinkage(llvm::Function::ExternalLinkage);
  }

  void EmitWhole(llvm::Function* run) {
    FunctionBuilder ir(module_, names_.function, types_.getInt32Ty(), Parameters());
    Forward(ir, run, {ir.getInt64(kEveryStage), ir.getInt64(0), ir.getInt64(1)});
  }

  void EmitPart(llvm::Function* run) {
    FunctionBuilder ir(module_, names_.part, types_.getInt32Ty(), Parameters(Types(3, types_.getInt32Ty())));
    const auto widened = [&](size_t i) {
      return ir.CreateSExt(ir.Parameter(scratch_position() + i), ir.getInt64Ty());
    };
    Value* stage = widened(1);
    Value* part = widened(2);
    Value* parts = widened(3);
    Value* is_bad_stage = ir.CreateICmpUGE(stage, ir.getInt64(coverage_.StageCount()));
    Value* is_bad_part = ir.CreateOr(ir.CreateIsNeg(part), ir.CreateICmpSGE(part, parts));
    ir.ReturnIf(ir.CreateOr(is_bad_stage, is_bad_part), Code(ir, ExportStatus::kBadPart));
    Forward(ir, run, {stage, part, parts});
  }

  const CNames& names_;
  const Coverage& coverage_;
  llvm::Module& module_;
  llvm::IRBuilder<> types_;
  LaunchEmitter launches_;
  std::map<llvm::Constant*, llvm::GlobalVariable*> constants_;
};

template <typename T>
T OrThrow(llvm::Expected<T> value) {
  if (!value) throw InternalError("cannot make the library: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

std::vector<std::string> UndefinedSymbols(llvm::MemoryBufferRef object) {
  const auto file = OrThrow(llvm::object::ObjectFile::createObjectFile(object));
  std::vector<std::string> names;
  for (const llvm::object::SymbolRef& symbol : file->symbols()) {
    const llvm::StringRef name = OrThrow(symbol.getName());
    if ((OrThrow(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0 && !name.empty())
      names.push_back(name.str());
  }
  return names;
}

}  // namespace

StaticLibrary CompileLibrary(const CNames& names, const Coverage& coverage, CodeGenerator& generator) {
  const std::string object = generator.CompileModule(
      CodeGenerator::Format::kObject,
      [&](llvm::Module& module) { LibraryEmitter(names, coverage, generator.target(), module).Run(); });
  const std::string member_name = names.function + ".o";
  const llvm::MemoryBufferRef member(object, member_name);
  const auto archive = OrThrow(
      llvm::writeArchiveToBuffer(llvm::NewArchiveMember(member), llvm::SymtabWritingMode::NormalSymtab,
                                 llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false));
  return {archive->getBuffer().str(), UndefinedSymbols(member)};
}

}  // namespace bitlathe
