// The structure of one loop nest, without its sizes. Equal kernels share machine code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/lower/expr.h"

namespace bitlathe {

inline constexpr int64_t kCacheLineBytes = 64;

// What a store does with the values that it gets over the reduced loops.
struct Accumulation {
  Op combine;
  bool running;  // Stores after every step, as a scan does, and not only after the last.

  // Whether the terms must come in their order.
  bool IsOrdered(DType dtype) const {
    return running || (IsFloat(dtype) && (combine == Op::kAdd || combine == Op::kMul));
  }
};

struct Store {
  ExprId place;  // The load that would read the element back.
  ExprId value;
  std::optional<Accumulation> accumulation;
};

struct Kernel {
  // A loop that advances by more than one ends with a block that overlaps the one before, so there
  // is no scalar remainder; but its extent must be at least one step.
  struct LoopForm {
    bool reduced = false;
    // For the vector loop, the largest step that the vectoriser may choose: a power of two.
    int step = 1;
    std::optional<int64_t> baked_extent;
  };

  // Accesses that lie close together and move together: one pointer, or one counter for kIndex.
  struct StreamForm {
    // For each loop, the bytes that one iteration advances, unless that is an argument.
    std::vector<std::optional<int64_t>> baked_strides;
    // One iteration touches offsets [0, span).
    int64_t span = 0;
  };

  std::vector<LoopForm> loops;  // Outermost first. The reduced ones come last.
  int vector_loop = 0;
  std::vector<StreamForm> streams;
  // Here `immediate` names a stream for kLoad and kIndex, whose `address` is a constant offset in
  // it, and a slot of the launch for kParameter and kRequire.
  std::vector<ScalarExpr> exprs;
  std::vector<Store> stores;
  // Stores bypass the cache. Each output must start on a cache line, and the vector loop's extent
  // must be a multiple of its step.
  bool bypasses_cache = false;

  // Compiled code takes one array of int64: the extents; each stream's start and strides; the parameters.
  int ExtentSlot(int loop) const { return loop; }
  int StartSlot(int stream) const { return loop_count() + stream * (loop_count() + 1); }
  int StrideSlot(int stream, int loop) const { return StartSlot(stream) + 1 + loop; }
  int ParameterSlot(int parameter) const { return StartSlot(static_cast<int>(streams.size())) + parameter; }
  int loop_count() const { return static_cast<int>(loops.size()); }

  // For another process of the same build.
  std::string Serialize() const;
  static Kernel Deserialize(std::string_view bytes);

  // A SHA-256 of the whole structure. Programs are untrusted, so a collision must be infeasible.
  std::string Digest() const;
};

// Filled in when a kernel returns false.
struct KernelFault {
  int64_t check;
  Bits value;
};

using KernelFunction = bool (*)(const int64_t* arguments, KernelFault* fault);

}  // namespace bitlathe
