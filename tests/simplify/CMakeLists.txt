find_library(Z3_LIBRARY z3 REQUIRED)
bitlathe_add_tests(bitlathe_simplify bitlathe_analysis bitlathe_frontend bitlathe_random_graphs bitlathe_text_cases
                   ${Z3_LIBRARY})
target_compile_definitions(simplify_test PRIVATE CASES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/cases")
