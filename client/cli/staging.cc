#include "client/cli/staging.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "compiler/base/footprint.h"
#include "compiler/eval/strided.h"

namespace bitlathe::cli {

namespace {

// Short, since a command that is killed drops nothing.
constexpr client::Lifetime kLifetime = std::chrono::minutes(5);

View Transposition(const Shape& shape) {
  View view = View::Identity(shape);
  std::ranges::reverse(view.axes);
  return view;
}

}  // namespace

Staging::~Staging() {
  for (const std::string& id : residents_) session_.client()->Drop(id).IgnoreError();
}

StatusOr<Tensor> Staging::AllocateShared(const TensorType& type) {
  BITLATHE_ASSIGN(Tensor tensor, session_.client()->AllocateShared(type));
  if (transport_ == Transport::kShared && !session_.client()->IsShared(tensor)) {
    BITLATHE_TRY(session_.client()->Ping());
    fmt::print(stderr, "bitlathe: the server shares no memory with this process, so tensors go inline\n");
    transport_ = Transport::kInline;
  }
  return tensor;
}

Status Staging::MoveInputs(client::Request& request) {
  for (client::Input& input : request.inputs) {
    const auto* tensor = std::get_if<Tensor>(&input.value);
    if (tensor != nullptr && transport_ == Transport::kShared) {
      BITLATHE_ASSIGN(const Tensor shared, AllocateShared(tensor->type()));
      input.value = PackedInto(shared, *tensor);
    } else if (tensor != nullptr && transport_ == Transport::kResident) {
      // A resident tensor is row-major, so one in Fortran order is stored as its transpose.
      const bool is_fortran = !tensor->IsRowMajor();
      const Tensor stored = is_fortran ? ViewOf(*tensor, Transposition(tensor->shape())) : *tensor;
      BITLATHE_ASSIGN(const client::Resident resident, session_.client()->Put(stored, kLifetime));
      residents_.push_back(resident.id());
      BITLATHE_ASSIGN(input.value, is_fortran ? resident.Viewed(Transposition(stored.shape())) : resident);
    }
  }
  return OkStatus();
}

StatusOr<client::Result> Staging::Execute(client::Request& request) {
  const size_t given = request.destinations.size();
  std::optional<v1::Report> preparation;
  if (transport_ != Transport::kInline) {
    BITLATHE_ASSIGN(const client::Result types, session_.client()->Prepare(request));
    for (size_t i = given; i < types.outputs.size(); ++i) {
      request.destinations.emplace_back(client::Keep{kLifetime});
      if (transport_ == Transport::kResident) continue;
      BITLATHE_ASSIGN(request.destinations.back(), AllocateShared(types.outputs[i].tensor.type()));
    }
    preparation = types.report;
  }
  BITLATHE_ASSIGN(client::Result result, session_.Execute(request));
  if (preparation) {
    // Prepare did the early phases, and left them cached.
    result.report.clear_program_cache_hit();
    result.report.clear_plan_cache_hit();
    result.report.MergeFrom(*preparation);
  }
  request.destinations.resize(result.outputs.size());
  for (size_t i = given; i < result.outputs.size(); ++i) {
    const client::Output& output = result.outputs[i];
    if (output.resident) {
      residents_.push_back(output.resident->id());
      request.destinations[i] = *output.resident;
    } else {
      request.destinations[i] = output.tensor;
    }
  }
  return result;
}

Status Staging::Fetch(client::Result& result) const {
  for (client::Output& output : result.outputs) {
    if (!output.resident || std::ranges::count(residents_, output.resident->id()) == 0) continue;
    BITLATHE_ASSIGN(output.tensor, session_.client()->Get(*output.resident));
    output.resident.reset();
  }
  return OkStatus();
}

}  // namespace bitlathe::cli
