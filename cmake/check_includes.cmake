# Fails if one of SOURCES has an include that starts with the pattern FORBIDDEN, and otherwise touches STAMP.
foreach(source IN LISTS SOURCES)
  file(STRINGS ${source} found REGEX "^#include [\"<]${FORBIDDEN}")
  if(found)
    message(FATAL_ERROR "${source} reaches into a layer above its own: ${found}")
  endif()
endforeach()
file(TOUCH ${STAMP})
