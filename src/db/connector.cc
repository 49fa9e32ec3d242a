#include "connector.h"

#include "mtbench/db/connection.h"

namespace mtbench {
namespace {

// As in the mysql client, a Unix socket is private enough unless TLS is demanded.
SslMode EffectiveSslMode(const Endpoint& endpoint) {
  const bool needless = !endpoint.is_tcp() && endpoint.ssl_mode == SslMode::kPreferred;
  return needless ? SslMode::kDisabled : endpoint.ssl_mode;
}

void SetCertificates(MYSQL* handle, const Endpoint& endpoint) {
  const auto set = [&](mysql_option option, const std::string& path) {
    if (!path.empty()) mysql_options(handle, option, path.c_str());
  };
  if (endpoint.ssl_mode >= SslMode::kVerifyCa) set(MYSQL_OPT_SSL_CA, endpoint.ssl_ca);
  set(MYSQL_OPT_SSL_CERT, endpoint.ssl_cert);
  set(MYSQL_OPT_SSL_KEY, endpoint.ssl_key);
}

}  // namespace

#ifdef LIBMARIADB

std::string ConnectorName() {
  return fmt::format("MariaDB Connector/C {}", mysql_get_client_info());
}

void ConfigureSecurity(MYSQL* handle, const Endpoint& endpoint) {
  const SslMode mode = EffectiveSslMode(endpoint);
  if (mode != SslMode::kDisabled) SetCertificates(handle, endpoint);
  const my_bool use_tls = mode != SslMode::kDisabled ? 1 : 0;
  // This option checks the host's name too. Version 3.3 checks the authority without it; others are
  // not known to, so for them VERIFY_CA errs on the strict side.
  const bool checks_authority_anyway =
      std::string_view(mysql_get_client_info()).starts_with("3.3.");
  const my_bool verify =
      mode >= (checks_authority_anyway ? SslMode::kVerifyIdentity : SslMode::kVerifyCa) ? 1 : 0;
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &use_tls);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
}

int SocketOf(MYSQL* handle) { return mysql_get_socket(handle); }

#else

std::string ConnectorName() { return fmt::format("libmysqlclient {}", mysql_get_client_info()); }

void ConfigureSecurity(MYSQL* handle, const Endpoint& endpoint) {
  const SslMode mode = EffectiveSslMode(endpoint);
  if (mode != SslMode::kDisabled) SetCertificates(handle, endpoint);
  mysql_options(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &endpoint.get_server_public_key);
  // The library's modes are in the order of ours. Set last: the options above can change it.
  const unsigned native_mode = SSL_MODE_DISABLED + static_cast<unsigned>(mode);
  mysql_options(handle, MYSQL_OPT_SSL_MODE, &native_mode);
}

int SocketOf(MYSQL* handle) { return handle->net.fd; }

#endif

}  // namespace mtbench
