// The scalar expressions that a loop body computes.
#pragma once

#include <utility>

#include "compiler/ir/op.h"
#include "compiler/lower/affine.h"

namespace bitlathe {

// An expression's position in its pool or kernel. Operands come before their users.
using ExprId = int32_t;
using ExprIds = absl::InlinedVector<ExprId, 3>;

// A run-time index that selects among this many entries or fewer, and this many bytes, can be a few shuffles.
inline constexpr int kMaxTableEntries = 256;
inline constexpr int kMaxTableBytes = 512;

struct ScalarExpr {
  enum class Kind : uint8_t {
    kLiteral,    // `immediate` holds the bits.
    kParameter,  // A constant that is kept out of the machine code, such as a size.
    kLoad,       // From buffer `immediate`, at `address` plus each (index, int64 scale) pair of operands.
    kIndex,      // `address` itself, as an int64.
    kOp,         // The elementwise `op`.
    kJoin,       // The operands' bits side by side, the first lowest.
    kPart,       // Piece `immediate` of a wider operand, counting from the lowest.
    kRequire,    // The first operand, which must lie between the other two; else check `immediate` fails.
  };

  Kind kind;
  DType dtype;
  Op op = Op::kInput;
  int32_t table_entries = 0;  // Of a load from such a table, by one index: its bound.
  int64_t immediate = 0;
  Affine address;  // Over loop variables only. In bytes, for a load.
  ExprIds operands;

  bool Is(Op wanted) const { return kind == Kind::kOp && op == wanted; }
  bool HasAddress() const { return kind == Kind::kLoad || kind == Kind::kIndex; }

  bool operator==(const ScalarExpr&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const ScalarExpr& expr) {
    return H::combine(std::move(state), expr.kind, expr.dtype, expr.op, expr.immediate, expr.address,
                      expr.operands);
  }
};

}  // namespace bitlathe
