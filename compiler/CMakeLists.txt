# In pipeline order: each folder depends only on those above it.
add_subdirectory(base)
add_subdirectory(ir)
add_subdirectory(analysis)
add_subdirectory(eval)
add_subdirectory(simplify)
add_subdirectory(frontend)
