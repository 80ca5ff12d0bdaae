find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog REQUIRED)

# The standard health service's messages, from Debian's grpc-proto.
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
configure_file(${GRPC_PROTO_DIR}/grpc/health/v1/health.proto grpc/health/v1/health.proto COPYONLY)
set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health)
add_custom_command(OUTPUT ${health}.pb.cc ${health}.pb.h
  COMMAND protobuf::protoc --cpp_out . grpc/health/v1/health.proto
  DEPENDS ${health}.proto)
add_library(bitlathe_health_messages ${health}.pb.cc)
target_link_libraries(bitlathe_health_messages PUBLIC protobuf::libprotobuf)
target_include_directories(bitlathe_health_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_library(bitlathe_server
  binding.cc execution.cc health.cc listen_address.cc region_listener.cc region_table.cc resident_calls.cc
  resident_store.cc server.cc service.cc)
target_compile_definitions(bitlathe_server PUBLIC BITLATHE_VERSION="${PROJECT_VERSION}")
target_link_libraries(bitlathe_server
  PUBLIC bitlathe_runtime bitlathe_wire absl::synchronization spdlog::spdlog
  PRIVATE bitlathe_health_messages bitlathe_inference_protocol gRPC::grpc++_reflection)
add_subdirectory(inference)

add_executable(bitlathe-server flags.cc main.cc)
target_link_libraries(bitlathe-server PRIVATE bitlathe_server CLI11::CLI11)
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise, and runs once.
