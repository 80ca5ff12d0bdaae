add_library(bitlathe_analysis elementwise_facts.cc layouts.cc needed_regions.cc region.cc reshape_groups.cc value_facts.cc)
target_link_libraries(bitlathe_analysis PUBLIC bitlathe_ir)
