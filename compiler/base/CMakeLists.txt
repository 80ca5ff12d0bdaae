add_library(bitlathe_base checkpoint.cc dtype.cc footprint.cc shape.cc status.cc tensor.cc)
target_link_libraries(bitlathe_base PUBLIC absl::inlined_vector absl::status absl::statusor fmt::fmt)

find_package(OpenSSL REQUIRED)
add_library(bitlathe_sha256 sha256.cc)
target_link_libraries(bitlathe_sha256 PRIVATE bitlathe_base OpenSSL::Crypto)

# Apart, so that the differential tests' driver can define a BufferPool of its own.
add_library(bitlathe_buffer_pool buffer_pool.cc)
target_link_libraries(bitlathe_buffer_pool PUBLIC bitlathe_base)
