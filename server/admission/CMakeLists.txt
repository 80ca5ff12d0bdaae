add_library(bitlathe_admission admission.cc admitted_engine.cc call_table.cc caller_shares.cc gate.cc quota.cc)
target_link_libraries(bitlathe_admission PUBLIC bitlathe_engine_codec absl::flat_hash_map)
