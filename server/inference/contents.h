// An input's elements, from either of the protocol's two encodings.
#pragma once

#include "compiler/base/buffer_pool.h"
#include "inference/service.pb.h"
#include "proto/wire/bytes.h"
#include "server/inference/datatypes.h"

namespace bitlathe::inference {

// `type` is valid. Nothing is allocated until the data is known to be of its size.
StatusOr<Tensor> ReadRawContents(const TensorType& type, const wire::Bytes& bytes, BufferPool& pool);
StatusOr<Tensor> ReadTypedContents(const TensorType& type, const pb::InferTensorContents& contents,
                                   BufferPool& pool);

}  // namespace bitlathe::inference
