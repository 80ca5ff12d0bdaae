# Writes OUTPUT, with the name and the text of each of SOURCES as C++ strings.
file(WRITE ${OUTPUT} "")
foreach(source IN LISTS SOURCES)
  cmake_path(GET source FILENAME name)
  file(READ ${source} text)
  file(APPEND ${OUTPUT} "BITLATHE_PRELUDE_FILE(\"${name}\", R\"prelude(${text})prelude\")\n")
endforeach()
