// What a program does with Python integers while it is specialised.
//
// An extent is such an integer, so a program can do anything with it: `if len(x) == 777`. Comparing
// the logs of a few specialisations shows which integers follow from extents, and how they were used.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bitlathe {

struct NumberUse {
  std::string place;  // "raw10.py:7:14"
  std::string what;   // "an argument of np.arange"
  // Whether this use only stores the numbers, takes them as extents or bounds, or gives sums, products,
  // extremes, or quotients by a divisor that is logged apart. Such a result cannot leave a straight line
  // between sizes at which it lies on it. A comparison is logged as its operands and its sign.
  bool may_follow_extents;
  std::vector<int64_t> numbers;
};

// While it lives, it records this thread's specialisations.
class NumberLog {
 public:
  NumberLog();
  NumberLog(const NumberLog&) = delete;
  NumberLog& operator=(const NumberLog&) = delete;
  ~NumberLog();

  // Null if nothing records.
  static NumberLog* Current();

  std::vector<NumberUse> uses;

 private:
  NumberLog* outer_;
};

// Returns `answer`, and logs it. It is for the front end's own comparisons of sizes whose answers could
// change twice as an extent grows and leave no trace in the graph: `x[100 : 1000 - 2 * len(x)]` is empty
// for short and for long arrays, but not in between.
bool Decided(std::string_view what, bool answer);

}  // namespace bitlathe
