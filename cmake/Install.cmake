# What `cmake --install` and the .deb deliver.

install(TARGETS mtbench)
set_target_properties(mtbench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The tools find their Python package beside themselves, so bin/ gets links to them.
set(tools_folder lib/mtbench/tools)
install(DIRECTORY tools/mtbench_tools DESTINATION ${tools_folder} PATTERN __pycache__ EXCLUDE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool compare contention fetch-mysql flamegraph report syncs)
  install(PROGRAMS tools/${tool} DESTINATION ${tools_folder})
  file(CREATE_LINK ../${tools_folder}/${tool} ${PROJECT_BINARY_DIR}/links/mtbench-${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/mtbench-${tool} DESTINATION bin)
endforeach()

install(DIRECTORY bench/experiments bench/tenants DESTINATION ${CMAKE_INSTALL_DATADIR}/mtbench)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
add_custom_command(TARGET mtbench POST_BUILD COMMAND mtbench --print man > mtbench.1)
install(FILES ${PROJECT_BINARY_DIR}/mtbench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/mtbench.bash RENAME mtbench
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The mtbench maintainers")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeatmydata1, python3-jinja2, python3-matplotlib (>= 3.6), python3-scipy")
# A server is only suggested: installing one could displace the user's own.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mariadb-server-core, mariadb-client, mydumper, bpftrace, linux-perf, libdevel-nytprof-perl")
include(CPack)
