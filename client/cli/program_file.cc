#include "client/cli/program_file.h"

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <utility>

#include "client/cli/file.h"
#include "compiler/frontend/onnx/onnx_program.h"
#include "proto/wire/first_error.h"
#include "proto/wire/messages.h"
#include "proto/wire/utf8.h"

namespace bitlathe::cli {
namespace {

// Of one message. An engine has a lower limit of its own.
constexpr int64_t kMostBytes = INT32_MAX;

StatusOr<v1::Graph> ParseGraph(std::string_view bytes, const std::string& path) {
  v1::Graph graph;
  if (Extension(path) == ".pb") {
    if (!graph.ParseFromString(std::string(bytes))) return InvalidArgument("{}: not a Graph message", path);
    return graph;
  }
  BITLATHE_ASSIGN(const std::string text, wire::Utf8Text(bytes, path));
  if (Extension(path) == ".json") {
    const auto status = google::protobuf::util::JsonStringToMessage(text, &graph);
    if (!status.ok())
      return InvalidArgument("{}: not a Graph in JSON: {}", path, std::string(status.message()));
    return graph;
  }
  wire::FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(100);  // As for the other two forms.
  if (!parser.ParseFromString(text, &graph)) return InvalidArgument("{}:{}", path, error.text);
  return graph;
}

}  // namespace

StatusOr<client::Program> ReadProgram(const std::string& argument) {
  const size_t colon = access(argument.c_str(), F_OK) == 0 ? std::string::npos : argument.rfind(':');
  const std::string path = argument.substr(0, colon);
  const std::string entry_point = colon == std::string::npos ? "" : argument.substr(colon + 1);
  const StatusOr<Tensor> file = ReadFile(path, kMostBytes);
  if (!file.ok()) return wire::WithContext(file.status(), path);

  const std::string extension = Extension(path);
  if (extension == ".onnx" || extension == ".json" || extension == ".textproto" || extension == ".pb") {
    if (!entry_point.empty())
      return InvalidArgument("{}: a graph has no functions to choose among", argument);
    if (extension == ".onnx") {
      StatusOr<std::string> model = WithExternalData(std::string(AsText(*file)), path, kMostBytes);
      if (!model.ok()) return wire::WithContext(model.status(), path);
      return client::Program::FromOnnx(*std::move(model));
    }
    BITLATHE_ASSIGN(v1::Graph graph, ParseGraph(AsText(*file), path));
    return client::Program::FromGraph(std::move(graph));
  }
  if (!extension.empty() && extension != ".py") {
    return InvalidArgument("{}: a program is a .py, .onnx, .json, .textproto or .pb file", path);
  }
  BITLATHE_ASSIGN(std::string source, wire::Utf8Text(AsText(*file), path));
  return client::Program::FromText(std::move(source), wire::Utf8Text(path, path).value_or(""), entry_point);
}

}  // namespace bitlathe::cli
