#include "compiler/frontend/number_log.h"

#include <utility>

namespace bitlathe {
namespace {

thread_local NumberLog* current_log = nullptr;

}  // namespace

NumberLog::NumberLog() : outer_(std::exchange(current_log, this)) {}
NumberLog::~NumberLog() { current_log = outer_; }
NumberLog* NumberLog::Current() { return current_log; }

bool Decided(std::string_view what, bool answer) {
  if (current_log == nullptr) return answer;
  std::vector<NumberUse>& uses = current_log->uses;
  // It is part of whatever step of the program was logged last.
  uses.push_back(
      {uses.empty() ? "the program" : uses.back().place, std::string(what), false, {answer ? 1 : 0}});
  return answer;
}

}  // namespace bitlathe
