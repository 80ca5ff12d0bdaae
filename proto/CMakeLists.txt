find_package(Protobuf REQUIRED)

# The messages alone, so that the front end can read a Graph without linking gRPC.
add_library(bitlathe_messages convert.cc parsed_size.cc bitlathe/v1/graph.proto bitlathe/v1/tensor.proto)
target_link_libraries(bitlathe_messages PUBLIC bitlathe_base protobuf::libprotobuf)
target_include_directories(bitlathe_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
protobuf_generate(TARGET bitlathe_messages IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})

add_library(bitlathe_protocol bitlathe/v1/engine.proto bitlathe/v1/service.proto)
target_link_libraries(bitlathe_protocol PUBLIC bitlathe_messages)
protobuf_generate(TARGET bitlathe_protocol IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})

# For the programs that hold an Engine and speak the protocol. The engine itself knows nothing of it.
add_library(bitlathe_engine_codec engine_codec.cc)
target_link_libraries(bitlathe_engine_codec PUBLIC bitlathe_engine bitlathe_protocol PRIVATE bitlathe_onnx bitlathe_sha256)

add_library(bitlathe_inference_protocol inference/model_config.proto inference/service.proto)
target_link_libraries(bitlathe_inference_protocol PUBLIC bitlathe_messages)
protobuf_generate(TARGET bitlathe_inference_protocol IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(wire)
