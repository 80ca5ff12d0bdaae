cmake_minimum_required(VERSION 3.25)
project(bitlathe VERSION 0.1.0 LANGUAGES C CXX)

option(BITLATHE_TESTS "Build the tests" ON)

# The Python that scripts/setup makes has NumPy's headers. It has no sanitizer, so it could load no module with one.
set(has_python OFF)
if(EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python AND NOT BITLATHE_SANITIZE)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH "The Python to build the extension with")
  set(has_python ON)
endif()
option(BITLATHE_PYTHON "Build the Python extension" ${has_python})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The interpreter must round after each float operation, as compiled kernels do.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
include(cmake/sanitizers.cmake)

# A conda environment's compiler must have that environment's libraries, even where the system has them too.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
if(compiler_folder STREQUAL "$ENV{CONDA_PREFIX}/bin")
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
endif()

# Only its own package describes a current protobuf. Debian 12's has none, and takes CMake's module.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

# These three are also linked into the Python extension.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_subdirectory(proto)
add_subdirectory(compiler)
add_subdirectory(runtime)
unset(CMAKE_POSITION_INDEPENDENT_CODE)
add_subdirectory(server)
add_subdirectory(client)

include(cmake/layers.cmake)
include(cmake/client_library.cmake)
include(cmake/install.cmake)
include(cmake/debian_packages.cmake)
add_subdirectory(examples/cpp)

if(BITLATHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
