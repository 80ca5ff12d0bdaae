find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(spdlog REQUIRED)

add_library(bitlathe_server
  binding.cc execution.cc listen_address.cc region_listener.cc region_table.cc resident_calls.cc
  resident_store.cc server.cc service.cc)
target_compile_definitions(bitlathe_server PUBLIC BITLATHE_VERSION="${PROJECT_VERSION}")
target_link_libraries(bitlathe_server
  PUBLIC bitlathe_runtime bitlathe_wire absl::synchronization spdlog::spdlog
  PRIVATE gRPC::grpc++_reflection)

add_executable(bitlathe-server flags.cc main.cc)
target_link_libraries(bitlathe-server PRIVATE bitlathe_server CLI11::CLI11)
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise, and runs once.
