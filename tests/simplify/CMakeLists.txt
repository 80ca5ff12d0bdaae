find_library(Z3_LIBRARY z3 REQUIRED)
bitlathe_add_tests(bitlathe_simplify bitlathe_analysis bitlathe_random_graphs ${Z3_LIBRARY})
