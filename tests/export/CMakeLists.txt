bitlathe_add_tests(bitlathe_codegen)

add_executable(export_driver driver/main.cc)
target_link_libraries(export_driver PRIVATE bitlathe_export absl::strings)
set_target_properties(export_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
