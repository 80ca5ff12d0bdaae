// What the header and the library must agree on.
//
//     int F(inputs..., outputs..., extents..., void *scratch);
//     int F_part(inputs..., outputs..., extents..., void *scratch, int stage, int part, int parts);
//     int F_measure(extents..., struct F_sizes *sizes);
//
// `F_sizes` is all int64: for each output its shape and its bytes, and then the scratch bytes.
#pragma once

#include <cstdint>

namespace bitlathe {

enum class ExportStatus : uint8_t { kOk, kBadExtent, kBadIndex, kBadPart };

}  // namespace bitlathe
