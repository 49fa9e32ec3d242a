cmake_minimum_required(VERSION 3.22)
project(mtbench VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Benchmark for MySQL and MariaDB servers with very many tables")

option(MTBENCH_TESTS "Build the tests and the micro-benchmarks" OFF)
option(MTBENCH_MPI "Use MPI, if it is installed, to send load from many machines" ON)
option(MTBENCH_WERROR "Treat warnings as errors" OFF)
set(MTBENCH_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON) # No part waits for another to be compiled.
# One unit for each folder builds three times as fast. Turn it off to rebuild single files.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Designated initialisers leave out the fields that keep their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers
  $<$<BOOL:${MTBENCH_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It suspects any function that takes a temporary and returns a reference.
  add_compile_options(-Wno-dangling-reference)
endif()
if(MTBENCH_SANITIZE)
  add_compile_options(-fsanitize=${MTBENCH_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
    -fno-sanitize=null,alignment,vptr) # These would check every access to a member.
  add_link_options(-fsanitize=${MTBENCH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(benchmark 1.6 REQUIRED)
set(Boost_USE_STATIC_LIBS ON) # Its shared libraries change their names with every release.
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(IORING_SETUP_DEFER_TASKRUN liburing.h MTBENCH_HAS_URING) # From its 2.3.
if(MTBENCH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON) # Only its C interface is used.
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()
include(cmake/Connector.cmake)
include(GNUInstallDirs)

# A library for each folder of src/, with the parts that it may use besides those that they use.
# tools/check_includes.py holds every file to this list.
function(add_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  add_library(mtbench_${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND mtbench_)
  target_link_libraries(mtbench_${name} PUBLIC ${ARGN})
endfunction()

add_part(base)
add_part(stats base)
add_part(sql base)
add_part(results stats)
add_part(flags base)
add_part(ranks base)
add_part(log sql)
add_part(db sql)
add_part(engine stats)
add_part(server db)
add_part(tenant db)
add_part(catalog tenant log)
add_part(capture tenant log server)
add_part(observe server results)
add_part(trial engine observe catalog ranks)
add_part(steps trial)
add_part(experiment steps)
add_part(modes experiment flags)
add_part(report results)
add_part(cli modes report capture)

# These do no work in a timed loop, and their code is much of the client's resident memory.
foreach(part results flags ranks observe experiment modes report cli)
  target_compile_options(mtbench_${part} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

target_include_directories(mtbench_base PUBLIC include src)
target_link_libraries(mtbench_base PUBLIC
  Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_link_libraries(mtbench_base PRIVATE z zstd) # By name, since a connector may bring its own.
target_compile_definitions(mtbench_base PRIVATE ZLIB_CONST)
target_include_directories(mtbench_base SYSTEM PUBLIC ${UTFCPP_INCLUDE_DIR})
target_link_libraries(mtbench_db PRIVATE connector ${CMAKE_DL_LIBS})
target_link_libraries(mtbench_engine PUBLIC Boost::context)
if(MTBENCH_HAS_URING)
  target_compile_definitions(mtbench_engine PRIVATE MTBENCH_HAS_URING)
  target_link_libraries(mtbench_engine PRIVATE uring)
endif()
target_link_libraries(mtbench_ranks PRIVATE hogweed nettle)
if(MTBENCH_MPI AND MPI_CXX_FOUND)
  target_compile_definitions(mtbench_ranks PRIVATE MTBENCH_HAS_MPI)
  target_link_libraries(mtbench_ranks PRIVATE MPI::MPI_CXX)
endif()
target_link_libraries(mtbench_server PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(mtbench_capture PUBLIC nettle) # A connector may bring its own OpenSSL.
target_link_libraries(mtbench_report PRIVATE benchmark::benchmark)
target_link_libraries(mtbench_cli PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
foreach(part ranks cli)
  target_compile_definitions(mtbench_${part} PRIVATE MTBENCH_VERSION="${PROJECT_VERSION}")
endforeach()
target_compile_definitions(mtbench_base PRIVATE MTBENCH_SOURCE="${PROJECT_SOURCE_DIR}")

add_executable(mtbench src/main.cc)
target_link_libraries(mtbench PRIVATE mtbench_cli)

include(cmake/Install.cmake)

if(MTBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
