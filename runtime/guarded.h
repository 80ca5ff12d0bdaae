// Where exceptions stop: a bug or a failed allocation costs one request.
#pragma once

#include <exception>
#include <new>

#include "compiler/base/checkpoint.h"
#include "compiler/lower/too_intricate.h"

namespace bitlathe {

// Calls `work`, which returns a Status or a StatusOr. An interruption passes through, since it says
// nothing about the work.
template <typename Work>
auto Contained(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const TooIntricate& error) {
    return absl::ResourceExhaustedError(error.what());
  } catch (const std::exception& error) {
    return absl::InternalError(fmt::format("a bug in Bitlathe: {}", error.what()));
  }
}

// As Contained, but nothing passes.
template <typename Work>
auto Guarded(const Work& work) -> decltype(work()) {
  try {
    return Contained(work);
  } catch (const Interrupted& interrupted) {
    return interrupted.status;
  }
}

}  // namespace bitlathe
