// ONNX's messages, and the conversions of their parts. What comes from a message is validated.
#pragma once

#include <optional>
#include <string>

#include "compiler/frontend/onnx/model.h"
#include "onnx.pb.h"

namespace bitlathe::frontend::onnx {

namespace pb = ::onnx;

// ONNX's strings may hold any bytes, but names go on into replies. Escapes one that is not UTF-8.
std::string AsText(const std::string& bytes);

// These take a TensorProto.DataType, which may be newer than our copy of onnx.proto.
std::optional<DType> FindElementType(int64_t code);
std::string ElementTypeName(int64_t code);
// Such integers are held in bytes.
bool HasFourBits(int64_t code);

// The type that an `int` attribute gives by number, or a `string` by name. 0 if there is none.
int64_t ElementTypeCode(const pb::AttributeProto& attribute);

StatusOr<Tensor> ReadTensor(const pb::TensorProto& message);

StatusOr<SparseTensor> ReadSparseTensor(const pb::SparseTensorProto& message);

}  // namespace bitlathe::frontend::onnx
