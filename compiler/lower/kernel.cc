#include "compiler/lower/kernel.h"

#include "compiler/base/sha256.h"

namespace bitlathe {
namespace {

class Writer {
 public:
  template <typename... Fields>
  void Put(const Fields&... fields) {
    (PutOne(fields), ...);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  template <typename T>
    requires std::is_scalar_v<T>
  void PutOne(T field) {
    bytes_.append(reinterpret_cast<const char*>(&field), sizeof field);
  }
  void PutOne(const std::optional<int64_t>& field) { Put(field.has_value(), field.value_or(0)); }

  std::string bytes_;
};

}  // namespace

std::string Kernel::Digest() const {
  Writer out;
  out.Put(loops.size(), vector_loop, streams.size(), exprs.size(), stores.size(), bypasses_cache);
  for (const Loop& loop : loops) out.Put(loop.reduced, loop.step, loop.baked_extent);
  for (const Stream& stream : streams) {
    out.Put(stream.span);
    for (const std::optional<int64_t>& stride : stream.baked_strides) out.Put(stride);
  }
  for (const Expr& expr : exprs) {
    out.Put(expr.kind, expr.dtype, expr.op, expr.table_entries, expr.immediate, expr.address.constant());
    out.Put(static_cast<int32_t>(expr.operands.size()));
    for (ExprId operand : expr.operands) out.Put(operand);
  }
  for (const Store& store : stores) {
    out.Put(store.place, store.value, store.accumulation.has_value());
    if (store.accumulation) out.Put(store.accumulation->combine, store.accumulation->running);
  }
  return Sha256(out.bytes());
}

}  // namespace bitlathe
