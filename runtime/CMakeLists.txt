add_library(bitlathe_buffer_pool buffer_pool.cc)
target_link_libraries(bitlathe_buffer_pool PUBLIC bitlathe_base)

add_library(bitlathe_footprint footprint.cc)
target_link_libraries(bitlathe_footprint PUBLIC bitlathe_base)

add_subdirectory(worker)
add_subdirectory(native)

add_library(bitlathe_runtime
  admission.cc background_queue.cc destinations.cc engine.cc explain.cc gate.cc in_place.cc plan_cache.cc
  prepared_program.cc program_registry.cc quota.cc)
target_link_libraries(bitlathe_runtime
  PUBLIC bitlathe_buffer_pool bitlathe_footprint bitlathe_frontend bitlathe_native bitlathe_protocol
  PRIVATE bitlathe_analysis bitlathe_eval bitlathe_onnx bitlathe_simplify absl::strings bitlathe_sha256)
