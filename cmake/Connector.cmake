# Defines the target `connector`: the MySQL C API, from MariaDB Connector/C or Oracle's libmysqlclient.

set(MTBENCH_CONNECTOR auto CACHE STRING "auto, mariadb or oracle")
set(MTBENCH_CONNECTOR_ROOT "" CACHE PATH "The prefix that the connector is installed under")

set(names_auto mariadb mysqlclient)
set(names_mariadb mariadb)
set(names_oracle mysqlclient)
if(MTBENCH_CONNECTOR_ROOT)
  set(where PATHS ${MTBENCH_CONNECTOR_ROOT}/include ${MTBENCH_CONNECTOR_ROOT}/lib NO_DEFAULT_PATH)
endif()
find_library(connector_library NAMES ${names_${MTBENCH_CONNECTOR}} ${where} PATH_SUFFIXES mariadb mysql NO_CACHE)
if(connector_library MATCHES "libmariadb")
  set(folders mariadb mysql)
else()
  set(folders mysql)
endif()
find_path(connector_headers mysql.h ${where} PATH_SUFFIXES ${folders} NO_CACHE)
if(NOT connector_library OR NOT connector_headers)
  message(FATAL_ERROR "No MySQL C API (MTBENCH_CONNECTOR=${MTBENCH_CONNECTOR}). Run tools/setup, "
    "or set MTBENCH_CONNECTOR_ROOT.")
endif()

# On Debian the name libmysqlclient leads to MariaDB's library.
file(REAL_PATH ${connector_library} real_library)
if(MTBENCH_CONNECTOR STREQUAL "oracle" AND real_library MATCHES "libmariadb")
  message(FATAL_ERROR "${connector_library} is MariaDB's connector. Run tools/fetch-mysql 8.4, and "
    "set MTBENCH_CONNECTOR_ROOT to the folder that it prints.")
endif()
message(STATUS "Connector: ${real_library}")

add_library(connector INTERFACE)
target_include_directories(connector SYSTEM INTERFACE ${connector_headers})
target_link_libraries(connector INTERFACE ${connector_library})
