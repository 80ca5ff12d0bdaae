#include "server/monitoring/process_usage.h"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace bitlathe::server {
namespace {

const auto kStartTime = std::chrono::system_clock::now();

double CountEntries(const char* folder) {
  std::error_code ignored;
  return static_cast<double>(std::distance(std::filesystem::directory_iterator(folder, ignored), {}));
}

}  // namespace

ProcessUsage ReadProcessUsage() {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return {
      .cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
      .start_time = std::chrono::duration<double>(kStartTime.time_since_epoch()).count(),
      .resident_bytes = resident_pages * getpagesize(),
      .virtual_bytes = virtual_pages * getpagesize(),
      .descriptors = CountEntries("/proc/self/fd"),
      .max_descriptors = static_cast<double>(descriptors.rlim_cur),
      .threads = CountEntries("/proc/self/task"),
  };
}

}  // namespace bitlathe::server
