# guarded_memory.cc defines BufferPool, so the linker leaves the real one in its archive.
add_executable(case_driver driver/guarded_memory.cc driver/main.cc)
target_link_libraries(case_driver PRIVATE bitlathe_eval bitlathe_frontend bitlathe_native bitlathe_simplify)
set_target_properties(case_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
