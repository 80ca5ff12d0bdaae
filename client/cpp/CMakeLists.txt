add_library(bitlathe_expression call.cc expression.cc)
target_link_libraries(bitlathe_expression PUBLIC bitlathe_base bitlathe_messages)

add_library(bitlathe_client channel.cc client.cc marshal.cc request.cc residents.cc retry.cc shared_memory.cc stream.cc)
target_link_libraries(bitlathe_client
  PUBLIC bitlathe_expression bitlathe_ir bitlathe_protocol
  PRIVATE absl::hash bitlathe_buffer_pool bitlathe_wire)
