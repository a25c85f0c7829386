cmake_minimum_required(VERSION 3.20)
project(weir VERSION 0.1.0 LANGUAGES C)

option(WEIR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEIR_SANITIZE_THREADS "Build with ThreadSanitizer instead" OFF)
option(WEIR_FUZZ "Build only the fuzzers; they need Clang and WEIR_SANITIZE" OFF)
option(WEIR_TESTS "Build the unit tests, and treat warnings as errors" OFF)
set(WEIR_PROFILE "" CACHE STRING "With GCC: `generate` a profile of runs, or `use` that one")

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# There is no NDEBUG build: an assertion that fails must stop the broker before it logs anything.
add_compile_definitions(_GNU_SOURCE WEIR_VERSION="${PROJECT_VERSION}")
add_compile_options(-g -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -fstack-protector-strong)
if(WEIR_TESTS)
  add_compile_options(-Werror)
endif()
if(WEIR_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_link_options("$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>") # Starts sooner.
  add_compile_definitions(WEIR_SANITIZE)
elseif(WEIR_SANITIZE_THREADS)
  add_compile_options(-O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  add_compile_options(-O3 -D_FORTIFY_SOURCE=2 -fno-plt)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Else each large struct is cleared or copied by `rep`, which is slow to start.
    add_compile_options(-mmemset-strategy=libcall:-1:noalign -mmemcpy-strategy=libcall:-1:noalign)
  endif()
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

if(WEIR_PROFILE STREQUAL generate)
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
elseif(WEIR_PROFILE STREQUAL use)
  # What never ran is compiled as usual. Threads leave the counts slightly at odds.
  add_compile_options(-fprofile-use -fprofile-partial-training -fprofile-correction -Wno-missing-profile)
endif()

if(WEIR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  expat>=2.4 geos>=3.11 gnutls libcurl>=7.85 libevent_core libmicrohttpd libmosquitto>=2.0
  libpcre2-8 libxxhash rdkafka>=2.0 yaml-0.1 zlib)

file(GLOB core_sources CONFIGURE_DEPENDS src/*/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM core_sources ${cli_sources})

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} api/*.yaml
  console/*.html console/*.css console/*.js console/*.svg)
foreach(demo IN ITEMS traffic warehouse coldchain rfid)
  file(GLOB files LIST_DIRECTORIES false RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS examples/${demo}/*)
  list(APPEND embedded ${files})
endforeach()
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded_files.c -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
    -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded_paths} cmake/embed.cmake VERBATIM)

add_library(weir_core STATIC ${core_sources} embedded_files.c)
target_include_directories(weir_core PUBLIC src)
target_link_libraries(weir_core PUBLIC PkgConfig::LIBRARIES Threads::Threads m)

list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(weir_cli STATIC ${cli_sources})
target_link_libraries(weir_cli PUBLIC weir_core)

if(WEIR_TESTS OR WEIR_FUZZ)
  pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
endif()

if(WEIR_FUZZ)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
  foreach(source IN LISTS fuzz_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE weir_cli PkgConfig::CMOCKA -fsanitize=fuzzer)
  endforeach()
  return()
endif()

add_executable(weir src/cli/main.c)
target_link_libraries(weir PRIVATE weir_cli)
if(WEIR_SANITIZE_THREADS)
  target_sources(weir PRIVATE tests/threads/c11_threads.c)
  target_link_options(weir PRIVATE -rdynamic)
endif()

if(WEIR_TESTS)
  enable_testing()
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/test_*.c)
  foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE weir_core PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  target_link_options(test_simulation PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=_Exit)
  set_tests_properties(test_simulation PROPERTIES COST 100) # The longest goes first.
endif()
