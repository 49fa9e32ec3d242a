#include "cli/tls_flags.h"

#include <algorithm>

#include "cli/common_flags.h"

namespace mtbench {
namespace {

// What the keys of MariaDB's clients ask for. With those, any key that names a certificate or a
// cipher turns TLS on, and a later skip-ssl turns it off again.
std::optional<SslMode> AskedByMariaDbKeys(const OptionFiles& files) {
  const FileOption* verify = files.Find({"ssl-verify-server-cert"});
  if (verify != nullptr && verify->IsOn()) return SslMode::kVerifyIdentity;
  const FileOption* last =
      files.Find({"ssl", "ssl-ca", "ssl-capath", "ssl-cert", "ssl-key", "ssl-cipher", "ssl-crl",
                  "ssl-crlpath", "ssl-fp", "ssl-fplist"});
  if (last == nullptr) return std::nullopt;
  if (last->Key() == "ssl" && !last->IsOn()) return SslMode::kDisabled;
  return files.Find({"ssl-ca"}) != nullptr ? SslMode::kVerifyCa : SslMode::kRequired;
}

// A typed --ssl-mode is the last word. Otherwise the strictest demand wins, whoever's key makes it.
SslMode ChooseMode(const Arguments& typed, const Arguments& merged, const OptionFiles& files) {
  const std::optional<SslMode> named = merged.Find(flag::kSslMode);
  if (typed.Has(flag::kSslMode)) return named.value();

  // MySQL's clients have the keys for certificates too, and with them ssl-mode overrules those.
  const bool has_switch = files.Find({"ssl", "ssl-verify-server-cert"}) != nullptr;
  std::optional<SslMode> mode = named;
  const auto raise_to = [&](std::optional<SslMode> least) { mode = std::max(mode, least); };
  if (!named || has_switch) raise_to(AskedByMariaDbKeys(files));
  if (typed.Has(flag::kSslCert)) raise_to(SslMode::kRequired);
  if (typed.Has(flag::kSslCa)) raise_to(SslMode::kVerifyCa);
  return mode.value_or(merged.Get(flag::kSslMode));
}

}  // namespace

void ChooseTls(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
               Endpoint& endpoint, std::vector<std::string>& warnings) {
  endpoint.ssl_mode = ChooseMode(typed, merged, files);
  if (endpoint.ssl_mode == SslMode::kDisabled) return;
  const auto file = [&](const Flag<fs::path>& flag) -> std::string {
    const auto path = merged.Find(flag);
    if (path && !IsReadable(*path)) throw merged.Wrong(flag, "a file that you can read");
    return path.value_or("");
  };
  endpoint.ssl_ca = file(flag::kSslCa);
  endpoint.ssl_cert = file(flag::kSslCert);
  endpoint.ssl_key = file(flag::kSslKey);
  if (endpoint.ssl_mode >= SslMode::kVerifyCa && endpoint.ssl_ca.empty()) {
    const bool named = merged.Find(flag::kSslMode) == endpoint.ssl_mode;
    throw UsageError("{} needs --ssl-ca, the certificate of the authority to trust for TLS",
                     named ? "--ssl-mode " + kSslModes.Name(endpoint.ssl_mode)
                           : "ssl-verify-server-cert, which an option file sets,");
  }
  for (const char* key : {"ssl-capath", "ssl-cipher", "ssl-crl", "ssl-crlpath", "ssl-fp",
                          "ssl-fplist", "tls-version"}) {
    if (files.Find({key}) != nullptr)
      warnings.push_back(fmt::format("an option file sets {}, which mtbench does not apply", key));
  }
}

}  // namespace mtbench
