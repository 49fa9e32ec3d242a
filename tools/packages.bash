# shellcheck shell=bash
# The packages of Debian or Ubuntu that tools/setup installs.

has_program() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; }
has_package() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
can_install() { apt-get install --simulate --no-install-recommends --no-remove "$@" &>/dev/null; }
as_root() { if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi; }

install_quietly() {
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "$@" >/dev/null
}

# Each line is one way to a working sandbox; there is none if it works already. MariaDB's installer
# needs a program from its client's package, which cannot stand beside a packaged MySQL client.
server_choices() {
  if has_program mariadbd; then
    has_program my_print_defaults || printf 'mariadb-client-core%s\n' '' -10.6
  elif ! has_program mysqld; then
    echo mariadb-server-core mariadb-client-core
    echo mariadb-server-core-10.6 mariadb-client-core-10.6 # Ubuntu 22.04
    printf '%s\n' mysql-server-core mysql-server-core-8.0 mysql-community-server-core
  fi
}

# The first choice that this system has, and that displaces nothing.
server_packages() {
  local choice
  while read -ra choice; do
    if can_install "${choice[@]}"; then
      echo "${choice[@]}"
      return
    fi
  done < <(server_choices)
  [[ -z $(server_choices) ]] || echo "No server can be installed for a sandbox without removing a" \
    "package. Give mtbench --mysqld, with a server from tools/fetch-mysql, or name your own." >&2
}

# Of MariaDB's tools, only the larger client package has the one for --mode backup.
lacks_mariadb_dump() { ! has_program mariadb-dump && { has_program mariadbd || ! has_program mysqld; }; }

# other_packages ON|OFF, for whether the tests are wanted
other_packages() {
  echo g++ make cmake libbenchmark-dev libboost-context-dev libboost-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  echo libtomlplusplus-dev liburing-dev libutfcpp-dev libzstd-dev nettle-dev zlib1g-dev
  echo libeatmydata1 python3-venv binutils bpftrace libdevel-nytprof-perl
  has_package libmysqlclient-dev || echo libmariadb-dev # It would displace that.
  if ! has_program perf; then
    if grep -qi ubuntu /etc/os-release; then echo linux-tools-generic; else echo linux-perf; fi
  fi
  if [[ $1 == ON ]]; then
    echo libgtest-dev libbenchmark-tools ccache clang-format clang-tidy shellcheck strace openssl git
    echo python3-scipy dpkg-dev file mydumper zstd percona-toolkit
    echo libopenmpi-dev openmpi-bin iproute2
    has_program mysqld && ! has_program mariadbd || echo mariadb-backup
  fi
}

# install_packages ON|OFF
install_packages() {
  local missing=() package
  for package in $(other_packages "$1"); do has_package "$package" || missing+=("$package"); done
  [[ ${#missing[@]} -gt 0 || -n $(server_choices) ]] || lacks_mariadb_dump || return 0
  as_root apt-get update -qq
  for package in $(server_packages); do missing+=("$package"); done
  if lacks_mariadb_dump && can_install mariadb-client; then missing+=(mariadb-client); fi
  # It lints in a third of the time of older ones, and builds with sanitizers in half of GCC's.
  local clang=(clang-22 clang-tidy-22 libclang-rt-22-dev)
  if [[ $1 == ON ]] && can_install "${clang[@]}"; then missing+=("${clang[@]}"); fi
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing ${missing[*]}"
  install_quietly "${missing[@]}"
}

# For the tests. To install its package would start a service, so that is only unpacked.
unpack_haproxy() {
  local folder=build/haproxy libraries
  if has_program haproxy || [[ -x $folder/usr/sbin/haproxy ]]; then return; fi
  as_root apt-get update -qq
  mapfile -t libraries < <(apt-cache depends haproxy | sed -n 's/^ *Depends: \(lib.*\)/\1/p')
  install_quietly "${libraries[@]}"
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq haproxy && dpkg-deb --extract haproxy_*.deb .)
}
