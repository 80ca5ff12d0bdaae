add_library(bitlathe_lower affine.cc align_siblings.cc arrange_loops.cc domain.cc early_exit.cc element_reader.cc
                           expr_pool.cc extract_kernel.cc feed_top_k.cc index_periods.cc join_bits.cc kernel.cc lower.cc
                           materialize.cc merge_siblings.cc nest.cc partition.cc plan.cc print_plan.cc share_kernels.cc
                           storage.cc streaming.cc)
target_link_libraries(bitlathe_lower PUBLIC bitlathe_eval bitlathe_ir PRIVATE bitlathe_analysis bitlathe_sha256
                                                                              absl::flat_hash_set)
