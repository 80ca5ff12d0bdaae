// Lets a process fork while its other threads use an Engine.
//
// The child has none of those threads, so it abandons the Engine, with whatever locks they held, and makes
// another. That leaves what all engines share: tables that are built on first use, here and in LLVM and
// protobuf. A fork waits until no thread can be halfway through one.
#pragma once

namespace bitlathe {

// Marks work that may build or lock such a table. Running a kernel and waiting for a compile are not such
// work, so neither holds up a fork. Sections nest.
class UnforkableSection {
 public:
  UnforkableSection();
  UnforkableSection(const UnforkableSection&) = delete;
  UnforkableSection& operator=(const UnforkableSection&) = delete;
  ~UnforkableSection();
};

// Waits until no other thread is in a section, and keeps them out until one of the calls below.
void BeforeFork();
void AfterForkInParent();
void AfterForkInChild();

}  // namespace bitlathe
