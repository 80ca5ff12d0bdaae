#include "compiler/lower/lower.h"

#include <algorithm>
#include <map>

#include "compiler/lower/arrange_loops.h"
#include "compiler/lower/extract_kernel.h"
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
  std::optional<TopKStep> top_k;
};

// Work that depends only on earlier waves, and so may be merged freely.
struct Wave {
  std::vector<Nest> nests;
  std::vector<TopKStep> top_ks;
};

std::vector<Stage> BuildStages(FusionContext& context) {
  std::vector<Stage> stages;
  while (const std::optional<Storage::Root> root = context.storage.TakeRoot()) {
    const Node& node = context.graph[root->node];
    if (node.type.element_count() == 0) continue;
    if (node.op == Op::kTopK && !root->is_copy) {
      const int values = context.storage.RowMajorBuffer(node.operands[0], "top-k reads it from memory");
      stages.push_back({*root,
                        {},
                        TopKStep{values, context.graph[node.operands[0]].type, root->buffer, node.type,
                                 node.as<TopKAttrs>().largest}});
    } else {
      stages.push_back({*root, Partition(&context, *root)});
    }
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
    if (stage.top_k) {
      written = ready_after[stage.top_k->values] + 1;
      waves[written].top_ks.push_back(*stage.top_k);
    }
    for (Phase& phase : stage.phases) {
      int after = 0;
      for (const Nest& nest : phase) {
        for (ExprId id : nest.Body(context.exprs)) {
          const ScalarExpr& expr = context.exprs[id];
          if (expr.kind == ScalarExpr::Kind::kLoad) after = std::max(after, ready_after[expr.immediate]);
        }
      }
      if (phase.empty()) continue;
      written = after + 1;
      std::ranges::move(phase, std::back_inserter(waves[written].nests));
    }
  }
  return waves;
}

std::vector<Nest> Arrange(ExprPool* exprs, std::vector<Nest> nests) {
  for (Nest& nest : nests) OrderLoops(exprs, &nest);
  // Unrolling can make two nests siblings, and merging can complete a group to unroll.
  for (bool unrolled = true; unrolled;) {
    nests = MergeSiblings(exprs, std::move(nests));
    unrolled = false;
    for (Nest& nest : nests) unrolled |= UnrollGroup(exprs, &nest);
  }
  for (Nest& nest : nests) ChooseVectorLoop(exprs, &nest);
  return nests;
}

std::vector<int> BuffersOf(const Step& step) {
  if (const auto* top_k = std::get_if<TopKStep>(&step.work)) return {top_k->values, top_k->positions};
  std::vector<int> buffers;
  for (const Launch::StreamPlace& stream : std::get<Launch>(step.work).streams) {
    if (stream.buffer != Launch::kNoBuffer) buffers.push_back(stream.buffer);
  }
  return buffers;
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
    for (int buffer : BuffersOf(step)) {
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
    for (const TopKStep& top_k : wave.top_ks) plan.steps.push_back({top_k});
    for (const Nest& nest : Arrange(&context.exprs, std::move(wave.nests))) {
      extracted.push_back(ExtractKernel(context.exprs, nest));
      plan.steps.push_back({Launch{}});
    }
  }
  ShareKernels(extracted);
  AddKernels(plan, extracted);
  MarkLifetimes(plan);
  return plan;
}

}  // namespace bitlathe
