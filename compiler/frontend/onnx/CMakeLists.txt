# Only onnx.proto is taken from libonnx-dev, so the programs need no ONNX library when they run.
file(GLOB conda_packages "$ENV{CONDA_PREFIX}/lib/python3*/site-packages")
find_path(ONNX_PROTO_DIR onnx.proto PATHS ${conda_packages} PATH_SUFFIXES onnx REQUIRED)
find_package(Protobuf REQUIRED)

# It asks for protobuf's lite runtime, which has no descriptors. They are needed to measure a model before parsing it.
file(READ ${ONNX_PROTO_DIR}/onnx.proto schema)
string(REPLACE "option optimize_for = LITE_RUNTIME;" "" schema "${schema}")
file(CONFIGURE OUTPUT onnx.proto CONTENT "${schema}" @ONLY)
add_custom_command(OUTPUT onnx.pb.cc onnx.pb.h
  COMMAND protobuf::protoc --cpp_out=. onnx.proto
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/onnx.proto)

add_library(bitlathe_onnx
  creation_operators.cc elementwise_operators.cc external_data.cc job_operators.cc messages.cc model.cc onnx_program.cc operator.cc
  reduction_operators.cc shape_operators.cc slice_operators.cc support.cc ${CMAKE_CURRENT_BINARY_DIR}/onnx.pb.cc)
target_include_directories(bitlathe_onnx SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bitlathe_onnx PUBLIC bitlathe_frontend PRIVATE bitlathe_messages absl::strings protobuf::libprotobuf)
target_compile_options(bitlathe_onnx PRIVATE -O1)
