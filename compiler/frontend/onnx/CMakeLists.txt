# Only onnx.proto is taken from libonnx-dev, so the programs need no ONNX library when they run.
find_path(ONNX_PROTO_DIR onnx.proto PATH_SUFFIXES onnx REQUIRED)
find_package(Protobuf REQUIRED)
add_custom_command(OUTPUT onnx.pb.cc onnx.pb.h
  COMMAND protobuf::protoc --cpp_out=. -I ${ONNX_PROTO_DIR} onnx.proto
  DEPENDS ${ONNX_PROTO_DIR}/onnx.proto)

add_library(bitlathe_onnx
  creation_operators.cc elementwise_operators.cc messages.cc model.cc onnx_program.cc operator.cc
  reduction_operators.cc shape_operators.cc slice_operators.cc support.cc ${CMAKE_CURRENT_BINARY_DIR}/onnx.pb.cc)
target_include_directories(bitlathe_onnx SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bitlathe_onnx PUBLIC bitlathe_frontend PRIVATE absl::strings protobuf::libprotobuf)
target_compile_options(bitlathe_onnx PRIVATE -O1)
