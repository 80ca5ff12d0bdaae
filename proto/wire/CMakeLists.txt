find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

# How the server and the C++ client put the protocol on the wire.
add_library(bitlathe_wire credentials.cc bytes.cc grpc_types.cc mapping.cc messages.cc parcel.cc schema.cc unix_socket.cc utf8.cc)
target_link_libraries(bitlathe_wire PUBLIC bitlathe_protocol absl::strings absl::synchronization gRPC::grpc++
  PRIVATE OpenSSL::SSL)
