add_library(bitlathe_ir graph.cc graphviz.cc node.cc op.cc printer.cc view.cc)
target_link_libraries(bitlathe_ir PUBLIC bitlathe_base absl::flat_hash_map absl::hash PRIVATE absl::strings)
