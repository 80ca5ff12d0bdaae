// The operations of the core IR, and what describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/base/dtype.h"

namespace bitlathe {

// Every operation but kRequire is total: none has undefined behaviour or traps. The tables in op.cc
// and elementwise_ops.inc give each one's meaning.
enum class Op : uint8_t {
  // Leaves.
  kInput,
  kConstant,
  kIota,
  // Elementwise: the operands have the result's shape, so a broadcast is an explicit view.
  kCast,
  kBitcast,
#define BITLATHE_OP(op, ...) op,
#include "compiler/ir/elementwise_ops.inc"
#undef BITLATHE_OP
  kSelect,
  kMulAdd,
  // Movement.
  kView,
  kReshape,
  kReinterpret,
  kPackBits,
  kConcat,
  kUpdate,
  kDynamicSlice,
  kDynamicUpdate,
  kGather,
  // The rest.
  kRequire,
  kReduce,
  kScan,
  // Routines.
  kTopK,
  kScatter,
  kPositions,
};

// A set of kinds of element type.
enum TypeSet : uint8_t {
  kBools = 1,
  kIntegers = 2,
  kFloats = 4,
  kBitTypes = kBools | kIntegers,
  kNumbers = kIntegers | kFloats,
  kAllTypes = kBools | kNumbers,
};

constexpr bool Contains(TypeSet set, DType type) {
  if (type == DType::kBool) return (set & kBools) != 0;
  return (set & (IsFloat(type) ? kFloats : kIntegers)) != 0;
}

// The result's element type.
enum class TypeRule : uint8_t {
  kSame,    // That of the operands, which agree. A select's condition is a bool.
  kBool,    // The operands agree, and the result is a bool.
  kChosen,  // Given when the node is made.
};

enum Trait : uint8_t {
  kElementwise = 1,
  kCommutative = 2,
  kAssociative = 4,  // On integers and bools. Floats are never regrouped.
  kRoutine = 8,      // Where it writes depends on the data, so it is library code and no loop nest.
};

inline constexpr int kVariadic = -1;

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  TypeSet operand_types;
  TypeRule type_rule;
  unsigned traits;
  std::string_view meaning;
};

std::span<const OpInfo> AllOps();
const OpInfo& Info(Op op);

inline bool HasTrait(Op op, Trait trait) { return (Info(op).traits & trait) != 0; }
inline bool IsElementwise(Op op) { return HasTrait(op, kElementwise); }

// The `e` for which `op(x, e)` is `x`, bit for bit and for every `x`, if there is one.
std::optional<Bits> RightIdentity(Op op, DType type);

// What a reduction starts from: its right identity, but +0 for a float sum, as in NumPy.
Bits ReductionStart(Op combine, DType type);

}  // namespace bitlathe
