# It links the engine and nothing else, not even GoogleTest. cmake/layers.cmake keeps gRPC out of the engine.
add_executable(raw10_in_process raw10_in_process.cc)
target_link_libraries(raw10_in_process PRIVATE bitlathe_engine)
set_target_properties(raw10_in_process PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME Library.Raw10InProcess COMMAND raw10_in_process ${PROJECT_SOURCE_DIR}/examples/raw10.py)
