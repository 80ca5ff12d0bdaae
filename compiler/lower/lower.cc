#include "compiler/lower/lower.h"

#include <algorithm>
#include <map>

#include "compiler/eval/routines.h"
#include "compiler/lower/align_siblings.h"
#include "compiler/lower/arrange_loops.h"
#include "compiler/lower/early_exit.h"
#include "compiler/lower/extract_kernel.h"
#include "compiler/lower/feed_top_k.h"
#include "compiler/lower/join_bits.h"
#include "compiler/lower/materialize.h"
#include "compiler/lower/merge_siblings.h"
#include "compiler/lower/partition.h"
#include "compiler/lower/share_kernels.h"
#include "compiler/lower/streaming.h"

namespace bitlathe {
namespace {

// The computation of one buffer.
struct Stage {
  Storage::Root root;
  std::vector<Phase> phases;
  std::optional<RoutineStep> routine;
};

// Work that depends only on earlier waves, and so may be merged freely.
struct Wave {
  std::vector<Nest> nests;
  std::vector<RoutineStep> routines;
};

// A routine follows strides, so a view of what is in memory anyway, such as a broadcast 1, is not stored.
RoutineStep::Operand InMemory(FusionContext& context, NodeId id, bool row_major) {
  constexpr std::string_view kReason = "a routine reads it from memory";
  const Node& node = context.graph[id];
  if (!row_major) {
    if (const std::optional<Storage::Home> home = context.storage.Find(id))
      return {home->buffer, node.dtype(), home->layout};
    if (node.op == Op::kView) {
      RoutineStep::Operand source = InMemory(context, node.operands[0], false);
      source.layout = source.layout.Viewed(node.as<View>());
      return source;
    }
  }
  return {context.storage.RowMajorBuffer(id, kReason), node.dtype(),
          Layout::RowMajor(node.shape(), ByteSize(node.dtype()))};
}

std::vector<Stage> BuildStages(FusionContext& context) {
  std::vector<Stage> stages;
  absl::flat_hash_map<NodeId, int> elements_of_top_k;
  while (const std::optional<Storage::Root> root = context.storage.TakeRoot()) {
    const Node& node = context.graph[root->node];
    if (node.type.element_count() == 0) continue;
    if (IsElementsOfTopK(context.graph, node) && !root->is_copy &&
        elements_of_top_k.try_emplace(node.operands[1], root->buffer).second) {
      context.storage.Find(node.operands[1]);  // Its routine stores them.
    } else if (HasTrait(node.op, kRoutine) && !root->is_copy) {
      RoutineStep routine{.node = node, .result = root->buffer};
      for (NodeId operand : node.operands)
        routine.operands.push_back(InMemory(context, operand, NeedsRowMajorOperands(node.op)));
      stages.push_back({*root, {}, std::move(routine)});
    } else {
      stages.push_back({*root, Partition(&context, *root)});
    }
  }
  for (Stage& stage : stages) {
    const auto elements = elements_of_top_k.find(stage.root.node);
    if (stage.routine && elements != elements_of_top_k.end()) stage.routine->elements = elements->second;
  }
  // A stage reads only nodes before its own, but a copy reads its own.
  std::ranges::sort(stages, {}, [](const Stage& stage) {
    return std::tuple(stage.root.node, stage.root.is_copy, stage.root.buffer);
  });
  return stages;
}

std::map<int, Wave> GroupIntoWaves(const FusionContext& context, std::vector<Stage> stages) {
  std::map<int, Wave> waves;
  std::vector<int> ready_after(context.plan.buffers.size(), 0);
  for (Stage& stage : stages) {
    int& written = ready_after[stage.root.buffer];
    if (stage.routine) {
      for (const RoutineStep::Operand& operand : stage.routine->operands)
        written = std::max(written, ready_after[operand.buffer] + 1);
      if (stage.routine->elements) ready_after[*stage.routine->elements] = written;
      waves[written].routines.push_back(*std::move(stage.routine));
    }
    for (Phase& phase : stage.phases) {
      std::vector<int> earliest;
      for (const Nest& nest : phase) {
        int& wave = earliest.emplace_back(1);
        for (ExprId id : nest.Body(context.exprs)) {
          const ScalarExpr& expr = context.exprs[id];
          if (expr.kind == ScalarExpr::Kind::kLoad) wave = std::max(wave, ready_after[expr.immediate] + 1);
        }
      }
      if (phase.empty()) continue;
      written = std::ranges::max(earliest);
      // Siblings wait for one another, to be merged. The steps of a recurrence join the state that they
      // share.
      const bool stays_together = phase.size() < kLeastStepsOfARecurrence;
      for (size_t i = 0; i < phase.size(); ++i)
        waves[stays_together ? written : earliest[i]].nests.push_back(std::move(phase[i]));
    }
  }
  return waves;
}

std::vector<Nest> Arrange(ExprPool* exprs, std::vector<Nest> nests) {
  for (Nest& nest : nests) OrderLoops(exprs, &nest);
  AlignSiblings(exprs, &nests);
  // Unrolling can make two nests siblings, and merging can complete a group to unroll.
  for (bool unrolled = true; unrolled;) {
    nests = MergeSiblings(exprs, std::move(nests));
    unrolled = false;
    for (Nest& nest : nests) unrolled |= UnrollGroup(exprs, &nest);
  }
  for (Nest& nest : nests) {
    JoinBits(exprs, &nest);
    ChooseVectorLoop(exprs, &nest);
  }
  return nests;
}

// Fills in the plan's launches, which are in the order of `extracted`.
void AddKernels(Plan& plan, std::span<ExtractedKernel> extracted) {
  absl::flat_hash_map<std::string, int> positions;
  const auto add = [&](const Kernel& kernel) {
    const auto [entry, is_new] =
        positions.try_emplace(kernel.Digest(), static_cast<int>(plan.kernels.size()));
    if (is_new) plan.kernels.push_back({kernel, entry->first});
    return entry->second;
  };
  auto next = extracted.begin();
  for (Step& step : plan.steps) {
    if (!std::holds_alternative<Launch>(step.work)) continue;
    auto& [kernel, launch] = *next++;
    launch.kernel = add(kernel);
    launch.total_without_a_hit = TotalWithoutAHit(kernel, launch);
    launch.is_streamed = SuitsStreaming(kernel, launch);
    if (launch.is_streamed && OutputsAlignTogether(kernel, launch)) {
      kernel.bypasses_cache = true;
      launch.aligned_kernel = add(kernel);
    }
    step.work = std::move(launch);
  }
}

void MarkLifetimes(Plan& plan) {
  std::vector<Step*> last_use(plan.buffers.size());
  for (Step& step : plan.steps) {
    for (int buffer : step.Buffers()) {
      if (plan.buffers[buffer].kind != Buffer::Kind::kTemporary) continue;
      if (std::exchange(last_use[buffer], &step) == nullptr) step.first_uses.push_back(buffer);
    }
  }
  for (int buffer = 0; buffer < last_use.size(); ++buffer) {
    if (last_use[buffer] != nullptr) last_use[buffer]->last_uses.push_back(buffer);
  }
}

}  // namespace

Plan Lower(const Graph& graph, std::span<const Dims> input_strides) {
  Plan plan;
  FusionContext context(graph, input_strides, &plan);
  std::vector<ExtractedKernel> extracted;
  for (auto& [order, wave] : GroupIntoWaves(context, BuildStages(context))) {
    for (RoutineStep& routine : wave.routines) plan.steps.push_back({std::move(routine)});
    for (const Nest& nest : Arrange(&context.exprs, std::move(wave.nests))) {
      extracted.push_back(ExtractKernel(context.exprs, nest));
      plan.steps.push_back({Launch{}});
    }
  }
  ShareKernels(extracted);
  AddKernels(plan, extracted);
  FeedTopK(plan);
  MarkLifetimes(plan);
  return plan;
}

}  // namespace bitlathe
