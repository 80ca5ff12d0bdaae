// Files as memory, so that only the pages in use take any.
#pragma once

#include <string>

#include "compiler/base/tensor.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::cli {

// A flat, read-only uint8 tensor. If a page cannot be read, the command ends with a message that names the
// file.
StatusOr<Tensor> MapFile(int descriptor, int64_t offset, int64_t size, const std::string& name);

// A file with no name, in TMPDIR.
StatusOr<wire::Descriptor> OpenTemporary();
Status WriteTemporary(const wire::Descriptor& file, std::string_view bytes);

// Row-major and writable, in such a file. Its room on the disk is taken now.
StatusOr<Tensor> AllocateOnDisk(const TensorType& type);

// These two do nothing to other memory. A page that has been released is read again if it is needed.
void LoadPages(const Tensor& part);
void ReleasePages(const Tensor& part);

// As PackedInto, but a file's pages are released as they are copied.
Tensor MovedInto(const Tensor& memory, const Tensor& source);

// A file that has shrunk reads as zeros to the end of its last page, so results wait for this.
Status CheckFilesAreWhole();

}  // namespace bitlathe::cli
