# Dependencies point one way. Configuring fails if a library links what lies above it, and building fails if a
# source includes it.

# Fails if `target`, or any of our libraries below it, links something that matches `forbidden`.
function(forbid_links target forbidden)
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending library)
    get_target_property(dependencies ${library} LINK_LIBRARIES)
    foreach(dependency IN LISTS dependencies)
      if(dependency MATCHES "${forbidden}")
        message(FATAL_ERROR "${target} must not depend on ${dependency}, but ${library} links it")
      elseif(dependency MATCHES "^bitlathe_" AND NOT dependency IN_LIST seen)
        list(APPEND seen ${dependency})
        list(APPEND pending ${dependency})
      endif()
    endforeach()
  endwhile()
endfunction()

# Before `target` is built, fails if a source under `folder` has an include that starts with `forbidden`.
function(forbid_includes target folder forbidden)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*.h)
  string(MAKE_C_IDENTIFIER includes_of_${folder} check)
  add_custom_command(OUTPUT ${check}.stamp
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DFORBIDDEN=(${forbidden})" -DSTAMP=${check}.stamp
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake
    DEPENDS ${sources}
    VERBATIM)
  add_custom_target(${check} DEPENDS ${check}.stamp)
  add_dependencies(${target} ${check})
endfunction()

set(runtime "bitlathe_(engine|native|threads|worker)")
set(service "gRPC::|bitlathe_(admission|client|protocol|server|wire)")
foreach(library codegen export onnx pipeline)
  forbid_links(bitlathe_${library} "${runtime}|${service}")
endforeach()
forbid_links(bitlathe_engine "${service}")
forbid_links(bitlathe_client "${runtime}|bitlathe_(admission|llvm|server)")
forbid_links(bitlathe_server "bitlathe_client")

forbid_includes(bitlathe_pipeline compiler "runtime/|server/|client/|grpc|proto/wire/|proto/engine_codec")
forbid_includes(bitlathe_engine runtime "server/|client/|grpc|proto/|bitlathe/v1/|google/")
forbid_includes(bitlathe_client client/cpp "runtime/|server/|proto/engine_codec")
forbid_includes(bitlathe_server server "client/")
