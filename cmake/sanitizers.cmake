# -DBITLATHE_SANITIZE=address builds everything with ASan and UBSan, and adds the fuzzers in tests/fuzz.
# -DBITLATHE_SANITIZE=thread builds with TSan. Both need Clang. See docs/testing.md.
set(BITLATHE_SANITIZE "" CACHE STRING "Sanitizers to build with: address (with undefined behaviour) or thread")
if(NOT BITLATHE_SANITIZE)
  return()
elseif(BITLATHE_SANITIZE STREQUAL "address")
  set(sanitizer_options -fsanitize=address,undefined -fno-sanitize-recover=all -O1)
elseif(BITLATHE_SANITIZE STREQUAL "thread")
  set(sanitizer_options -fsanitize=thread -O0)  # It runs few tests, so the build is most of its time.
else()
  message(FATAL_ERROR "BITLATHE_SANITIZE is '${BITLATHE_SANITIZE}', but must be address or thread")
endif()

add_compile_options(${sanitizer_options} -gline-tables-only -fno-omit-frame-pointer)
add_link_options(${sanitizer_options})

# ASan misses an index that is past a vector's size but within its capacity.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# The installed gRPC has no sanitizer, and its headers would give its mutexes another layout under one.
add_compile_definitions(GRPC_ASAN_SUPPRESSED GRPC_TSAN_SUPPRESSED)

function(bitlathe_sanitize_targets)
  # This check reads a tag in front of each function that is called by pointer. Compiled kernels have none, and the
  # bytes in front of one may be unmapped.
  target_compile_options(bitlathe_native PRIVATE -fno-sanitize=function)

  # libFuzzer steers by these libraries. The interpreter is left out, because its loops would only be slowed.
  foreach(library analysis frontend ir lower onnx simplify)
    target_compile_options(bitlathe_${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endfunction()

if(BITLATHE_SANITIZE STREQUAL "address")
  cmake_language(DEFER CALL bitlathe_sanitize_targets)
endif()
