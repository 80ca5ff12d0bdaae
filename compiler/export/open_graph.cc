#include "compiler/export/open_graph.h"

#include <algorithm>

#include "compiler/export/refusal.h"

namespace bitlathe {
namespace {

Dims StartsOf(const Node& node) {
  const auto* view = std::get_if<View>(&node.attrs);
  return view != nullptr ? view->starts : Dims{};
}

Dims CountsOf(const Node& node) {
  const auto* view = std::get_if<View>(&node.attrs);
  return view != nullptr ? view->shape() : Dims{};
}

Node WithoutSizes(Node node) {
  std::ranges::fill(node.type.shape, 0);
  if (auto* view = std::get_if<View>(&node.attrs)) {
    std::ranges::fill(view->starts, 0);
    for (View::Axis& axis : view->axes) axis.count = 0;
  }
  if (auto* range = std::get_if<RequireAttrs>(&node.attrs)) range->before = range->after = "";
  return node;
}

Status CompareUses(const std::vector<NumberUse>& a, const std::vector<NumberUse>& b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i].what != b[i].what || a[i].place != b[i].place || a[i].numbers.size() != b[i].numbers.size())
      return Irregular("the program's steps");
    if (!a[i].may_follow_extents && a[i].numbers != b[i].numbers)
      return NeedsAFixedExtent("{}: {} follows from an open extent", a[i].place, a[i].what);
  }
  return a.size() == b.size() ? OkStatus() : Irregular("the program's steps");
}

// Whether the two differ in nothing but sizes.
Status Compare(const Sample& a, const Sample& b) {
  BITLATHE_TRY(CompareUses(a.uses, b.uses));
  const auto same_port = [](const Graph::Port& x, const Graph::Port& y) {
    return x.name == y.name && x.node == y.node;
  };
  if (a.graph.size() != b.graph.size() ||
      !std::ranges::equal(a.graph.outputs(), b.graph.outputs(), same_port))
    return Irregular("the program's operations");
  for (NodeId id = 0; id < a.graph.size(); ++id) {
    const Node& node = a.graph[id];
    if (WithoutSizes(node) == WithoutSizes(b.graph[id])) continue;
    if (node.op != b.graph[id].op) return Irregular("the program's operations");
    if (node.op == Op::kRequire) return NeedsAFixedExtent("it looks elements up along an open axis");
    if (node.op == Op::kConstant)
      return NeedsAFixedExtent(
          "it computes with an open extent, as a mean or a look-up along an open axis does");
    return Irregular("the program's operations");
  }
  return OkStatus();
}

bool Predicts(const std::vector<Polynomial>& fits, const Point& point, std::span<const int64_t> values) {
  return std::ranges::equal(fits, values, {}, [&](const Polynomial& fit) { return fit.At(point); });
}

}  // namespace

StatusOr<OpenGraph> OpenGraph::Fit(const SamplePoints& points, std::vector<Sample> samples) {
  for (const Sample& sample : samples) BITLATHE_TRY(Compare(samples[0], sample));

  // `numbers_of` gives a list of the same length for each sample.
  const auto fit_each = [&](const auto& numbers_of) -> StatusOr<std::vector<Polynomial>> {
    std::vector<Polynomial> fits;
    for (size_t i = 0; i < numbers_of(samples[0]).size(); ++i) {
      const auto fit = points.Fit([&](size_t sample) { return numbers_of(samples[sample])[i]; });
      if (!fit) return Irregular("the program's sizes");
      fits.push_back(*fit);
    }
    return fits;
  };
  OpenGraph open;
  for (size_t use = 0; use < samples[0].uses.size(); ++use) {
    BITLATHE_ASSIGN(open.uses_.emplace_back(),
                    fit_each([&](const Sample& sample) -> const auto& { return sample.uses[use].numbers; }));
  }
  for (NodeId id = 0; id < samples[0].graph.size(); ++id) {
    NodeSizes& sizes = open.nodes_.emplace_back();
    BITLATHE_ASSIGN(sizes.shape, fit_each([&](const Sample& sample) { return sample.graph[id].shape(); }));
    BITLATHE_ASSIGN(sizes.starts, fit_each([&](const Sample& sample) { return StartsOf(sample.graph[id]); }));
    BITLATHE_ASSIGN(sizes.counts, fit_each([&](const Sample& sample) { return CountsOf(sample.graph[id]); }));
  }
  open.samples_ = std::move(samples);
  return open;
}

bool OpenGraph::HoldsAt(const Point& point, const Sample& sample) const {
  if (!Compare(samples_[0], sample).ok()) return false;
  for (size_t use = 0; use < uses_.size(); ++use) {
    if (!Predicts(uses_[use], point, sample.uses[use].numbers)) return false;
  }
  for (NodeId id = 0; id < sample.graph.size(); ++id) {
    const Node& node = sample.graph[id];
    const auto& [shape, starts, counts] = nodes_[id];
    if (!Predicts(shape, point, node.shape()) || !Predicts(starts, point, StartsOf(node)) ||
        !Predicts(counts, point, CountsOf(node))) {
      return false;
    }
    // NumPy treats an extent of 1 apart, by broadcasting or squeezing it. This keeps it out of the box.
    if (std::ranges::any_of(shape, [&](const Polynomial& n) { return !n.IsConstant() && n.At(point) < 2; }))
      return false;
  }
  return true;
}

std::vector<Polynomial> OpenGraph::Bounds() const {
  std::vector<Polynomial> bounds;
  for (NodeId id = 0; id < graph().size(); ++id) {
    const Node& node = graph()[id];
    const auto& [shape, starts, counts] = nodes_[id];
    for (const Polynomial& extent : shape) bounds.push_back(extent - 1);
    const auto* view = std::get_if<View>(&node.attrs);
    if (view == nullptr || ElementCount(view->shape()) == 0) continue;
    const auto keep_within = [&](size_t axis, const Polynomial& index) {
      bounds.insert(bounds.end(), {index, nodes_[node.operands[0]].shape[axis] - 1 - index});
    };
    for (size_t axis = 0; axis < starts.size(); ++axis) keep_within(axis, starts[axis]);
    for (size_t i = 0; const auto& [source, step, count] : view->axes) {
      const Polynomial length = (counts[i++] - 1) * step;
      if (source != View::kBroadcast) keep_within(source, starts[source] + length);
    }
  }
  std::erase_if(bounds, std::mem_fn(&Polynomial::IsConstant));
  return bounds;
}

}  // namespace bitlathe
