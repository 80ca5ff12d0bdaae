add_library(bitlathe_export
  c_names.cc coverage.cc export.cc function_builder.cc header.cc launch_emitter.cc library.cc open_graph.cc
  open_plan.cc polynomial.cc repetition.cc signature.cc top_k_emitter.cc variant.cc)
target_link_libraries(bitlathe_export
  PUBLIC bitlathe_codegen bitlathe_frontend
  PRIVATE bitlathe_analysis bitlathe_llvm bitlathe_pipeline absl::strings ${CMAKE_DL_LIBS})

# It runs once for each export, so a shorter build is worth more than its speed.
target_compile_options(bitlathe_export PRIVATE -O1)
