#include "compiler/base/status.h"

namespace bitlathe {

void FailCheck(const char* condition, const char* file, int line) {
  throw InternalError(fmt::format("{}:{}: check failed: {}", file, line, condition));
}

}  // namespace bitlathe
