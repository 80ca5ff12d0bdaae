// Writing a file so that the old one stays whole until the new one is.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "compiler/base/status.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::cli {

// The bytes go to a draft in the same folder, which takes the file's place, owner and permissions on
// Commit. Without that, nothing is left of it. A pipe, a device or an open descriptor such as /dev/stdout
// is written directly, and "-" is standard output. Only one may exist at a time. A failure's message does not
// name the file.
class OutputFile {
 public:
  OutputFile() = default;
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  Status Open(const std::string& path);
  Status Write(std::string_view bytes);
  Status Commit();

  int descriptor() const { return file_.get(); }

 private:
  Status OpenDraft();

  wire::Descriptor file_;
  std::filesystem::path target_;  // Empty if it is written directly.
  std::string draft_;
  bool draft_has_name_ = false;
};

// For a signal handler.
void RemoveDraft();

// False, with errno set, if it fails.
bool WriteAll(int descriptor, std::string_view bytes);

}  // namespace bitlathe::cli
