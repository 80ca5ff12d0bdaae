add_library(bitlathe_eval array_ops.cc cost.cc evaluate.cc histogram.cc interpreter.cc positions.cc routines.cc scatter.cc
                          strided.cc top_k.cc top_k_of_strips.cc)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy-contrib)
target_link_libraries(bitlathe_eval PUBLIC bitlathe_ir PRIVATE bitlathe_analysis PkgConfig::highway)
# Hundreds of small loops: unrolling them costs build time and gains little.
set_source_files_properties(evaluate.cc PROPERTIES COMPILE_OPTIONS "-fno-unroll-loops;-fno-math-errno")
