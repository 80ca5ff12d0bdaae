# In pipeline order: each folder depends only on those above it.
add_subdirectory(base)
add_subdirectory(ir)
