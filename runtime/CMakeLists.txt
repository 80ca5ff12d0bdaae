add_subdirectory(threads)
add_subdirectory(worker)
add_subdirectory(native)

add_library(bitlathe_engine engine.cc explain.cc slabs/passes.cc slabs/slab_runner.cc
  programs/destinations.cc programs/plan_cache.cc programs/prepared_program.cc programs/program_registry.cc)
target_link_libraries(bitlathe_engine
  PUBLIC bitlathe_buffer_pool bitlathe_frontend bitlathe_native bitlathe_pipeline bitlathe_threads
  PRIVATE bitlathe_analysis bitlathe_eval)
