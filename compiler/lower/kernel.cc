#include "compiler/lower/kernel.h"

#include <cstring>

#include "compiler/base/sha256.h"
#include "compiler/base/status.h"

namespace bitlathe {
namespace {

// Each type's fields are listed once, for an archive that either writes or reads them.
void Fields(auto& archive, Accumulation& accumulation) {
  archive(accumulation.combine, accumulation.running);
}
void Fields(auto& archive, Store& store) { archive(store.place, store.value, store.accumulation); }
void Fields(auto& archive, Kernel::LoopForm& loop) { archive(loop.reduced, loop.step, loop.baked_extent); }
void Fields(auto& archive, Kernel::StreamForm& stream) { archive(stream.baked_strides, stream.span); }

void Fields(auto& archive, ScalarExpr& expr) {
  BITLATHE_CHECK(expr.address.terms().empty());
  int64_t offset = expr.address.constant();
  archive(expr.kind, expr.dtype, expr.op, expr.table_entries, expr.immediate, offset, expr.operands);
  expr.address = offset;
}

void Fields(auto& archive, Kernel& kernel) {
  archive(kernel.loops, kernel.vector_loop, kernel.streams, kernel.exprs, kernel.stores,
          kernel.bypasses_cache);
}

// `Copy` moves the bytes of one scalar, in either direction.
template <typename Copy>
class Archive {
 public:
  explicit Archive(Copy copy) : copy_(copy) {}

  void operator()(auto&... fields) { (Visit(fields), ...); }

 private:
  template <typename T>
  void Visit(T& field) {
    if constexpr (std::is_scalar_v<T>) {
      copy_(reinterpret_cast<char*>(&field), sizeof field);
    } else if constexpr (std::ranges::range<T>) {
      auto count = static_cast<uint32_t>(field.size());
      Visit(count);
      field.resize(count);
      for (auto& item : field) Visit(item);
    } else {
      Fields(*this, field);
    }
  }

  template <typename T>
  void Visit(std::optional<T>& field) {
    bool is_set = field.has_value();
    Visit(is_set);
    if (is_set) Visit(field ? *field : field.emplace());
  }

  Copy copy_;
};

}  // namespace

std::string Kernel::Serialize() const {
  std::string bytes;
  Kernel copy = *this;
  Archive([&](const char* field, size_t size) { bytes.append(field, size); })(copy);
  return bytes;
}

Kernel Kernel::Deserialize(std::string_view bytes) {
  Kernel kernel;
  Archive([&](char* field, size_t size) {
    BITLATHE_CHECK(size <= bytes.size());
    std::memcpy(field, bytes.data(), size);
    bytes.remove_prefix(size);
  })(kernel);
  BITLATHE_CHECK(bytes.empty());
  return kernel;
}

std::string Kernel::Digest() const { return Sha256(Serialize()); }

}  // namespace bitlathe
