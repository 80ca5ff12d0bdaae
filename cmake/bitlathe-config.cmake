# find_package(bitlathe) gives the target bitlathe::client.
include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(fmt)
find_dependency(gRPC)  # It finds the protobuf that it was built with.
find_dependency(OpenSSL)

include(${CMAKE_CURRENT_LIST_DIR}/bitlathe-targets.cmake)
