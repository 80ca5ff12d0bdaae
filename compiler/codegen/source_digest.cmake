# Writes OUTPUT, a header with a digest of SOURCES. The disk cache keys on it, so that a changed code
# generator never meets the objects of an older one.
set(digests "")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#pragma once\nnamespace bitlathe {\ninline constexpr const char* kSourceDigest = \"${digest}\";\n}\n")
