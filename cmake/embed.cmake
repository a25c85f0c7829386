# Writes OUTPUT, a C file that defines weir_traffic_files (src/cli/examples.h) from FILES.
set(arrays "")
set(rows "")
set(number 0)
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND arrays "static const unsigned char file_${number}[] = {${bytes}0};\n")
  string(APPEND rows "{\"${name}\", file_${number}},")
  math(EXPR number "${number} + 1")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"cli/examples.h\"\n${arrays}const weir_example_file weir_traffic_files[] = {${rows}{0}};\n")
