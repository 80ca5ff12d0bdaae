#pragma once

#include <stdexcept>

namespace bitlathe {

// Thrown for a graph that only the interpreter can run.
class TooIntricate : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bitlathe
