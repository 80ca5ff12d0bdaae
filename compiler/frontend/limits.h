// Programs are untrusted, so each resource that the front end spends has a bound.
#pragma once

#include <cstdint>

namespace bitlathe::frontend {

inline constexpr int64_t kMaxTextBytes = int64_t{4} << 20;

// Brackets, blocks and operators inside one another, in the text.
inline constexpr int kMaxSyntaxDepth = 100;

// The same at evaluation, where calls add up.
inline constexpr int kMaxEvaluationDepth = 300;

// A step is one expression, statement or sequence item. Loops are unrolled, so every pass counts.
inline constexpr int64_t kMaxSteps = 2'000'000;

inline constexpr int kMaxNodes = 250'000;

inline constexpr int kMaxIntegerBits = 1024;

// These keep each step cheap. A docstring is never evaluated, so it may be longer.
inline constexpr int kMaxNameOrStringBytes = 1024;
inline constexpr int kMaxParameters = 1024;

// An input with more elements is bulk data, which may not decide a shape.
inline constexpr int64_t kMaxSmallInputElements = 64;

}  // namespace bitlathe::frontend
