#include "compiler/frontend/program.h"

#include <utility>

#include "compiler/frontend/numpy/compound_type.h"

namespace bitlathe {

StatusOr<int64_t> ElementSize(std::string_view element) {
  frontend::Context context({});
  BITLATHE_ASSIGN(const frontend::CompoundType* type, frontend::ParseCompoundType(context, element));
  return type->itemsize;
}

StatusOr<Specialization> Program::Specialize(std::span<const Argument> arguments, const Dims* sizes) const {
  frontend::Context context(limits_, sizes);
  const Status built = Build(context, arguments);
  if (!context.awaits_measurement()) BITLATHE_TRY(built);
  return std::move(context).Finish();
}

}  // namespace bitlathe
