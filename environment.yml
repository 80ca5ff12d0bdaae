# The tools and libraries that build Bitlathe on any Linux, without root. See docs/installation.md.
name: bitlathe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - cli11
  - cmake>=3.25
  - fmt=10  # Later releases move functions to other headers.
  - git
  - gmp
  - libgrpc
  - libhwy
  - libzip
  - llvmdev=22
  - ninja
  - nlohmann_json
  - numpy>=2.1,<3
  - onnx  # For onnx.proto.
  - pip
  - pkg-config
  - prometheus-cpp
  - python=3.12
  - spdlog
  - zlib
  - zstd
variables:
  CC: clang
  CXX: clang++
  # conda-forge's libraries are built by GCC, whose names for some templates Clang no longer uses by default.
  # Clang 22 refuses the compile-time checks of fmt 10.
  CXXFLAGS: -fclang-abi-compat=17 -DFMT_CONSTEVAL=
