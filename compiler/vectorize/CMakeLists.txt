add_library(bitlathe_vectorize addends.cc block.cc bundler.cc bundler_loads.cc bundler_rows.cc byte_sources.cc cost.cc lane_sums.cc scalar_body.cc shuffle_load.cc
                               shuffle_networks.cc vector_builder.cc vectorize.cc)
target_link_libraries(bitlathe_vectorize PUBLIC bitlathe_analysis bitlathe_lower)
