# The package bitlathe_engine. It is left importable in the build folder's python/, and is the component
# `python` for the wheel.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

set(package ${PROJECT_BINARY_DIR}/python/bitlathe_engine)

add_library(bitlathe_extension MODULE
  native/arrays.cc native/embedded_engine.cc native/embedded_program.cc native/module.cc native/patience.cc
  native/python.cc)
target_compile_definitions(bitlathe_extension PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(bitlathe_extension PRIVATE bitlathe_engine_codec Python::Module Python::NumPy)
# It shares a process with other builds of LLVM, protobuf and Abseil, so it shows them nothing of its own.
target_link_options(bitlathe_extension PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(bitlathe_extension PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
link_llvm_statically(bitlathe_extension)

file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../bin ${package}/bin SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS src/bitlathe_engine/*.*)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_target(python_engine)
add_dependencies(python_engine bitlathe bitlathe-server bitlathe_extension)

if(SKBUILD)
  link_llvm_statically(bitlathe bitlathe-server)  # The shared library has every back end, and would not fit.
  install(TARGETS bitlathe_extension DESTINATION bitlathe_engine COMPONENT python)
  install(TARGETS bitlathe bitlathe-server DESTINATION bitlathe_engine/bin COMPONENT python)
endif()
