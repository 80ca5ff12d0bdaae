// Brings the tensors that lie in files beside a model into it.
#include <absl/strings/numbers.h>

#include <filesystem>
#include <fstream>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/onnx/messages.h"

namespace bitlathe::frontend::onnx {
namespace {

namespace fs = std::filesystem;

class Loader {
 public:
  Loader(fs::path folder, int64_t room) : folder_(std::move(folder)), room_(room) {}

  Status Load(pb::TensorProto& tensor) {
    if (tensor.data_location() != pb::TensorProto::EXTERNAL) return OkStatus();
    has_loaded = true;
    return At(fmt::format("the external data of '{}'", AsText(tensor.name())), Read(tensor));
  }

  bool has_loaded = false;

 private:
  Status Read(pb::TensorProto& tensor) {
    std::string location;
    int64_t offset = 0;
    int64_t length = -1;
    for (const pb::StringStringEntryProto& entry : tensor.external_data()) {
      if (entry.key() == "location") location = entry.value();
      if (entry.key() != "offset" && entry.key() != "length") continue;
      int64_t& number = entry.key() == "offset" ? offset : length;
      if (!absl::SimpleAtoi(entry.value(), &number) || number < 0)
        return InvalidArgument("its {} is '{}'", entry.key(), AsText(entry.value()));
    }
    // A model from a stranger must not be able to copy any file into its outputs.
    std::error_code error;
    const fs::path path = fs::canonical(folder_ / location, error);
    const auto size = static_cast<int64_t>(error ? 0 : fs::file_size(path, error));
    if (error) return InvalidArgument("cannot read '{}': {}", AsText(location), error.message());
    if (*path.lexically_relative(folder_).begin() == "..")
      return InvalidArgument("'{}' is outside the model's folder", AsText(location));
    if (length < 0) length = std::max<int64_t>(size - offset, 0);
    if (length > size - offset)
      return InvalidArgument("'{}' has {} bytes, too few for {} from byte {}", AsText(location), size, length,
                             offset);
    room_ -= length;
    if (room_ < 0)
      return PastLimit("it takes the model past the limit on programs: pass large tensors as inputs");

    std::string& data = *tensor.mutable_raw_data();
    data.resize(length);
    std::ifstream file(path, std::ios::binary);
    if (!file.seekg(offset).read(data.data(), length))
      return InvalidArgument("cannot read '{}'", AsText(location));
    tensor.clear_external_data();
    tensor.clear_data_location();
    return OkStatus();
  }

  fs::path folder_;
  int64_t room_;
};

}  // namespace
}  // namespace bitlathe::frontend::onnx

namespace bitlathe {

StatusOr<std::string> WithExternalData(std::string model, const std::string& path, int64_t max_bytes) {
  namespace onnx = frontend::onnx;
  onnx::pb::ModelProto message;
  if (std::ssize(model) > max_bytes || !message.ParseFromString(model))
    return model;  // Its reader will say why.
  std::error_code error;
  onnx::Loader loader(std::filesystem::canonical(std::filesystem::absolute(path).parent_path(), error),
                      max_bytes - std::ssize(model));
  onnx::pb::GraphProto& graph = *message.mutable_graph();
  for (onnx::pb::TensorProto& tensor : *graph.mutable_initializer()) BITLATHE_TRY(loader.Load(tensor));
  for (onnx::pb::NodeProto& node : *graph.mutable_node()) {
    for (onnx::pb::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) BITLATHE_TRY(loader.Load(*attribute.mutable_t()));
    }
  }
  return loader.has_loaded ? message.SerializeAsString() : model;
}

}  // namespace bitlathe
