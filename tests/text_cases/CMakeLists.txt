add_library(bitlathe_text_cases text_cases.cc)
target_compile_options(bitlathe_text_cases PRIVATE -O0)
target_link_libraries(bitlathe_text_cases PUBLIC bitlathe_frontend GTest::gtest)
