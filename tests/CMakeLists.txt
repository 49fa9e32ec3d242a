find_package(GTest REQUIRED)

# Apart from the rest, so that the build under ThreadSanitizer needs only the engine.
set(engine_sources unit/chooser_test.cc unit/engine_test.cc unit/histogram_test.cc)
add_executable(engine_tests ${engine_sources})
target_link_libraries(engine_tests PRIVATE mtbench_engine GTest::gtest_main)

file(GLOB unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*.cc)
list(REMOVE_ITEM unit_sources ${engine_sources})
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE mtbench_cli z zstd GTest::gtest_main)
target_compile_options(unit_tests PRIVATE -O0)  # Optimising them takes longer than they run.

# This starts sandboxes, and replaces operator new.
add_executable(sandbox_tests allocation_test.cc)
target_link_libraries(sandbox_tests PRIVATE mtbench_cli GTest::gtest_main)

foreach(test engine_tests unit_tests sandbox_tests)
  add_test(NAME ${test} COMMAND ${test} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Programs and libraries that the tests of the real binary use.
add_executable(print_options print_options.cc)
target_link_libraries(print_options PRIVATE mtbench_cli)
foreach(library slow_syncs slow_replies)
  add_library(${library} MODULE ${library}.cc)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(print_options slow_syncs slow_replies
  PROPERTIES UNITY_BUILD OFF)

# tests/tools/ compiles this itself, in several ways; the target lets clang-tidy see it.
add_executable(planted EXCLUDE_FROM_ALL tools/planted.cc)
set_target_properties(planted PROPERTIES UNITY_BUILD OFF)
