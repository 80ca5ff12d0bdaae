#include "compiler/export/coverage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "compiler/export/refusal.h"

namespace bitlathe {
namespace {

constexpr int kMaxParameters = 10;
constexpr int64_t kLongestPeriod = 8192;
constexpr int kMostRemainders = 32;
constexpr int64_t kMostSmallSizes = 64;
constexpr size_t kMostVariants = 1024;
// The largest input is sampled at about this many bytes, which leaves its results room to be larger.
constexpr int kLargestInputBits = 52;
constexpr int kLargestExtentBits = 40;

using Sizes = std::vector<int64_t>;

bool SameOutput(const Variant::Output& a, const Variant::Output& b) {
  return a.name == b.name && a.dtype == b.dtype && a.shape.size() == b.shape.size();
}

bool HasElements(const Graph& graph, const Graph::Port& port) {
  return graph[port.node].type.element_count() > 0;
}

// As when a crop leaves nothing. Such sizes are many, and of no use.
bool DiscardsEverything(const Graph& graph) {
  const auto has_elements = std::bind_front(HasElements, std::cref(graph));
  return std::ranges::all_of(graph.inputs(), has_elements) &&
         std::ranges::none_of(graph.outputs(), has_elements);
}

// Why a program takes none of the sizes that were tried.
class Refusals {
 public:
  void Add(const std::string& message) {
    AtPlace& place = places_.try_emplace(message.substr(0, message.find(": ")), message).first->second;
    place.names_sizes |= message != place.first_message;
    ++place.count;
  }

  // Most sizes stop at the first reshape. The few that get further show the real obstacle.
  Status Summary() const {
    const AtPlace& rarest =
        std::ranges::min_element(places_, {}, [](const auto& entry) { return entry.second.count; })->second;
    if (!rarest.names_sizes) return absl::InvalidArgumentError(rarest.first_message);
    return InvalidArgument(
        "{}\nThe open extents were tried at many large sizes, and none works. Give one that cannot vary as a "
        "number, and relate others by name, as in uint8[2*rows,columns]",
        rarest.first_message);
  }

 private:
  struct AtPlace {
    explicit AtPlace(std::string message) : first_message(std::move(message)) {}

    std::string first_message;
    bool names_sizes = false;
    int64_t count = 0;
  };

  std::map<std::string, AtPlace> places_;
};

class Coverer {
 public:
  Coverer(const Program& program, const Signature& signature) : program_(program), signature_(signature) {}

  StatusOr<Coverage> Run() && {
    if (signature_.parameters.size() > kMaxParameters)
      return InvalidArgument("at most {} extents may be open, but {} are", kMaxParameters,
                             signature_.parameters.size());
    std::vector<int> each(signature_.parameters.size());
    std::iota(each.begin(), each.end(), 0);
    BITLATHE_TRY(UseVariables(each));
    if (each.size() > 1) BITLATHE_TRY(UseVariables(FindEqualities()));
    if (base_.size() > kMaxVariables) {
      return InvalidArgument("at most {} extents may vary apart from each other, but {} do", kMaxVariables,
                             base_.size());
    }
    if (Status status = CoverAll(); !status.ok()) {
      if (base_.empty() || absl::IsUnimplemented(status)) return status;
      return InvalidArgument(
          "cannot export with these extents open: {}. Give the extent in question as a number",
          std::string(status.message()));
    }
    return std::move(coverage_);
  }

 private:
  StatusOr<Sample> SampleAt(std::span<const int64_t> sizes) const {
    Sizes values;
    for (const int variable : coverage_.variable_of) values.push_back(sizes[variable]);
    BITLATHE_ASSIGN(const std::vector<Argument> arguments, signature_.ArgumentsAt(values));
    NumberLog log;
    BITLATHE_ASSIGN(Specialization specialization, program_.Specialize(arguments));
    return Sample{std::move(specialization.graph), std::move(log.uses)};
  }

  bool Accepts(const Sizes& sizes) const { return SampleAt(sizes).ok(); }

  StatusOr<Variant> VariantFor(Progressions sizes) const {
    return MakeVariant([this](std::span<const int64_t> values) { return SampleAt(values); },
                       std::move(sizes));
  }

  int64_t GreatestSize(int variables) const {
    double most_bytes = 1;  // For each element of the open axes.
    for (const Signature::Input& input : signature_.inputs) {
      double bytes = ByteSize(input.dtype);
      for (const Signature::Extent& extent : input.extents)
        bytes *= static_cast<double>(extent.IsOpen() ? extent.factor : extent.offset);
      const bool is_open = std::ranges::any_of(input.extents, &Signature::Extent::IsOpen);
      if (is_open) most_bytes = std::max(most_bytes, bytes);
    }
    const int bits = (kLargestInputBits - std::ilogb(most_bytes)) / std::clamp(variables, 1, kMaxVariables);
    return int64_t{1} << std::clamp(bits, 8, kLargestExtentBits);
  }

  // Sets `base_` to large sizes that the program accepts, and equal ones if possible.
  Status UseVariables(std::vector<int> variable_of) {
    const int count = variable_of.empty() ? 0 : std::ranges::max(variable_of) + 1;
    coverage_.variable_of = std::move(variable_of);
    greatest_ = GreatestSize(count);
    base_.assign(count, greatest_);
    Status at_first = SampleAt(base_).status();
    // A program that is past a limit, as by looping over an open axis, is so at all large sizes.
    if (count == 0 || !absl::IsInvalidArgument(at_first)) return at_first;

    Refusals refusals;
    std::minstd_rand random;
    for (int64_t attempt = 0; attempt < kLongestPeriod * std::min(count, 2); ++attempt) {
      for (int64_t& size : base_)
        size = greatest_ + (attempt < kLongestPeriod ? attempt : static_cast<int64_t>(random() % 64));
      const Status status = SampleAt(base_).status();
      if (status.ok()) return status;
      refusals.Add(std::string(status.message()));
    }
    return refusals.Summary();
  }

  // Parameters share a variable if they can only change together. Each has one of its own until now.
  std::vector<int> FindEqualities() const {
    const auto count = static_cast<int>(base_.size());
    const auto moved = [&](unsigned set, int64_t distance) {
      Sizes sizes = base_;
      for (int i = 0; i < count; ++i) sizes[i] += HasVariable(set, i) ? distance : 0;
      return sizes;
    };
    const unsigned all = (1U << count) - 1;
    int64_t distance = 1;
    while (distance < kLongestPeriod && !Accepts(moved(all, distance))) ++distance;

    std::vector<unsigned> sets(all);
    std::iota(sets.begin(), sets.end(), 1);
    std::ranges::sort(sets, {}, [](unsigned set) { return std::pair(std::popcount(set), set); });
    std::vector<unsigned> groups;
    unsigned grouped = 0;
    for (const unsigned set : sets) {
      if ((set & grouped) != 0 || !Accepts(moved(set, distance))) continue;
      groups.push_back(set);
      grouped |= set;
    }
    std::vector<int> variable_of;
    std::map<unsigned, int> numbers;
    for (int i = 0; i < count; ++i) {
      const auto group = std::ranges::find_if(groups, [&](unsigned set) { return HasVariable(set, i); });
      const unsigned set = group != groups.end() ? *group : 1U << i;
      variable_of.push_back(numbers.try_emplace(set, static_cast<int>(numbers.size())).first->second);
    }
    return variable_of;
  }

  Progression EveryNth(int64_t remainder, int64_t period) const {
    return {.start = remainder, .period = period, .last = (greatest_ - remainder) / period};
  }

  // The shortest period that gives a variant while the other variables stand still.
  StatusOr<Coverage::Variable> FindPeriod(int variable) const {
    Progressions sizes;
    for (const int64_t size : base_) sizes.push_back({size});
    Status refusal = NeedsAFixedExtent("the program takes one of them as {}, and as nothing a little larger",
                                       base_[variable]);
    Sizes accepted = {base_[variable]};
    for (Sizes next = base_;
         ++next[variable] <= base_[variable] + kLongestPeriod && accepted.size() <= kMostRemainders;) {
      if (!Accepts(next)) continue;
      const int64_t period = next[variable] - base_[variable];
      sizes[variable] = EveryNth(base_[variable] % period, period);
      Status status = VariantFor(sizes).status();
      if (status.ok()) {
        Coverage::Variable found{.greatest = greatest_, .period = period};
        for (const int64_t size : accepted) found.remainders.insert(size % period);
        return found;
      }
      if (absl::IsUnimplemented(status)) return status;
      if (accepted.size() == 1 || absl::IsFailedPrecondition(status)) refusal = status;
      accepted.push_back(next[variable]);
    }
    return refusal;
  }

  Status CoverAll() {
    std::vector<Progressions> combinations = {{}};
    for (int v = 0; v < base_.size(); ++v) {
      BITLATHE_ASSIGN(const Coverage::Variable variable, FindPeriod(v));
      coverage_.variables.push_back(variable);
      for (const Progressions& known : std::exchange(combinations, {})) {
        for (const int64_t remainder : variable.remainders) {
          combinations.push_back(known);
          combinations.back().push_back(EveryNth(remainder, variable.period));
        }
      }
    }
    Status refusal;
    for (const Progressions& sizes : combinations) {
      refusal.Update(Add(sizes));
      if (coverage_.variants.size() > kMostVariants)
        return NeedsAFixedExtent("it needs more than {} variants for its sizes", kMostVariants);
    }
    if (coverage_.variants.empty()) return refusal;
    coverage_.takes_every_combination = refusal.ok();
    DropSizesBelowTheLeast();
    return OkStatus();
  }

  // Adds a variant for the large ones of these sizes, and others for the small ones.
  Status Add(const Progressions& sizes) {
    if (added_.contains(sizes)) return added_.at(sizes);
    StatusOr<Variant> variant = VariantFor(sizes);
    if (variant.ok() && !coverage_.variants.empty() &&
        !std::ranges::equal(variant->outputs, coverage_.variants[0].outputs, SameOutput)) {
      variant = Irregular("the types of the outputs");
    }
    added_[sizes] = variant.status();
    BITLATHE_TRY(variant.status());
    const Progressions proved = variant->sizes;
    coverage_.variants.push_back(*std::move(variant));
    for (int v = 0; v < sizes.size(); ++v) AddSmallSizes(sizes, v, proved[v].first);
    return OkStatus();
  }

  // Works down from `first`, for as long as it can.
  void AddSmallSizes(const Progressions& sizes, int variable, int64_t first) {
    for (int64_t k = first - 1; k >= 0 && coverage_.variants.size() <= kMostVariants; --k) {
      Progressions fixed = sizes;
      fixed[variable] = {sizes[variable].At(k)};
      Sizes largest;
      for (const Progression& each : fixed) largest.push_back(each.At(each.last));
      if (first <= kMostSmallSizes) {
        const StatusOr<Sample> sample = SampleAt(largest);
        if (!sample.ok() || (!DiscardsEverything(sample->graph) && Add(fixed).ok())) continue;
      }
      int64_t& least = coverage_.variables[variable].least;
      least = std::max(least, largest[variable] + 1);
      return;
    }
  }

  // So that the accepted sizes have no gaps, and can be stated in a line.
  void DropSizesBelowTheLeast() {
    for (size_t v = 0; v < base_.size(); ++v) {
      int64_t& least = coverage_.variables[v].least;
      std::erase_if(coverage_.variants, [&](const Variant& variant) {
        return variant.sizes[v].At(variant.sizes[v].last) < least;
      });
      int64_t first_accepted = greatest_;
      for (Variant& variant : coverage_.variants) {
        Progression& sizes = variant.sizes[v];
        if (sizes.IsOpen()) sizes.first = std::max(sizes.first, CeilDiv(least - sizes.start, sizes.period));
        first_accepted = std::min(first_accepted, sizes.At(sizes.first));
      }
      least = first_accepted;
    }
  }

  const Program& program_;
  const Signature& signature_;
  Coverage coverage_;
  int64_t greatest_ = 0;
  Sizes base_;  // For each variable.
  std::map<Progressions, Status> added_;
};

}  // namespace

size_t Coverage::StageCount() const {
  size_t most = 1;
  for (const Variant& variant : variants) {
    if (std::ranges::all_of(variant.sizes, &Progression::IsOpen))
      most = std::max(most, variant.plan.steps.size());
  }
  return most;
}

StatusOr<Coverage> Cover(const Program& program, const Signature& signature) {
  return Coverer(program, signature).Run();
}

}  // namespace bitlathe
