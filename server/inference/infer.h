// One inference request, through the Engine.
#pragma once

#include "proto/wire/parcel.h"
#include "server/inference/model.h"

namespace bitlathe::server {
struct Caller;
}

namespace bitlathe::inference {

// Fills in the response's outputs, and counts the request in the model's statistics.
Status Infer(const server::Caller& caller, const Model& model,
             const wire::Parcel<pb::ModelInferRequest>& request, pb::ModelInferResponse& response,
             wire::Payloads& payloads);

// The answer to any use of Triton's shared memory.
Status SharedMemoryIsNotServed();

}  // namespace bitlathe::inference
