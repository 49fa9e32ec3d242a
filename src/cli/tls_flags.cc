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
  return files.Find({"ssl-ca", "ssl-capath"}) != nullptr ? SslMode::kVerifyCa : SslMode::kRequired;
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

// An empty value takes an earlier one back.
const FileOption* FindWithValue(const OptionFiles& files, std::string_view key) {
  const FileOption* option = files.Find({key});
  return option == nullptr || option->value.value_or("").empty() ? nullptr : option;
}

UsageError CannotApply(const FileOption& option, std::string_view reason) {
  return UsageError(
      "cannot apply {0}, on {1}: {2}. To go without it, put \"{0}=\" under [mtbench], "
      "below that line",
      option.Key(), option.Where(), reason);
}

// A demand that is passed over would leave the connection less safe than the user believes.
void RefuseOtherTlsKeys(const OptionFiles& files) {
  for (const FileOption& each : files.options) {
    const std::string key = each.Key();
    if (!key.starts_with("ssl-") && !key.starts_with("tls-")) continue;
    const bool is_applied = kTlsOptions.Find(key) || key == "ssl-mode" || key == "ssl-ca" ||
                            key == "ssl-cert" || key == "ssl-key" ||
                            key == "ssl-verify-server-cert";
    const FileOption* option = FindWithValue(files, key);
    if (is_applied || option == nullptr || ParseSwitch(*option->value) == false) continue;
    throw CannotApply(*option,
                      "not every connector and dump tool has it. To pin the server, name "
                      "its authority with --ssl-ca");
  }
}

// MariaDB's connector would allow every version for a list that it does not understand.
std::string TlsVersionsOf(const FileOption& option) {
  std::vector<std::string> versions;
  for (const std::string& word : Split(*option.value, ',')) {
    for (const char* version : {"TLSv1.1", "TLSv1.2", "TLSv1.3"}) {
      if (EqualsIgnoreCase(Trim(word), version)) versions.emplace_back(version);
    }
  }
  if (versions.empty()) throw CannotApply(option, "it names none of TLSv1.1, TLSv1.2 and TLSv1.3");
  return Join(versions, ",");
}

std::map<TlsOption, std::string> ReadTlsOptions(const OptionFiles& files, SslMode mode) {
  using enum TlsOption;
  const bool verifies = mode >= SslMode::kVerifyCa;
  std::map<TlsOption, std::string> options;
  for (const TlsOption key : {kCaPath, kCipher, kCrl, kCrlPath, kVersion}) {
    const FileOption* option = FindWithValue(files, kTlsOptions.Name(key));
    if (option == nullptr || (key == kCaPath && !verifies)) continue;
    if (key != kCipher && key != kVersion) {
      if (!verifies)
        throw CannotApply(*option, "no certificate is checked without --ssl-ca and a VERIFY mode");
      if (!IsReadable(*option->value)) throw CannotApply(*option, "its path cannot be read");
    }
    options[key] = key == kVersion ? TlsVersionsOf(*option) : *option->value;
  }
  return options;
}

}  // namespace

void ChooseTls(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
               Endpoint& endpoint) {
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
  if (endpoint.ssl_mode_in_force() != SslMode::kDisabled) {
    RefuseOtherTlsKeys(files);
    endpoint.tls_options = ReadTlsOptions(files, endpoint.ssl_mode);
  }
  const bool has_authority =
      !endpoint.ssl_ca.empty() || endpoint.tls_options.contains(TlsOption::kCaPath);
  if (endpoint.ssl_mode >= SslMode::kVerifyCa && !has_authority) {
    const bool named = merged.Find(flag::kSslMode) == endpoint.ssl_mode;
    throw UsageError("{} needs --ssl-ca, the certificate of the authority to trust for TLS",
                     named ? "--ssl-mode " + kSslModes.Name(endpoint.ssl_mode)
                           : "ssl-verify-server-cert, which an option file sets,");
  }
}

}  // namespace mtbench
