add_library(bitlathe_base dtype.cc shape.cc status.cc tensor.cc)
target_link_libraries(bitlathe_base PUBLIC absl::inlined_vector absl::status absl::statusor fmt::fmt)
