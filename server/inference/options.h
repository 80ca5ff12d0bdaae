// What the rest of the server needs to know of the Open Inference Protocol.
#pragma once

#include <cstdint>
#include <string>

namespace bitlathe::inference {

inline constexpr const char* kServiceName = "inference.GRPCInferenceService";

class Repository;

struct RepositoryOptions {
  std::string folder;  // Empty for none.
  // Of all uploaded models together.
  int64_t max_uploaded_files = 1024;
  int64_t max_uploaded_bytes = int64_t{1} << 30;
};

}  // namespace bitlathe::inference
