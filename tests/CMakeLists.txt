find_package(GTest REQUIRED)

# Apart from the rest, so that the build under ThreadSanitizer needs only the engine.
add_executable(engine_tests unit/chooser_test.cc unit/engine_test.cc unit/histogram_test.cc)
target_link_libraries(engine_tests PRIVATE mtbench_engine GTest::gtest_main)

add_executable(unit_tests unit/cache_test.cc unit/catalog_test.cc unit/cpu_meter_test.cc
  unit/db_test.cc unit/ddl_reader_test.cc unit/fuzz_test.cc unit/units_test.cc)
target_link_libraries(unit_tests PRIVATE mtbench_cli GTest::gtest_main)

# It replaces operator new, and starts a sandbox.
add_executable(allocation_test allocation_test.cc)
target_link_libraries(allocation_test PRIVATE mtbench_run GTest::gtest_main)

foreach(test engine_tests unit_tests allocation_test)
  add_test(NAME ${test} COMMAND ${test})
endforeach()

# Programs and libraries that the tests of the real binary use.
add_executable(print_options print_options.cc)
target_link_libraries(print_options PRIVATE mtbench_cli)
add_library(slow_syncs MODULE slow_syncs.cc)
target_link_libraries(slow_syncs PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(allocation_test print_options slow_syncs PROPERTIES UNITY_BUILD OFF)

# tests/tools/ compiles this itself, in several ways; the target lets clang-tidy see it.
add_executable(planted EXCLUDE_FROM_ALL tools/planted.cc)
set_target_properties(planted PROPERTIES UNITY_BUILD OFF)
