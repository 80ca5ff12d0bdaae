// What is known of a model's inputs and outputs before any request.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/frontend/program.h"
#include "server/inference/datatypes.h"

namespace bitlathe::inference {

inline constexpr int64_t kOpenExtent = -1;

// An input or an output. What is unset is for each request to decide.
struct Port {
  std::string name;
  std::optional<DType> dtype;
  // As clients see it, with any batch axis.
  std::optional<Shape> shape;
  // As the program sees it, if the config reshapes it.
  std::optional<Shape> program_shape;

  // Each checks a tensor's type on one side, and gives its type on the other.
  StatusOr<TensorType> ToProgram(const TensorType& type) const;
  StatusOr<TensorType> ToClient(const TensorType& type) const;
};

// Null if there is none.
const Port* FindPort(const std::vector<Port>& ports, const std::string& name);

// "'a', 'b'", for messages.
std::string ListNames(const std::vector<Port>& ports);

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // Empty if not even their names are known.
  // A function's parameters with defaults are not listed. A request may give them unless a config declares
  // inputs.
  bool takes_unlisted_inputs = false;
  int max_batch_size = 0;  // If positive, every port's first axis is the batch.
};

// Overlays the program's own signature with what the config declares.
StatusOr<Signature> ApplyConfig(Signature signature, const pb::ModelConfig& config, const Program& program);

// Declares in `config` the ports that it lacks, where their types and ranks are known.
void CompleteConfig(const Signature& signature, pb::ModelConfig& config);

}  // namespace bitlathe::inference
