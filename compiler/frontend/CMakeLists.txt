find_library(GMP_LIBRARY gmp REQUIRED)

add_library(bitlathe_frontend
  message/call_reader.cc message/graph_program.cc message/node_reader.cc
  numpy/array.cc numpy/bits.cc numpy/builder.cc numpy/coerce.cc numpy/context.cc numpy/creation.cc
  numpy/elementwise.cc numpy/float_sum.cc numpy/intrinsics.cc numpy/join.cc numpy/library.cc numpy/look_up.cc numpy/power.cc
  numpy/reduction.cc numpy/rules.cc numpy/shape.cc numpy/slice.cc numpy/slice_rules.cc numpy/subscript.cc
  numpy/compound.cc numpy/compound_type.cc numpy/data_sizes.cc numpy/memory_order.cc numpy/pairwise_sum.cc numpy/stride_tricks.cc numpy/ufuncs.cc numpy/value.cc
  number_log.cc numpy/number_watch.cc
  prelude/prelude.cc program.cc
  text/builtins.cc text/evaluator.cc text/expression_parser.cc text/lexer.cc text/literals.cc text/members.cc
  text/identity.cc text/numbers.cc text/operators.cc text/parser.cc text/source.cc text/text_program.cc)
target_link_libraries(bitlathe_frontend PUBLIC bitlathe_ir PRIVATE bitlathe_analysis bitlathe_eval bitlathe_messages absl::strings ${GMP_LIBRARY})

# The prelude's text is part of the program.
file(GLOB prelude_files CONFIGURE_DEPENDS prelude/*.py)
add_custom_command(
  OUTPUT prelude_files.inc
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${prelude_files}" -DOUTPUT=prelude_files.inc -P
          ${CMAKE_CURRENT_SOURCE_DIR}/prelude/embed.cmake
  DEPENDS ${prelude_files} prelude/embed.cmake
  VERBATIM)
target_sources(bitlathe_frontend PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.inc)

# The front end does little work for each node, so a shorter build is worth more than its speed.
target_compile_options(bitlathe_frontend PRIVATE -O1)

add_subdirectory(onnx)
