// What a client asks of a server, and what it gets back.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bitlathe/v1/engine.pb.h"
#include "compiler/base/tensor.h"
#include "compiler/ir/view.h"

namespace bitlathe::client {

// Copies are cheap and share the id that a server gave, so that the program is sent only when a
// server lacks it. Thread-safe.
class Program {
 public:
  explicit Program(v1::Program message = {});
  static Program FromGraph(v1::Graph graph);
  // `file_name` appears in messages. An empty `entry_point` means the last function.
  static Program FromText(std::string source, std::string file_name = "", std::string entry_point = "");
  // From the bytes of an .onnx file.
  static Program FromOnnx(std::string model);

  const v1::Program& message() const;

  // Empty until a server has seen it.
  std::string id() const;
  void RememberId(const std::string& id) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// A tensor that stays on the server, or a view of one. Losing the handle does not drop the tensor.
class Resident {
 public:
  // The whole of a tensor that is known to have this type.
  Resident(std::string id, const TensorType& type);

  const std::string& id() const { return id_; }
  TensorType type() const { return {dtype_, layout_.shape}; }
  const Layout& layout() const { return layout_; }  // In bytes.

  // Any slice, flip, transpose or broadcast. Nothing is copied, or sent.
  StatusOr<Resident> Viewed(const View& view) const;
  // `count` elements along one axis.
  StatusOr<Resident> Slice(int axis, int64_t start, int64_t count, int64_t step = 1) const;

 private:
  std::string id_;
  DType dtype_;
  Layout layout_;
};

// How long a resident tensor may go unused. Zero means the server's default.
using Lifetime = std::chrono::duration<double>;

struct Input {
  std::string name;
  // A Tensor may have any strides. For Prepare and Explain, its data may be null unless its value
  // decides a shape.
  std::variant<Tensor, Resident> value;
  bool big_endian = false;  // The program gets an array of that byte order, such as ">u2".
  // For records or complex numbers, whose bytes are the value's last axis: their type, as the protocol spells
  // it.
  std::string element;
};

// As a destination: a new resident tensor.
struct Keep {
  Lifetime lifetime{};
};

// Where an output goes; by default, a new tensor in the Result. It may overlap the inputs.
using Destination = std::variant<std::monostate, Tensor, Resident, Keep>;

struct Request {
  Program program;
  std::vector<Input> inputs;
  v1::Options options;
  // One for each output, in order. It may stop short.
  std::vector<Destination> destinations;
};

struct Output {
  std::string name;
  // Its data is null if the output is resident, or if nothing ran.
  Tensor tensor;
  std::optional<Resident> resident;
  std::string element;  // As in Input.
};

struct Result {
  std::vector<Output> outputs;
  v1::Report report;
};

}  // namespace bitlathe::client
