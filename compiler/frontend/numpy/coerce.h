// Reads a Python value as the kind of thing that an operation needs, or says why it is not one.
#pragma once

#include <optional>

#include "compiler/frontend/numpy/array.h"
#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// np.asarray: an array is itself, and a number or a nested sequence makes a new one.
StatusOr<Array*> ToArray(Context& context, const Value& value);

// The value of np.array(value, dtype). A Python number must fit; an array is cast.
StatusOr<NodeId> ToNode(Context& context, const Value& value, std::optional<DType> dtype = std::nullopt);

// Like ToArray, but a Python number stays weak.
StatusOr<Value> ToOperand(Context& context, const Value& value);

StatusOr<ElementType> ToElementType(const Value& value);

// The items of a sequence, the keys of a dict or the rows of an array.
StatusOr<Values> ToItems(Context& context, const Value& value);

// The rest need the value now, so an array must be one that Context::Known can compute.

// A Python number, from one or from an array of one element.
StatusOr<Value> ToNumber(Context& context, const Value& value);

// What to do with an integer outside int64. The nearest one is as good for the bound of a slice.
enum class Overflow : uint8_t { kRefuse, kSaturate };

StatusOr<Int> ToInt(Context& context, const Value& value);
StatusOr<int64_t> ToInt64(Context& context, const Value& value, Overflow overflow = Overflow::kRefuse);

// From a sequence, an array of rank 1, or one integer.
StatusOr<Dims> ToIntegers(Context& context, const Value& value, Overflow overflow = Overflow::kRefuse);

StatusOr<bool> ToTruth(Context& context, const Value& value);

}  // namespace bitlathe::frontend
