#include "client/cli/saving.h"

#include "client/cli/file.h"
#include "client/cli/mapped_file.h"
#include "client/cli/npy.h"
#include "client/cli/npz.h"
#include "proto/wire/messages.h"

namespace bitlathe::cli {

bool IsBare(const std::string& path) { return path == "-" || Extension(path) == ".raw"; }

Status ArrayWriter::Open(const std::string& path, std::span<const client::Output> outputs) {
  path_ = path;
  if (outputs.size() > 1)
    return InvalidArgument("{}: there are {} outputs: save them as .npz", path, outputs.size());
  BITLATHE_TRY(wire::WithContext(file_.Open(path), path));
  if (IsBare(path)) return OkStatus();
  return wire::WithContext(file_.Write(NpyHeader(outputs[0].tensor.type(), outputs[0].element)), path);
}

Status ArrayWriter::Append(const Tensor& row_major) {
  BITLATHE_TRY(CheckFilesAreWhole());
  return wire::WithContext(file_.Write(AsText(row_major)), path_);
}

Status ArrayWriter::Commit() { return wire::WithContext(file_.Commit(), path_); }

Status Save(const std::string& path, std::span<const client::Output> outputs) {
  if (Extension(path) == ".npz") return wire::WithContext(WriteNpz(path, outputs), path);
  ArrayWriter writer;
  BITLATHE_TRY(writer.Open(path, outputs));
  BITLATHE_TRY(writer.Append(outputs[0].tensor));
  return writer.Commit();
}

}  // namespace bitlathe::cli
