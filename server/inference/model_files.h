// Where a model's files come from: the models folder, or an upload.
//
// The folder's layout is a stored format. Whatever opens today must open in every later release:
//
//   NAME.py, NAME.onnx            version 1 of NAME
//   NAME/VERSION/model.py         or model.onnx
//   NAME/config.pbtxt             optional
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/base/status.h"

namespace bitlathe::inference {

enum class Format { kText, kOnnx };

// By the extension, in either case.
std::optional<Format> FormatOf(std::string_view file_name);

// Decimal, with no sign and no leading zero.
std::optional<int64_t> ParseVersion(std::string_view text);

Status CheckModelName(std::string_view name);

struct File {
  std::string label;  // What messages call it.
  std::function<StatusOr<std::string>()> read;
};

struct ModelFiles {
  // By version, and then by name.
  std::map<int64_t, std::map<std::string, File>> versions;
  std::optional<File> config;
};

// Adds the file that a load request has under a key such as "file:1/model.onnx". It stays in memory.
Status AddUploadedFile(const std::string& model, std::string_view key, std::string content,
                       ModelFiles& files);

// Every model in a folder, by name, or what is wrong with its layout. No file is read. Callers look
// a client's name up in the result, so that it never becomes part of a path.
using Listing = std::map<std::string, StatusOr<ModelFiles>>;
StatusOr<Listing> ListModels(const std::string& folder);

}  // namespace bitlathe::inference
