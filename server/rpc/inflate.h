// Compressed requests. gRPC would inflate one whole before looking at its size, and a megabyte can hold
// a gigabyte.
#pragma once

#include "proto/wire/parcel.h"

namespace bitlathe::server {

// Reads gzip or zlib twice: to measure it, and then into memory that `permitter` has allowed.
StatusOr<wire::Bytes> Inflate(const wire::Bytes& compressed, int64_t max_bytes,
                              const wire::ParsePermitter& permitter);

}  // namespace bitlathe::server
