// The back end of a build that has no code generator: it refuses, and AUTO interprets.
#include "runtime/native_backend.h"

namespace bitlathe {
namespace {

Status Refusal() { return absl::UnimplementedError("this build has no code generator"); }

}  // namespace

struct Plan {};
struct NativeBackend::Parts {};

std::shared_ptr<const Plan> MakePlan(const Graph&, std::span<const Dims>) { return std::make_shared<Plan>(); }

NativeBackend::NativeBackend(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
NativeBackend::~NativeBackend() = default;

StatusOr<std::unique_ptr<NativeBackend>> NativeBackend::Create(const Options&, BufferPool*) {
  return std::unique_ptr<NativeBackend>(new NativeBackend(nullptr));
}

StatusOr<std::shared_ptr<const Executable>> NativeBackend::Load(std::shared_ptr<const Plan>, LoadReport*) {
  return Refusal();
}
std::shared_ptr<const Executable> NativeBackend::LoadIfCached(std::shared_ptr<const Plan>, LoadReport*) {
  return nullptr;
}
Status NativeBackend::Run(const Executable&, std::span<const Tensor>, std::span<const Tensor>) {
  return Refusal();
}
StatusOr<std::string> NativeBackend::Explain(const Plan&, Listing) { return Refusal(); }
KernelStats NativeBackend::stats() const { return {}; }

}  // namespace bitlathe
