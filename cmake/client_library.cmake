# bitlathe::client, the C++ client as users get it: one archive, and headers named <bitlathe/NAME.h>.
# How the source tree divides it into libraries and folders is thus no part of the interface.

set(public_headers
  client/cpp/call.h client/cpp/library.h
  client/cpp/client.h client/cpp/expression.h client/cpp/options.h client/cpp/request.h
  compiler/base/dtype.h compiler/base/shape.h
  compiler/base/status.h compiler/base/tensor.h compiler/ir/view.h proto/wire/process_tuning.h)

find_package(gRPC CONFIG REQUIRED)  # bitlathe-config.cmake must find all that the archive links.
find_package(OpenSSL REQUIRED)

add_library(bitlathe_client_archive STATIC)
add_library(bitlathe::client ALIAS bitlathe_client_archive)
set_target_properties(bitlathe_client_archive PROPERTIES
  EXPORT_NAME client OUTPUT_NAME bitlathe-client LINKER_LANGUAGE CXX)
target_compile_features(bitlathe_client_archive PUBLIC cxx_std_20)
target_include_directories(bitlathe_client_archive INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_include_directories(bitlathe_client_archive SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/proto>)

# Takes in the objects of `library` and of all our libraries below it, and links what they link.
function(absorb_into_client library)
  target_sources(bitlathe_client_archive PRIVATE $<TARGET_OBJECTS:${library}>)
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  foreach(dependency IN LISTS dependencies)
    if(dependency MATCHES "^bitlathe_")
      absorb_into_client(${dependency})
    else()
      target_link_libraries(bitlathe_client_archive PUBLIC ${dependency})
    endif()
  endforeach()
endfunction()
absorb_into_client(bitlathe_client)

foreach(header IN LISTS public_headers)
  cmake_path(GET header FILENAME name)
  set(published ${PROJECT_BINARY_DIR}/include/bitlathe/${name})
  add_custom_command(OUTPUT ${published}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/${header} -DOUTPUT=${published}
            -P ${CMAKE_CURRENT_LIST_DIR}/publish_header.cmake
    DEPENDS ${header} ${CMAKE_CURRENT_LIST_DIR}/publish_header.cmake
    VERBATIM)
  target_sources(bitlathe_client_archive PRIVATE ${published})
endforeach()
