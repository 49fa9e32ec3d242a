#include "db/connector.h"

#include <cstdlib>

#include "db/interposers.h"

namespace mtbench {
namespace {

void SetCertificates(MYSQL* handle, const Endpoint& endpoint) {
  NoteTlsSettings(endpoint);
  const auto set = [&](mysql_option option, const std::string& path) {
    if (!path.empty()) mysql_options(handle, option, path.c_str());
  };
  if (endpoint.ssl_mode >= SslMode::kVerifyCa) set(MYSQL_OPT_SSL_CA, endpoint.ssl_ca);
  set(MYSQL_OPT_SSL_CERT, endpoint.ssl_cert);
  set(MYSQL_OPT_SSL_KEY, endpoint.ssl_key);

  constexpr std::array kNative = {MYSQL_OPT_SSL_CAPATH, MYSQL_OPT_SSL_CIPHER, MYSQL_OPT_SSL_CRL,
                                  MYSQL_OPT_SSL_CRLPATH, MYSQL_OPT_TLS_VERSION};
  for (const auto& [option, value] : endpoint.tls_options) {
    if (mysql_options(handle, kNative.at(static_cast<size_t>(option)), value.c_str()) == 0)
      continue;
    throw Refusal("{} cannot apply {}={}; change that in your option file", ConnectorName(),
                  kTlsOptions.Name(option), value);
  }
}

}  // namespace

#ifdef LIBMARIADB

namespace {

bool IsSeries(std::string_view start) {
  return std::string_view(mysql_get_client_info()).starts_with(start);
}

bool UsesOpenSsl() {
  const char* library = "";
  mariadb_get_infov(nullptr, MARIADB_TLS_LIBRARY, &library);
  return Contains(library, "OpenSSL");
}

}  // namespace

std::string ConnectorName() {
  return fmt::format("MariaDB Connector/C {}", mysql_get_client_info());
}

void ConfigureSecurity(MYSQL* handle, const Endpoint& endpoint) {
  const SslMode mode = endpoint.ssl_mode_in_force();
  if (mode != SslMode::kDisabled) SetCertificates(handle, endpoint);
  const my_bool use_tls = mode != SslMode::kDisabled ? 1 : 0;
  // This option checks the host's name too. Only 3.3 with OpenSSL is known to check the authority
  // without it, so for all others VERIFY_CA errs on the strict side.
  const bool checks_authority_anyway = IsSeries("3.3.") && UsesOpenSsl();
  const my_bool verify =
      mode >= (checks_authority_anyway ? SslMode::kVerifyIdentity : SslMode::kVerifyCa) ? 1 : 0;
  mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &use_tls);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
}

void RefuseUncheckedTls(const Endpoint& endpoint) {
  const bool before_3_4 = IsSeries("3.1.") || IsSeries("3.2.") || IsSeries("3.3.");
  if (before_3_4 || endpoint.ssl_mode < SslMode::kVerifyCa) return;
  const auto refuse = [&](std::string_view cause_and_fix) {
    throw Refusal("cannot keep to --ssl-mode {}: {} {}", kSslModes.Name(endpoint.ssl_mode),
                  ConnectorName(), cause_and_fix);
  };
  if (std::getenv("MARIADB_TLS_DISABLE_PEER_VERIFICATION") != nullptr)
    refuse("checks nothing while MARIADB_TLS_DISABLE_PEER_VERIFICATION is set; unset it");
  // It looks for a missing signer and for dates only, and so passes a forged signature.
  if (!UsesOpenSsl())
    refuse(
        "can pass a false certificate unless it is built with OpenSSL; build mtbench with another "
        "connector, or ask for REQUIRED");
  const bool taken_for_local =
      !endpoint.is_tcp() || endpoint.host == "127.0.0.1" || endpoint.host == "::1";
  if (endpoint.ssl_mode == SslMode::kVerifyIdentity && taken_for_local)
    refuse(fmt::format(
        "checks no name at {}; give --host the name in the certificate, or ask for VERIFY_CA",
        endpoint.Describe()));
}

bool StopBeforeLogin(MYSQL* handle) {
  // With a fingerprint to match, it ends the attempt unless the server has TLS and that very one.
  const std::string of_no_certificate(40, '0');
  return mysql_options(handle, MARIADB_OPT_TLS_PEER_FP, of_no_certificate.c_str()) == 0;
}

int SocketOf(MYSQL* handle) { return mysql_get_socket(handle); }

#else

std::string ConnectorName() { return fmt::format("libmysqlclient {}", mysql_get_client_info()); }

void ConfigureSecurity(MYSQL* handle, const Endpoint& endpoint) {
  const SslMode mode = endpoint.ssl_mode_in_force();
  if (mode != SslMode::kDisabled) SetCertificates(handle, endpoint);
  mysql_options(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &endpoint.get_server_public_key);
  // The library's modes are in the order of ours. Set last: the options above can change it.
  const unsigned native_mode = SSL_MODE_DISABLED + static_cast<unsigned>(mode);
  mysql_options(handle, MYSQL_OPT_SSL_MODE, &native_mode);
}

void RefuseUncheckedTls(const Endpoint& /*endpoint*/) {}

bool StopBeforeLogin(MYSQL* /*handle*/) { return false; }

int SocketOf(MYSQL* handle) { return handle->net.fd; }

#endif

}  // namespace mtbench
