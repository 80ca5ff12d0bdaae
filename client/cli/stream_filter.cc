#include "client/cli/stream_filter.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "compiler/base/stopwatch.h"
#include "compiler/frontend/number_log.h"
#include "compiler/simplify/simplify.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {
namespace {

// The length that stands for "endless" is a multiple of these, as the program may work on groups of rows.
constexpr auto kFactors = std::to_array<int64_t>({3, 3, 3, 3, 5, 5, 5, 7, 11, 13, 17});
constexpr int64_t kEndlessBytes = int64_t{1} << 50;

// Rows are gathered while they keep coming, since each batch costs about a millisecond.
constexpr int kPauseMilliseconds = 2;
constexpr double kLongestGatheringSeconds = 0.05;
constexpr int64_t kMostHeldSlabs = 8;

using Sink = absl::FunctionRef<Status(const Tensor&)>;

NodeId OutputOf(const Graph& graph) { return graph.outputs().front().node; }
int64_t OutputRows(const Graph& graph) { return graph[OutputOf(graph)].shape().front(); }

Excerpt RowsOfOutput(const Graph& graph, const Range& rows) {
  Region region = WholeRegion(graph[OutputOf(graph)].shape()).value();
  region.front() = rows;
  return {OutputOf(graph), region};
}

bool ComputeAlike(const Graph& a, const Graph& b, const Range& rows) {
  if (rows.last() >= std::min(OutputRows(a), OutputRows(b))) return false;
  const auto crop = [&](const Graph& graph) {
    Cropped part = Crop(graph, Supplied(graph.size()), {{RowsOfOutput(graph, rows)}});
    part.graph.AddOutput("rows", part.values.front());
    part.graph = Simplify(part.graph);
    return part;
  };
  const Cropped first = crop(a);
  const Cropped second = crop(b);
  const auto is_same = [&](const Excerpt& x, const Excerpt& y) {
    return a[x.node].op == b[y.node].op && a[x.node].attrs == b[y.node].attrs && x.region == y.region;
  };
  return std::ranges::equal(first.inputs, second.inputs, is_same) && AreSameGraph(first.graph, second.graph);
}

class Filter {
 public:
  Filter(const StreamJob& job, Sink sink, CallReport& report)
      : job_(job), sink_(sink), report_(report), row_(job.arguments[job.streamed].value.type()) {
    row_.shape.front() = 1;
  }

  StatusOr<std::optional<Tensor>> Run() {
    for (bool may_settle = Survey(); may_settle;) {
      BITLATHE_ASSIGN(const bool has_more, Gather());
      if (!has_more) break;
      BITLATHE_TRY(WriteSettled());
      if (written_ == OutputRows(endless_)) return std::nullopt;
      may_settle =
          std::ssize(held_) < kMostHeldSlabs * std::max(job_.options.slab_bytes, period_ * row_.byte_size());
    }
    BITLATHE_ASSIGN(Tensor rest, Rest());
    if (written_ == 0 && dropped_ == 0) return rest;
    BITLATHE_TRY(WriteLast(rest));
    return std::nullopt;
  }

 private:
  TensorType WithRows(int64_t rows) const {
    TensorType type = row_;
    type.shape.front() = rows;
    return type;
  }

  StatusOr<Graph> GraphFor(int64_t rows) const {
    std::vector<Argument> arguments = job_.arguments;
    arguments[job_.streamed].value = Tensor(WithRows(rows), nullptr, nullptr);
    BITLATHE_ASSIGN(const Specialization source, job_.program.Specialize(arguments));
    return Simplify(source.graph);
  }

  // Whether the program can be followed at all.
  bool Survey() {
    Dims factors;
    int64_t rows = 1;
    for (const int64_t factor : kFactors) {
      if (rows * factor > kEndlessBytes / 4096 / row_.byte_size()) break;
      rows *= factors.emplace_back(factor);
    }
    while (rows * 2 <= kEndlessBytes / row_.byte_size()) rows *= factors.emplace_back(2);

    // One that looks at the length, as `if len(x) > 100` does, may do anything at the end.
    const auto looks_at = [&](int64_t length) {
      NumberLog log;
      StatusOr<Graph> graph = GraphFor(length);
      std::vector<std::vector<int64_t>> numbers;
      for (const NumberUse& use : log.uses) {
        if (!use.may_follow_extents) numbers.push_back(use.numbers);
      }
      return std::pair(std::move(graph), std::move(numbers));
    };
    auto [graph, numbers] = looks_at(rows);
    if (!graph.ok() || numbers != looks_at(2 * rows).second) return false;
    endless_ = *std::move(graph);
    const TensorType& output = endless_[OutputOf(endless_)].type;
    if (endless_.outputs().size() != 1 || output.rank() == 0 || output.element_count() == 0 ||
        SlabRunner::NeedsPasses(endless_, job_.options.slab_bytes)) {
      return false;
    }
    period_ = rows;
    for (const int64_t factor : factors) {
      if (GraphFor(rows + period_ / factor).ok()) period_ /= factor;
    }
    if (period_ > kEndlessBytes / kMostHeldSlabs / row_.byte_size()) return false;
    // Both those lengths are round, and would hide a use of `len(x) % 7`.
    const auto [longer, numbers_if_longer] = looks_at(rows + period_);
    return longer.ok() && numbers_if_longer == numbers && HasLikeOutput(*longer) &&
           ComputeAlike(*longer, endless_, {0, 1, 1});
  }

  // False at the end.
  StatusOr<bool> Gather() {
    const size_t before = held_.size();
    size_t size = before;
    const size_t most = before + job_.options.slab_bytes;
    std::optional<Stopwatch> since_first;
    do {
      held_.resize(std::max(held_.size(), std::min(most, size + (size_t{1} << 20))));
      const StatusOr<int64_t> got = job_.file.Read(std::span(held_).subspan(size));
      if (!got.ok()) return wire::WithContext(got.status(), Name());
      has_ended_ = *got == 0;
      size += *got;
      if (!since_first) since_first.emplace();
    } while (!has_ended_ && size < most && since_first->Elapsed() < kLongestGatheringSeconds &&
             job_.file.IsReady(kPauseMilliseconds));
    held_.resize(size);
    return !has_ended_;
  }

  Status WriteSettled() {
    const int64_t held_rows = std::ssize(held_) / row_.byte_size();
    const StatusOr<Graph> so_far = GraphFor((dropped_ + held_rows) / period_ * period_);
    if (!so_far.ok() || !HasLikeOutput(*so_far)) return OkStatus();
    const int64_t fresh = std::min(OutputRows(*so_far), OutputRows(endless_)) - written_;
    int64_t unsettled = 0;
    while (unsettled < fresh && !ComputeAlike(*so_far, endless_, {written_, 1, fresh - unsettled}))
      unsettled = std::max<int64_t>(2 * unsettled, 1);
    if (unsettled >= fresh) return OkStatus();
    BITLATHE_TRY(Write(endless_, Tensor(WithRows(held_rows), held_.data(), nullptr), fresh - unsettled));

    const int64_t unneeded = std::min(FirstNeeded(endless_) - dropped_, held_rows);
    held_.erase(held_.begin(), held_.begin() + unneeded * row_.byte_size());
    dropped_ += unneeded;
    return OkStatus();
  }

  bool HasLikeOutput(const Graph& graph) const {
    const TensorType& usual = endless_[OutputOf(endless_)].type;
    const TensorType& type = graph[OutputOf(graph)].type;
    return graph.outputs().size() == 1 && type.rank() == usual.rank() &&
           std::equal(type.shape.begin() + 1, type.shape.end(), usual.shape.begin() + 1);
  }

  // The first row of the input that the rest of the output needs.
  int64_t FirstNeeded(const Graph& graph) const {
    if (written_ == OutputRows(graph)) return INT64_MAX;
    const Excerpt rest = RowsOfOutput(graph, Range::Between(written_, OutputRows(graph) - 1));
    const std::optional<Region> needed =
        RegionsOfCrop(graph, Supplied(graph.size()), {{rest}})[graph.inputs()[job_.streamed].node];
    return needed ? needed->front().start : INT64_MAX;
  }

  Status Write(const Graph& graph, const Tensor& rows, int64_t count) {
    std::vector<SlabRunner::Input> inputs;
    inputs.reserve(job_.arguments.size());
    for (const Argument& argument : job_.arguments) inputs.push_back({argument.value});
    inputs[job_.streamed] = {rows, dropped_};
    SlabRunner runner(job_.engine, graph, std::move(inputs), job_.options, report_);
    BITLATHE_TRY(runner.Stream(OutputOf(graph), Range{written_, 1, count}, sink_));
    written_ += count;
    return OkStatus();
  }

  StatusOr<Tensor> Rest() {
    std::span<const std::byte> unread = held_;
    const auto read = [&](std::span<std::byte> room) -> StatusOr<int64_t> {
      if (unread.empty()) return has_ended_ ? 0 : job_.file.Read(room);
      const size_t count = std::min(room.size(), unread.size());
      std::memcpy(room.data(), unread.data(), count);
      unread = unread.subspan(count);
      return count;
    };
    const StatusOr<Tensor> bytes = Spool(read, kMaxTensorBytes);
    if (!bytes.ok()) return wire::WithContext(bytes.status(), Name());
    const int64_t size = bytes->type().byte_size();
    if (size % row_.byte_size() != 0) {
      return InvalidArgument("{}: it ends after {} bytes, which are not a multiple of {}", Name(),
                             dropped_ * row_.byte_size() + size, row_.byte_size());
    }
    return Tensor(WithRows(size / row_.byte_size()), bytes->data(), bytes->owner());
  }

  Status WriteLast(const Tensor& rest) {
    BITLATHE_ASSIGN(const Graph whole, GraphFor(dropped_ + rest.shape().front()));
    if (!HasLikeOutput(whole) || !whole.checks().empty() ||
        !ComputeAlike(whole, endless_, {0, 1, written_}) || FirstNeeded(whole) < dropped_) {
      return InvalidArgument(
          "{}: at this length the program gives other rows than those already written: read it from a file",
          Name());
    }
    return written_ == OutputRows(whole) ? OkStatus() : Write(whole, rest, OutputRows(whole) - written_);
  }

  std::string Name() const { return fmt::format("input '{}'", job_.arguments[job_.streamed].name); }

  const StreamJob& job_;
  Sink sink_;
  CallReport& report_;
  TensorType row_;
  Graph endless_;
  int64_t period_ = 1;  // The program accepts multiples of this many rows.
  std::vector<std::byte> held_;
  int64_t dropped_ = 0;  // The rows of the input before `held_`.
  int64_t written_ = 0;  // Rows of the output.
  bool has_ended_ = false;
};

}  // namespace

StatusOr<std::optional<Tensor>> FilterStream(const StreamJob& job, Sink sink, CallReport& report) {
  return Filter(job, sink, report).Run();
}

}  // namespace bitlathe::cli
