#include "server/inference/config_syntax.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <utility>

#include "proto/wire/first_error.h"
#include "proto/wire/utf8.h"

namespace bitlathe::inference {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Value;
using google::protobuf::io::Tokenizer;

constexpr size_t kMaxConfigBytes = size_t{1} << 20;

Status CheckSize(std::string_view text, const std::string& label) {
  if (text.size() <= kMaxConfigBytes) return OkStatus();
  return InvalidArgument("{} is past the limit of {} bytes", label, kMaxConfigBytes);
}

bool IsUnread(const FieldDescriptor* field) {
  return field != nullptr && field->message_type() == pb::Unread::descriptor();
}

// A full config from Triton has these fields at their defaults, where they ask for nothing.
Status CheckAsksForNothingMore(const pb::ModelConfig& config) {
  const auto any_port = [&](const auto& has) {
    return std::ranges::any_of(config.input(), has) || std::ranges::any_of(config.output(), has);
  };
  for (const auto& [name, is_used] : std::initializer_list<std::pair<const char*, bool>>{
           {"batch_input", config.batch_input_size() > 0},
           {"batch_output", config.batch_output_size() > 0},
           {"model_operations", config.model_operations().op_library_filename_size() > 0},
           {"model_repository_agents", config.model_repository_agents().agents_size() > 0},
           {"is_shape_tensor", any_port([](const auto& port) { return port.is_shape_tensor(); })},
           {"is_non_linear_format_io",
            any_port([](const auto& port) { return port.is_non_linear_format_io(); })}}) {
    if (is_used) return InvalidArgument("the config uses `{}`, which only Triton has", name);
  }
  return OkStatus();
}

StatusOr<pb::ModelConfig> WithoutUnread(pb::ModelConfig config) {
  BITLATHE_TRY(CheckAsksForNothingMore(config));
  config.clear_runtime();
  config.clear_cc_model_filenames();
  config.clear_metric_tags();
  const Descriptor* type = pb::ModelConfig::descriptor();
  for (int i = 0; i < type->field_count(); ++i) {
    if (IsUnread(type->field(i))) pb::ModelConfig::GetReflection()->ClearField(&config, type->field(i));
  }
  return config;
}

// The text with nothing between the braces of Unread fields, and every other token in its place.
// Protobuf's own skipping of unknown fields fails on commas and lists, which Triton's configs are full of.
std::string EmptyUnread(const std::string& text, wire::FirstError& fault) {
  google::protobuf::io::ArrayInputStream bytes(text.data(), static_cast<int>(text.size()));
  Tokenizer tokens(&bytes, &fault);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  tokens.set_allow_f_after_float(true);
  std::string kept;
  Tokenizer::Token last{};
  int depth = 0;
  bool is_unread = false;
  while (tokens.Next()) {
    const Tokenizer::Token& token = tokens.current();
    if (depth == 0 && token.type == Tokenizer::TYPE_IDENTIFIER) {
      is_unread = IsUnread(pb::ModelConfig::descriptor()->FindFieldByName(token.text));
    }
    if (token.text == "}" || token.text == ">") --depth;
    if (!is_unread || depth <= 0) {
      kept.append(token.line - last.line, '\n');
      kept.append(token.column - (token.line == last.line ? last.end_column : 0), ' ');
      kept += token.text;
      last = token;
    }
    if (token.text == "{" || token.text == "<") ++depth;
  }
  return kept;
}

// Protobuf's JSON parser skips unknown fields everywhere or nowhere, and we want that in Unread alone.
Status CheckKeys(const Value& value, const Descriptor* type) {
  if (type == nullptr || type == pb::Unread::descriptor()) return OkStatus();
  for (const Value& item : value.list_value().values()) BITLATHE_TRY(CheckKeys(item, type));
  for (const auto& [key, item] : value.struct_value().fields()) {
    if (item.has_null_value()) continue;  // JSON's way to leave a field unset.
    const FieldDescriptor* field = type->map_value();
    if (field == nullptr) field = type->FindFieldByName(key);
    if (field == nullptr) field = type->FindFieldByCamelcaseName(key);
    if (field == nullptr) return InvalidArgument("the config: {} has no field '{}' here", type->name(), key);
    BITLATHE_TRY(CheckKeys(item, field->message_type()));
  }
  return OkStatus();
}

Status ParseJson(const std::string& text, google::protobuf::Message* message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(text, message, options);
  if (status.ok()) return OkStatus();
  return InvalidArgument("the config is not a ModelConfig in JSON: {}", std::string(status.message()));
}

}  // namespace

StatusOr<pb::ModelConfig> ParseTextConfig(std::string_view bytes, const std::string& label) {
  BITLATHE_TRY(CheckSize(bytes, label));
  BITLATHE_ASSIGN(const std::string text, wire::Utf8Text(bytes, label));
  wire::FirstError fault;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&fault);
  pb::ModelConfig config;
  if (!parser.ParseFromString(EmptyUnread(text, fault), &config) || !fault.text.empty()) {
    return InvalidArgument("{}:{}", label, fault.text);
  }
  return WithoutUnread(std::move(config));
}

StatusOr<pb::ModelConfig> ParseJsonConfig(const std::string& text) {
  BITLATHE_TRY(CheckSize(text, "the config"));
  BITLATHE_ASSIGN(const std::string json, wire::Utf8Text(text, "the config"));
  Value value;
  BITLATHE_TRY(ParseJson(json, &value));
  BITLATHE_TRY(CheckKeys(value, pb::ModelConfig::descriptor()));
  pb::ModelConfig config;
  BITLATHE_TRY(ParseJson(json, &config));
  return WithoutUnread(std::move(config));
}

}  // namespace bitlathe::inference
