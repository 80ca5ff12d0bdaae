// A graph, lowered for one set of input layouts: buffers, and kernels to launch on them in order.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/eval/top_k.h"
#include "compiler/ir/node.h"
#include "compiler/lower/kernel.h"

namespace bitlathe {

struct Buffer {
  enum class Kind : uint8_t { kInput, kOutput, kConstant, kTemporary };

  Kind kind;
  TensorType type;
  std::string name;
  int port = 0;        // Of an input or output: its position in the graph.
  Tensor constant;     // Of a constant.
  std::string reason;  // Of a value that is stored and read back: why it was not fused.
};

// One kernel with its sizes.
struct Launch {
  static constexpr int kNoBuffer = -1;

  struct StreamPlace {
    int buffer;  // kNoBuffer for a counter.
    int64_t start;
    Dims strides;
  };

  int kernel;
  Dims extents;
  std::vector<StreamPlace> streams;
  std::vector<int64_t> parameters;
  std::vector<int> checks;                  // Positions in Plan::checks.
  bool transposes = false;                  // It reads a little of each row, and so wants walking in bands.
  bool is_streamed = false;                 // Its output is too large for the cache.
  std::optional<int> aligned_kernel;        // If so, perhaps the same kernel with `bypasses_cache`.
  std::optional<Bits> total_without_a_hit;  // Of a search, which may stop early (early_exit.h).
  std::optional<int> strip_loop;            // If the next step takes its result in strips (feed_top_k.h).

  // The same over some iterations of one loop.
  Launch Part(int loop, int64_t first, int64_t count) const;
};

// A node with the trait kRoutine, which reads its operands from memory.
struct RoutineStep {
  struct Operand {
    int buffer;
    DType dtype;
    Layout layout;  // In bytes.
  };

  Node node;
  std::vector<Operand> operands;
  int result;                   // A buffer.
  std::optional<int> elements;  // Of a top-k: a buffer for the elements at its positions.
  bool is_result_read = true;

  TopKTask AsTopK() const;
};

struct Step {
  std::variant<Launch, RoutineStep> work;
  std::vector<int> first_uses;  // The temporaries to allocate before it.
  std::vector<int> last_uses;   // And those to release after it.

  // All that it reads or writes.
  std::vector<int> Buffers() const;
};

struct Plan {
  struct KeyedKernel {
    Kernel kernel;
    std::string key;  // A digest of its structure.
  };
  struct Check {
    DType dtype;
    RequireAttrs range;
  };

  std::vector<Buffer> buffers;
  std::vector<KeyedKernel> kernels;  // No two are equal.
  std::vector<Check> checks;
  std::vector<Step> steps;
};

}  // namespace bitlathe
