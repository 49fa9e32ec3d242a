add_executable(hot_path hot_path.cc)
target_link_libraries(hot_path PRIVATE mtbench_catalog mtbench_engine benchmark::benchmark_main)

add_executable(bare_loop bare_loop.cc)
target_link_libraries(bare_loop PRIVATE connector)
