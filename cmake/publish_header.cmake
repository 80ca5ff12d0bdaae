# Copies the header INPUT to OUTPUT, with its includes of other headers of ours changed to their public names.
file(READ ${INPUT} text)
string(REGEX REPLACE "#include \"(client|compiler|proto|runtime)/[a-z_/]*/([a-z_]+\\.h)\"" "#include \"bitlathe/\\2\""
       text "${text}")
file(WRITE ${OUTPUT} "${text}")
