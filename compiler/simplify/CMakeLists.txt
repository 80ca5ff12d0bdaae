add_library(bitlathe_simplify
  canonical_order.cc concat_rules.cc folding_rules.cc join_pieces.cc lookup_rules.cc move_slices_up.cc
  narrowing.cc needed_checks.cc rewriter.cc scalar_rules.cc simplify.cc strided.cc update_rules.cc view_parts.cc
  view_rules.cc
  rules/arithmetic.cc rules/bitwise.cc rules/casts.cc rules/comparisons.cc rules/rule.cc rules/shifts.cc
  rules/term.cc)
target_link_libraries(bitlathe_simplify PUBLIC bitlathe_ir PRIVATE bitlathe_analysis bitlathe_eval absl::flat_hash_set)
