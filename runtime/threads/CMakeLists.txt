add_library(bitlathe_threads background_queue.cc fork.cc machine.cc thread_pool.cc)
target_link_libraries(bitlathe_threads PUBLIC bitlathe_base PRIVATE absl::strings)
