bitlathe_add_tests(bitlathe_eval bitlathe_expression bitlathe_frontend)
target_compile_definitions(frontend_test PRIVATE BITLATHE_DOCS="${PROJECT_SOURCE_DIR}/docs")
