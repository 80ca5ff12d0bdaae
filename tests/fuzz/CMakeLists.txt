add_library(bitlathe_fuzzing exercise.cc message_mutator.cc)
target_link_libraries(bitlathe_fuzzing
  PUBLIC bitlathe_frontend bitlathe_messages PRIVATE bitlathe_lower bitlathe_random_graphs bitlathe_simplify)

# Without libFuzzer a target is only compiled, which keeps it in step with the code.
function(bitlathe_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES")
  if(BITLATHE_SANITIZE STREQUAL "address")
    add_executable(${name} ${name}.cc ${fuzzer_SOURCES})
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  else()
    add_library(${name} OBJECT ${name}.cc)
  endif()
  target_link_libraries(${name} PRIVATE ${fuzzer_LIBRARIES})
endfunction()

bitlathe_add_fuzzer(text_fuzzer LIBRARIES bitlathe_fuzzing)
bitlathe_add_fuzzer(graph_fuzzer LIBRARIES bitlathe_fuzzing)
bitlathe_add_fuzzer(onnx_fuzzer LIBRARIES bitlathe_fuzzing bitlathe_onnx)
target_include_directories(onnx_fuzzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/compiler/frontend/onnx)

pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
set(cli ${PROJECT_SOURCE_DIR}/client/cli)
bitlathe_add_fuzzer(npy_fuzzer
  SOURCES ${cli}/input_file.cc ${cli}/mapped_file.cc ${cli}/npy.cc ${cli}/npz.cc ${cli}/output_file.cc ${cli}/stored_type.cc
  LIBRARIES bitlathe_buffer_pool bitlathe_client bitlathe_frontend bitlathe_protocol bitlathe_wire absl::strings PkgConfig::libzip)
