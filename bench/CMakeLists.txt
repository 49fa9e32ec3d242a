add_executable(hot_path hot_path.cc)
target_link_libraries(hot_path PRIVATE mtbench_catalog mtbench_engine benchmark::benchmark_main)

foreach(loop bare_loop bare_epoll bare_uring)
  add_executable(${loop} ${loop}.cc)
  target_link_libraries(${loop} PRIVATE connector)
endforeach()
target_link_libraries(bare_uring PRIVATE uring)
