#pragma once

namespace bitlathe::server {

// What Linux says of this process. Without /proc, what comes from there is 0.
struct ProcessUsage {
  double cpu_seconds = 0;
  double start_time = 0;  // In seconds since 1970.
  double resident_bytes = 0;
  double virtual_bytes = 0;
  double descriptors = 0;
  double max_descriptors = 0;
  double threads = 0;
};

ProcessUsage ReadProcessUsage();

}  // namespace bitlathe::server
