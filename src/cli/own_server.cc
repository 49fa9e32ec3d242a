#include <pwd.h>
#include <unistd.h>

#include "cli/common_flags.h"
#include "cli/server_config.h"
#include "mtbench/modes/shared_flags.h"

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
      "cannot apply {0}, on {1}: {2}. To go without it, put \"{0}=\" under [mtbench], below that "
      "line",
      option.Key(), option.Where(), reason);
}

// A demand that is passed over would leave the connection less safe than the user believes.
void RefuseOtherTlsKeys(const OptionFiles& files) {
  for (const FileOption& each : files.options) {
    const std::string key = each.Key();
    if (!key.starts_with("ssl-") && !key.starts_with("tls-")) continue;
    const bool is_applied =
        kTlsOptions.Find(key) ||
        IsOneOf(key, {"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "ssl-verify-server-cert"});
    const FileOption* option = FindWithValue(files, key);
    if (is_applied || option == nullptr || ParseSwitch(*option->value) == false) continue;
    throw CannotApply(*option,
                      "not every connector and dump tool has it. To pin the server, name its "
                      "authority with --ssl-ca");
  }
}

// MariaDB's connector would allow every version for a list that it does not understand.
std::string TlsVersionsOf(const FileOption& option) {
  Strings versions;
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

// Fills in the TLS of `endpoint`. `merged` has the flags that were `typed`, and the keys of the
// same names from the `files`. Throws UsageError.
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

// In the order of the mysql client.
OptionFiles ReadPlainOptionFiles(const Arguments& typed) {
  const auto only = typed.Find(flag::kDefaultsFile);
  const auto extra = typed.Find(flag::kDefaultsExtraFile);
  const bool none = typed.IsOn(flag::kNoDefaults);
  if ((only && extra) || (none && (only || extra)))
    throw UsageError("give only one of --defaults-file, --defaults-extra-file and --no-defaults");
  OptionFiles files;
  files.login_path = typed.Find(flag::kLoginPath).value_or("");
  if (only) files.Read(*only);
  if (only || none) return files;

  const auto read_if_there = [&](const std::optional<std::string>& folder, const char* name) {
    if (folder && IsReadable(fs::path(*folder) / name)) files.Read(fs::path(*folder) / name);
  };
  read_if_there("/etc", "my.cnf");
  read_if_there("/etc/mysql", "my.cnf");
  read_if_there(Environment("MYSQL_HOME"), "my.cnf");
  if (extra) files.Read(*extra);
  read_if_there(Environment("HOME"), ".my.cnf");
  return files;
}

OptionFiles ReadOptionFiles(const Arguments& typed, bool with_default_login) {
  OptionFiles files = ReadPlainOptionFiles(typed);
  const fs::path logins = Environment("MYSQL_TEST_LOGIN_FILE")
                              .value_or(Environment("HOME").value_or("") + "/.mylogin.cnf");
  if ((with_default_login || typed.Has(flag::kLoginPath)) && Exists(logins))
    files.ReadLogins(logins);
  if (typed.Has(flag::kLoginPath) && !Includes(files.options, files.login_path, &FileOption::group))
    throw UsageError(
        "{} has no login '{}'; `mysql_config_editor print --all` lists those that it has",
        logins.string(), files.login_path);
  return files;
}

// Option files have many keys for other programs; only those that are flags here count.
Arguments Merge(const Arguments& typed, const OptionFiles& files) {
  Arguments merged = typed;
  for (const AnyFlag* flag :
       FlagList{&flag::kHost, &flag::kPort, &flag::kSocket, &flag::kUser, &flag::kSslMode,
                &flag::kSslCa, &flag::kSslCert, &flag::kSslKey, &flag::kGetServerPublicKey}) {
    const FileOption* option = files.Find({flag->name});
    if (option == nullptr || typed.Has(*flag)) continue;
    merged.Set(*flag, {flag->arity == Arity::kSwitch ? fmt::format("{}", option->IsOn())
                                                     : option->value.value_or("")});
  }
  return merged;
}

// Every value, used or not, since the command line is saved; and without showing it.
void CheckPorts(const Arguments& typed) {
  for (const std::string& text : typed.All(flag::kPort)) {
    if (const auto port = ParseCount(text); !port || *port < 1 || *port > kHighestPort)
      throw UsageError("--port (-P) takes a number from 1 to {}; a password goes with a small -p",
                       kHighestPort);
  }
}

void ChooseTransport(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
                     Endpoint& endpoint) {
  std::string host = merged.Find(flag::kHost).value_or("localhost");
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || Contains(host, "@")) throw merged.Wrong(flag::kHost, "a name or an address");
  const bool local = EqualsIgnoreCase(host, "localhost");
  if (typed.Has(flag::kSocket) && typed.Has(flag::kHost) && !local)
    throw UsageError("--socket and --host name two servers; give one of them");
  // A typed port is never ignored for a socket, as some clients do: that could be another server.
  const FileOption* protocol = files.Find({"protocol"});
  const bool asks_for_tcp =
      typed.Has(flag::kPort) ||
      (protocol != nullptr && EqualsIgnoreCase(protocol->value.value_or(""), "tcp")) ||
      (merged.Has(flag::kPort) && !merged.Has(flag::kSocket));
  if (!typed.Has(flag::kSocket) && (!local || asks_for_tcp)) {
    endpoint.host = host;
    endpoint.port = merged.Get(flag::kPort);
  } else {
    endpoint.socket = merged.Find(flag::kSocket).value_or("");
  }
}

std::string ChoosePassword(const CommandLine& line, const OptionFiles& files) {
  const FileOption* stored = files.Find({"password", "pass"});
  if (line.arguments.Has(flag::kPassword)) {
    if (!line.asks_for_password) return *line.arguments.Find(flag::kPassword);
  } else if (stored == nullptr) {
    return Environment("MYSQL_PWD").value_or("");
  } else if (stored->value || !stored->IsOn()) {  // skip-password means none.
    return stored->value.value_or("");
  }
  // From the terminal without echo, or from standard input if there is no terminal.
  const char* answer = getpass("Enter password: ");
  return answer == nullptr ? "" : answer;
}

FlagList FlagsNeedingSandbox(bool has_spare_sandbox) {
  if (has_spare_sandbox)
    return {&flag::kSandbox, &flag::kVaryOption, &flag::kPageSize, &kReplicaFlag};
  FlagList flags = SandboxFlags();
  flags.push_back(&kReplicaFlag);
  return flags;
}

std::string LoginName() {
  const passwd* account = getpwuid(geteuid());
  return account == nullptr ? "" : account->pw_name;
}

Endpoint EndpointFrom(const CommandLine& line, const OptionFiles& files, Strings& warnings) {
  const Arguments& typed = line.arguments;
  CheckPorts(typed);
  if (typed.Has(flag::kPort) && typed.Has(flag::kSocket))
    warnings.emplace_back("--port has no effect beside --socket");
  const Arguments merged = Merge(typed, files);
  Endpoint endpoint{.user = merged.Find(flag::kUser).value_or(LoginName())};
  ChooseTransport(typed, merged, files, endpoint);
  ChooseTls(typed, merged, files, endpoint);
  endpoint.get_server_public_key = merged.IsOn(flag::kGetServerPublicKey);
  endpoint.password = ChoosePassword(line, files);
  return endpoint;
}

}  // namespace

bool NamesServer(const Arguments& typed) {
  return typed.Has(flag::kHost) || typed.Has(flag::kPort) || typed.Has(flag::kSocket) ||
         typed.Has(flag::kDefaultsFile) || typed.Has(flag::kDefaultsExtraFile) ||
         typed.Has(flag::kLoginPath);
}

std::optional<Endpoint> ReadOwnServer(const CommandLine& line, bool has_spare_sandbox,
                                      Strings& warnings) {
  const Arguments& typed = line.arguments;
  const bool named = NamesServer(typed);
  for (const AnyFlag* flag : named ? FlagsNeedingSandbox(has_spare_sandbox) : ServerFlags()) {
    if (!typed.Has(*flag) || typed.IsOptional(*flag) || flag == &flag::kNoDefaults ||
        flag == &flag::kAllowSetGlobal)
      continue;
    if (named)
      throw UsageError("--{} is for a sandbox, but you named your own server; leave one out",
                       flag->name);
    throw UsageError("--{} is for your own server; name that with --host, --port or --socket",
                     flag->name);
  }
  if (!named) return std::nullopt;
  return EndpointFrom(line, ReadOptionFiles(typed, /*with_default_login=*/false), warnings);
}

Endpoint ReadServerAsClientsDo(const CommandLine& line, Strings& warnings) {
  OptionFiles files = ReadOptionFiles(line.arguments, /*with_default_login=*/true);
  for (const auto& [key, variable] : {std::pair("host", "MYSQL_HOST"),
                                      {"port", "MYSQL_TCP_PORT"},
                                      {"socket", "MYSQL_UNIX_PORT"}}) {
    if (const auto value = Environment(variable))
      files.options.insert(files.options.begin(), {key, value});
  }
  return EndpointFrom(line, files, warnings);
}

}  // namespace mtbench
