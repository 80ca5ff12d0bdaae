#include "client/cpp/request.h"

#include <mutex>
#include <utility>

namespace bitlathe::client {

struct Program::State {
  v1::Program message;
  std::mutex mutex;
  std::string id;
};

Program::Program(v1::Program message) : state_(std::make_shared<State>()) {
  state_->message = std::move(message);
}

Program Program::FromGraph(v1::Graph graph) {
  v1::Program message;
  *message.mutable_graph() = std::move(graph);
  return Program(std::move(message));
}

Program Program::FromText(std::string source, std::string file_name, std::string entry_point) {
  v1::Program message;
  message.mutable_text()->set_source(std::move(source));
  message.mutable_text()->set_file_name(std::move(file_name));
  message.mutable_text()->set_entry_point(std::move(entry_point));
  return Program(std::move(message));
}

Program Program::FromOnnx(std::string model) {
  v1::Program message;
  message.set_onnx(std::move(model));
  return Program(std::move(message));
}

const v1::Program& Program::message() const { return state_->message; }

std::string Program::id() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->id;
}

void Program::RememberId(const std::string& id) const {
  const std::scoped_lock lock(state_->mutex);
  state_->id = id;
}

Resident::Resident(std::string id, const TensorType& type)
    : id_(std::move(id)), dtype_(type.dtype), layout_(Layout::RowMajor(type.shape, ByteSize(type.dtype))) {}

StatusOr<Resident> Resident::Viewed(const View& view) const {
  if (!view.Fits(layout_.shape)) return InvalidArgument("the view reaches outside {}", ToString(type()));
  Resident viewed = *this;
  viewed.layout_ = layout_.Viewed(view.Normalized());
  return viewed;
}

StatusOr<Resident> Resident::Slice(int axis, int64_t start, int64_t count, int64_t step) const {
  if (axis < 0 || axis >= type().rank()) return InvalidArgument("{} has no axis {}", ToString(type()), axis);
  if (count < 0) return InvalidArgument("a slice cannot have {} elements", count);
  return Viewed(View::Slice(layout_.shape, axis, start, count, step));
}

}  // namespace bitlathe::client
