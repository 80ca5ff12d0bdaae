find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

add_executable(bitlathe
  bench.cc check.cc command_line.cc commands.cc export.cc figures.cc file.cc input_value.cc literal.cc main.cc
  npy.cc npz.cc output_file.cc owner.cc print_tensor.cc program_file.cc resident_value.cc session.cc staging.cc
  input_file.cc local_engine.cc mapped_file.cc saving.cc stored_type.cc stream_filter.cc)
target_link_libraries(bitlathe PRIVATE
  bitlathe_client bitlathe_engine_codec bitlathe_eval bitlathe_export bitlathe_onnx bitlathe_wire CLI11::CLI11
  nlohmann_json::nlohmann_json PkgConfig::libzip)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS BITLATHE_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise, and runs once.
