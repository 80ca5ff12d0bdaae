find_package(CLI11 REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

# The standard health and reflection services' messages, under the file names that reflection must give them.
add_library(bitlathe_grpc_messages)
foreach(name grpc/health/v1/health grpc/reflection/v1/reflection grpc/reflection/v1alpha/reflection)
  cmake_path(GET name FILENAME service)
  cmake_path(GET name PARENT_PATH folder)
  string(REPLACE / . package ${folder})
  set(source ${PROJECT_SOURCE_DIR}/proto/standard/${service}.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} schema)
  string(REGEX REPLACE "\npackage [a-z0-9.]+" "\npackage ${package}" schema "${schema}")
  file(CONFIGURE OUTPUT ${name}.proto CONTENT "${schema}" @ONLY)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${copy}.pb.cc ${copy}.pb.h
    COMMAND protobuf::protoc --cpp_out . ${name}.proto
    DEPENDS ${copy}.proto)
  target_sources(bitlathe_grpc_messages PRIVATE ${copy}.pb.cc)
endforeach()
target_link_libraries(bitlathe_grpc_messages PUBLIC protobuf::libprotobuf)
target_include_directories(bitlathe_grpc_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(admission)

add_library(bitlathe_server server.cc
  access/access.cc access/file_follower.cc access/tls_credentials.cc
  handlers/binding.cc handlers/execution.cc handlers/resident_calls.cc handlers/resources.cc
  monitoring/call_record.cc monitoring/library_logs.cc monitoring/logging.cc monitoring/metrics.cc
  monitoring/metrics_endpoint.cc monitoring/process_usage.cc
  rpc/caller_name.cc rpc/grpc_service.cc rpc/health.cc rpc/inflate.cc rpc/listen_address.cc rpc/reflection.cc
  rpc/service.cc
  storage/contents_lock.cc storage/region_listener.cc storage/region_table.cc storage/resident_store.cc)
target_compile_definitions(bitlathe_server PUBLIC BITLATHE_VERSION="${PROJECT_VERSION}")
target_link_libraries(bitlathe_server
  PUBLIC bitlathe_admission bitlathe_wire absl::synchronization spdlog::spdlog
  PRIVATE bitlathe_grpc_messages bitlathe_inference_protocol absl::time
    nlohmann_json::nlohmann_json OpenSSL::Crypto prometheus-cpp::pull ZLIB::ZLIB)
# conda-forge's prometheus-cpp has CivetWeb inside it, and shows only the header and the C++ classes.
find_package(civetweb QUIET)
if(civetweb_FOUND)
  target_link_libraries(bitlathe_server PRIVATE civetweb::civetweb-cpp civetweb::civetweb)
else()
  set_source_files_properties(monitoring/metrics_endpoint.cc PROPERTIES COMPILE_DEFINITIONS BITLATHE_CIVETWEB_IS_HIDDEN)
endif()
if(gRPC_VERSION VERSION_LESS 1.65)
  set_source_files_properties(monitoring/library_logs.cc PROPERTIES COMPILE_DEFINITIONS BITLATHE_HAS_GPR_LOG)
endif()
if(TARGET absl::log_sink_registry)
  set_property(SOURCE monitoring/library_logs.cc APPEND PROPERTY COMPILE_DEFINITIONS BITLATHE_HAS_ABSL_LOG)
  target_link_libraries(bitlathe_server PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry)
endif()
add_subdirectory(inference)

add_executable(bitlathe-server config/flags.cc config/limit_flags.cc main.cc)
target_link_libraries(bitlathe-server PRIVATE bitlathe_server bitlathe_worker CLI11::CLI11)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(config/flags.cc config/limit_flags.cc PROPERTIES COMPILE_OPTIONS -O1)
