# LLVM's package accepts no range of versions. To choose one, set LLVM_DIR.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-22 /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Bitlathe needs LLVM 19 or later, but ${LLVM_DIR} is ${LLVM_PACKAGE_VERSION}: set LLVM_DIR")
endif()
add_library(bitlathe_llvm INTERFACE)
target_include_directories(bitlathe_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
llvm_map_components_to_libnames(llvm_archives AArch64 X86 OrcJIT)
target_link_libraries(bitlathe_llvm INTERFACE "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_LLVM>>,${llvm_archives},LLVM>")

# For what must carry its own LLVM: it takes only the parts that it uses.
function(link_llvm_statically)
  set_property(TARGET ${ARGN} PROPERTY STATIC_LLVM ON)
  set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS LINKER:--as-needed,--gc-sections)
endfunction()

# A cached kernel is good only for the code that made it. Whole folders are named, so that no file is forgotten.
file(GLOB generator_sources CONFIGURE_DEPENDS * ../analysis/* ../base/* ../eval/* ../ir/* ../lower/* ../vectorize/*)
add_custom_command(
  OUTPUT source_digest.h
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${generator_sources}" -DOUTPUT=source_digest.h -P
          ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake
  DEPENDS ${generator_sources} source_digest.cmake
  VERBATIM)

add_library(bitlathe_codegen byte_intrinsics.cc code_generator.cc host.cc kernel_emitter.cc op_emitter.cc
                             op_emitter_casts.cc target.cc ${CMAKE_CURRENT_BINARY_DIR}/source_digest.h)
target_link_libraries(bitlathe_codegen PUBLIC bitlathe_vectorize PRIVATE bitlathe_llvm)
