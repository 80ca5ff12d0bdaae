# This folder also builds alone, against an installed Bitlathe.
cmake_minimum_required(VERSION 3.25)
project(decode_raw10 LANGUAGES C CXX)

if(NOT TARGET bitlathe::client)
  find_package(bitlathe 0.1 REQUIRED)
endif()

add_executable(decode_raw10 decode_raw10.cc)
target_link_libraries(decode_raw10 PRIVATE bitlathe::client)
set_target_properties(decode_raw10 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
