// The state of one specialisation: the graph so far, the values' memory and the budget.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/analysis/value_facts.h"
#include "compiler/frontend/numpy/builder.h"
#include "compiler/frontend/numpy/value.h"
#include "compiler/frontend/program.h"

namespace bitlathe::frontend {

// What a message cites: "raw10.py:7:14". A line or column of 0 is left out.
struct Place {
  std::string_view source;
  int line = 0;
  int column = 0;

  std::string Text() const;
};

// Why a value is needed before the program runs.
enum class Purpose : uint8_t {
  kShape,      // It may come from any small input.
  kCondition,  // It may come from rank-0 inputs only.
};

// The most that a node depends on.
enum class Dependence : uint8_t { kConstants, kScalarInputs, kSmallInputs, kBulkData };

class Context {
 public:
  // `sizes` is as for Program::Specialize.
  explicit Context(const ProgramLimits& limits, const Dims* sizes = nullptr)
      : limits_(limits), sizes_(sizes) {}

  Builder graph;
  Place place;  // Of the operation in progress. After a failure, of the one that failed.

  // Adds the graph's inputs, in order, and returns them as arrays. Refuses a repeated name.
  StatusOr<Values> AddInputs(std::span<const Argument> arguments);
  void AddOutput(std::string name, NodeId node, std::string element = {});
  StatusOr<Specialization> Finish() &&;

  // Fails once the program is past its limit on steps, nodes or folded bytes.
  Status Spend(int64_t steps = 1);

  // Counts memory as folded bytes. The next Spend checks the total.
  void Hold(int64_t bytes);

  // Computes a node now, and records the inputs that this reads as deciding shapes.
  StatusOr<Tensor> Known(NodeId node, Purpose purpose = Purpose::kShape);

  // The value of a rank-0 int64 that may depend on bulk data. The first time that it is needed, this fails
  // with `awaits_measurement` set: the caller of Specialize runs the graph so far, and starts again.
  StatusOr<int64_t> Measure(NodeId size);
  bool awaits_measurement() const { return awaited_.has_value(); }

  Dependence DependenceOf(NodeId node);

  // Whether a node depends on no input and is cheap to compute.
  bool IsSmallConstant(NodeId node);

  // An object that lives as long as this context.
  template <typename T>
  T* Own(T object) {
    auto owned = std::make_shared<T>(std::move(object));
    objects_.push_back(owned);
    Hold(sizeof(T) + kBytesPerObject);
    return owned.get();
  }

  Collection* Collect(Collection::Kind kind, Values items, Values keys = {});
  Value Tuple(Values items) { return Collect(Collection::kTuple, std::move(items)); }
  Value List(Values items) { return Collect(Collection::kList, std::move(items)); }
  Value IntegerTuple(const Dims& integers);
  std::string_view Text(std::string text);

 private:
  static constexpr int64_t kBytesPerObject = 48;  // The allocator's share, and the place in `objects_`.

  Status AdmitInput(int index, Purpose purpose);

  ProgramLimits limits_;
  const Dims* sizes_;
  std::vector<NodeId> measured_;  // The node of each size that has been used.
  std::optional<NodeId> awaited_;
  std::vector<Dependence> dependences_;  // For each node so far.
  std::vector<ValueFacts> facts_;        // Likewise.
  std::vector<std::string> output_elements_;
  std::span<const Argument> arguments_;
  std::vector<bool> decides_shape_;
  std::vector<int64_t> constant_cost_;  // For each node so far; see IsSmallConstant.
  int64_t steps_ = 0;
  int64_t folded_bytes_ = 0;
  std::vector<std::shared_ptr<void>> objects_;
};

}  // namespace bitlathe::frontend
