// Programs are untrusted, so each resource that the front end spends has a bound.
#pragma once

#include <cstdint>

namespace bitlathe {

// The bounds that an operator may move. A refusal is RESOURCE_EXHAUSTED, and names the server's flag.
struct ProgramLimits {
  // Of the text, the Graph message or the ONNX file, with its constants.
  int64_t max_bytes = int64_t{64} << 20;

  // Inputs and outputs count too.
  int64_t max_nodes = 250'000;

  // A step is one expression, statement or sequence item. Loops are unrolled, so every pass counts.
  int64_t max_steps = 2'000'000;

  // Of all the values that are worked out before the program runs, whether or not they are kept.
  int64_t max_folded_bytes = int64_t{256} << 20;
};

}  // namespace bitlathe

namespace bitlathe::frontend {

// Brackets, blocks and operators inside one another, in the text.
inline constexpr int kMaxSyntaxDepth = 100;

// The same at evaluation, where calls add up.
inline constexpr int kMaxEvaluationDepth = 300;

inline constexpr int kMaxIntegerBits = 1024;

// These keep each step cheap. A docstring is never evaluated, so it may be longer.
inline constexpr int kMaxNameOrStringBytes = 1024;
inline constexpr int kMaxImportBytes = 100;
inline constexpr int kMaxNumberBytes = 4096;
inline constexpr int kMaxFileNameBytes = 4096;
inline constexpr int kMaxParameters = 1024;

// An input with more elements is bulk data, which decides a shape only by way of a measurement.
inline constexpr int64_t kMaxSmallInputElements = 64;

// Each size that comes from bulk data costs a specialisation and a run of its own.
inline constexpr int kMaxMeasurements = 64;

}  // namespace bitlathe::frontend
