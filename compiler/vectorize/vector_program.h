// A kernel's body as straight-line vector instructions. Code generation translates it one for one.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/lower/kernel.h"

namespace bitlathe {

// What the vectoriser needs to know of a processor.
struct VectorTarget {
  int register_bytes = 16;
  bool has_byte_lookup = true;     // A byte shuffle with run-time indices.
  bool lookup_wraps = false;       // Indices from 16 to 127 pick by their low four bits, and do not give 0.
  bool has_lane_shifts = true;     // Shifts of 8- and 16-bit lanes by different counts.
  bool has_byte_permutes = false;  // AVX-512 VBMI, whose shuffles and shifts cross sections and bytes.
};

// Wide registers shuffle cheaply only within sections of this size.
inline constexpr int kSectionBytes = 16;

using InstId = int32_t;
inline constexpr InstId kNoInst = -1;

// Where a load or a store starts, relative to the first iteration of the current block.
struct Address {
  int stream = 0;
  int row = 0;  // Iterations of the vector loop, if its stride is not baked.
  int64_t offset = 0;
  InstId run_time_offset = kNoInst;  // One int64 lane, in bytes.

  auto operator<=>(const Address&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Address& address) {
    return H::combine(std::move(state), address.stream, address.row, address.offset, address.run_time_offset);
  }
};

struct Inst {
  enum class Kind : uint8_t {
    kConstant,      // `data` holds each lane's bits.
    kParameter,     // One lane: the launch's parameter `data[0]`.
    kCounter,       // One lane: `address` itself, in a stream that has no buffer.
    kLoad,          // Adjacent elements from `address`.
    kOp,            // The elementwise `op`.
    kBitcast,       // The same bits as other lanes. A bool lane is one bit.
    kShuffle,       // `data` picks from the lanes of one operand, or two of one size; -1 is any value.
    kConcat,        // The lanes of operands of one size.
    kLookup,        // The first operand repeats 16 bytes, and the second picks from them. From 128 up, 0.
    kWideLookup,    // The first operand has 64 or 128 bytes, and the low bits of the second pick from them.
    kSumBytes,      // Each eight bytes added into one uint64.
    kPairProducts,  // Two vectors of int16 multiplied, and each two neighbours added into one int32.
    kRequire,       // As ScalarExpr::Kind::kRequire, with the check in `data[0]`.
    kOverlap,       // One uint8 lane: how many of the block's iterations the previous block covered too.
    kAccumulator,   // Accumulator `data[0]` before this block.
    kTotal,         // Accumulator `data[0]` after the reduced loops.
  };

  Kind kind;
  DType dtype;
  int lanes;  // A power of two.
  Op op = Op::kInput;
  Address address;
  absl::InlinedVector<InstId, 3> operands;
  std::vector<int64_t> data;

  int bytes() const { return lanes * ByteSize(dtype); }

  bool operator==(const Inst&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Inst& inst) {
    return H::combine(std::move(state), inst.kind, inst.dtype, inst.lanes, inst.op, inst.address,
                      inst.operands, inst.data);
  }
};

struct VectorProgram {
  struct Store {
    Address address;
    InstId value;
    int depth;
  };
  struct Accumulator {
    InstId start;
    InstId next;
    // For a scan along the vector loop: where an overlapping block finds the total before it.
    std::optional<Address> resume_from;
  };

  int step = 1;  // Iterations of the vector loop in one block.
  std::vector<Inst> insts;
  // How many loops each instruction must be inside. One more than there are loops means "inside the
  // parallel loops, after the reduced ones".
  std::vector<int> depths;
  std::vector<Store> stores;
  std::vector<Accumulator> accumulators;

  std::string strategy;
  std::set<std::string> obstacles;  // What had no fast path.

  // For each instruction, whether a store depends on it.
  std::vector<bool> LiveInsts() const;
};

}  // namespace bitlathe
