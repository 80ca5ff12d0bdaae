add_library(bitlathe_worker pipe.cc worker_main.cc worker_pool.cc worker_process.cc)
target_link_libraries(bitlathe_worker PUBLIC bitlathe_codegen PRIVATE bitlathe_threads absl::strings)
