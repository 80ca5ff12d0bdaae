add_library(bitlathe_native disk_cache.cc jit.cc kernel_cache.cc kernel_call.cc launcher.cc native_backend.cc
                            partial_totals.cc plan_run.cc streamed_run.cc streaming_output.cc)
target_link_libraries(bitlathe_native
  PUBLIC bitlathe_buffer_pool bitlathe_lower
  PRIVATE bitlathe_codegen bitlathe_eval bitlathe_llvm bitlathe_sha256 bitlathe_threads bitlathe_worker)
