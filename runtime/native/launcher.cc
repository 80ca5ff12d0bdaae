#include "runtime/native/launcher.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "runtime/native/kernel_call.h"
#include "runtime/native/partial_totals.h"
#include "runtime/native/streamed_run.h"
#include "runtime/threads/machine.h"

namespace bitlathe {
namespace {

// Work counts bytes moved and operations, at some tens to the nanosecond. A piece must be worth
// waking a thread for.
constexpr double kLeastPieceWork = 200'000;
// More pieces than threads let a fast core take over from one that is disturbed.
constexpr int64_t kPiecesForEachThread = 4;
// Long work runs in rounds. Between them it can be cancelled, and other calls get the threads.
constexpr double kMostPieceWork = 2e8;
// While other calls come, a piece runs in slices of about 0.2 ms, and gives way between them.
constexpr double kSliceWork = 4e6;
// Combining totals is slow, so many are split only when nothing else brings a checkpoint.
constexpr int64_t kMostTotals = 256;
constexpr int64_t kMostTotalsOfLongWork = 65536;
constexpr int64_t kMostTotalsOfSlices = 64;
constexpr int64_t kSlicesForEachPiece = 16;
// Each part of a search is this many times as long as the one before.
constexpr int64_t kFirstSearchedPart = 8192;
constexpr int64_t kSearchGrowth = 4;

double WorkOf(const Kernel& kernel, const Launch& launch) {
  auto work = static_cast<double>(kernel.exprs.size()) / 2;
  for (const Kernel::StreamForm& stream : kernel.streams) work += static_cast<double>(stream.span);
  for (int loop = 0; loop < kernel.loop_count(); ++loop) {
    work *= static_cast<double>(launch.extents[loop]) /
            (loop == kernel.vector_loop ? 1 : kernel.loops[loop].step);
  }
  return work;
}

int64_t PiecesFor(double work, int64_t round_size) {
  const auto size = static_cast<double>(round_size);
  const double rounds = std::ceil(work / kMostPieceWork / size);
  return static_cast<int64_t>(std::min(work / kLeastPieceWork, rounds * size));
}

struct Split {
  int loop = 0;
  int64_t pieces = 1;
};

// The outermost loop that has enough pieces, or else the one with most.
Split BestSplit(const KernelCall& call, bool reduced, int64_t wanted) {
  Split best;
  for (int loop = 0; loop < call.kernel().loop_count(); ++loop) {
    if (call.kernel().loops[loop].reduced != reduced) continue;
    const int64_t pieces = std::min(wanted, call.MostPieces(loop));
    if (pieces > best.pieces) best = {loop, pieces};
  }
  return best;
}

std::optional<KernelFault> RunGivingWay(
    const KernelCall& call, double work, ThreadPool::Task& task,
    absl::FunctionRef<std::optional<KernelFault>(const KernelCall&)> run) {
  const auto wanted = task.has_rivals() ? static_cast<int64_t>(work / kSliceWork) : 1;
  const Split slices = BestSplit(call, false, wanted);
  for (int64_t slice = 0; slice < slices.pieces; ++slice) {
    task.GiveWay();
    const auto fault = run(slices.pieces == 1 ? call : call.Piece(slices.loop, slice, slices.pieces));
    if (fault) return fault;
  }
  return std::nullopt;
}

}  // namespace

Launcher::Launcher(int threads)
    : threads_(threads > 0 ? threads : Host().cpus), pool_(std::min(threads_, Host().cpus) - 1) {}

void Launcher::ForEach(int64_t count, absl::FunctionRef<void(int64_t)> run_piece) {
  if (count == 1) return run_piece(0);
  ThreadPool::Task(pool_).ForEach(0, count, run_piece);
}

// A part with no hit adds nothing to the total, so the next may overwrite it.
void Launcher::Search(const Plan& plan, const Launch& launch, std::span<const KernelFunction> functions,
                      std::span<std::byte* const> buffers) {
  const Kernel& kernel = plan.kernels[launch.kernel].kernel;
  const ScalarExpr& place = kernel.exprs[kernel.stores[0].place];
  const Launch::StreamPlace& stream = launch.streams[place.immediate];
  const Tensor total({place.dtype, {}}, buffers[stream.buffer] + stream.start + place.address.constant(),
                     nullptr);
  for (int64_t done = 0, count = kFirstSearchedPart; done < launch.extents[0]; count *= kSearchGrowth) {
    const int64_t left = launch.extents[0] - done;
    Launch part = launch.Part(0, done, left / 2 < count ? left : count);
    part.total_without_a_hit.reset();
    Run(plan, part, functions, buffers);
    if (total.At(0) != launch.total_without_a_hit) return;
    done += part.extents[0];
  }
}

std::optional<KernelFault> Launcher::Run(const Plan& plan, const Launch& launch,
                                         std::span<const KernelFunction> functions,
                                         std::span<std::byte* const> buffers) {
  if (launch.total_without_a_hit && launch.extents[0] > kFirstSearchedPart) {
    Search(plan, launch, functions, buffers);
    return std::nullopt;
  }
  const Kernel& kernel = plan.kernels[launch.kernel].kernel;
  const KernelFunction function = functions[launch.kernel];
  const KernelCall whole(kernel, launch, function, buffers);
  const KernelFunction aligned = launch.aligned_kernel ? functions[*launch.aligned_kernel] : nullptr;
  const auto run = [&](const KernelCall& call) {
    return launch.is_streamed ? RunStreamed(call, aligned) : call.Run();
  };
  int64_t round_size = threads_ == 1 ? 1 : threads_ * kPiecesForEachThread;
  const double work = WorkOf(kernel, launch);
  const int64_t wanted = PiecesFor(work, round_size);
  if (wanted < 2) return run(whole);

  Split split = BestSplit(whole, false, wanted);
  std::optional<PartialTotals> partials;
  const bool is_too_coarse = work / static_cast<double>(split.pieces) > 2 * kMostPieceWork;
  if (split.pieces < wanted &&
      PartialTotals::Suits(plan, launch, is_too_coarse ? kMostTotalsOfLongWork : kMostTotals)) {
    if (const Split across = BestSplit(whole, true, wanted); across.pieces > split.pieces) {
      split = across;
      if (work > kMostPieceWork && PartialTotals::Suits(plan, launch, kMostTotalsOfSlices)) {
        // A reduced loop cannot be sliced, so its pieces are slices themselves.
        split = BestSplit(whole, true, static_cast<int64_t>(work / kSliceWork));
        round_size *= kSlicesForEachPiece;
      }
      partials.emplace(plan, launch, buffers, std::min(round_size, split.pieces));
    }
  }
  if (split.pieces == 1) return run(whole);

  ThreadPool::Task task(pool_);
  const double piece_work = work / static_cast<double>(split.pieces);
  std::vector<std::optional<KernelFault>> faults(round_size);
  const auto run_piece = [&](int64_t piece) {
    const KernelCall call =
        partials ? KernelCall(kernel, launch, function, partials->BuffersFor(piece)) : whole;
    faults[piece % round_size] =
        RunGivingWay(call.Piece(split.loop, piece, split.pieces), piece_work, task, run);
  };
  for (int64_t first = 0; first < split.pieces; first += round_size) {
    Checkpoint();
    const int64_t end = std::min(first + round_size, split.pieces);
    if (end == first + 1) {
      run_piece(first);
    } else {
      task.ForEach(first, end, run_piece);
    }
    for (const std::optional<KernelFault>& fault : faults) {
      if (fault) return fault;
    }
    if (partials) partials->Combine(first, end);
  }
  return std::nullopt;
}

}  // namespace bitlathe
