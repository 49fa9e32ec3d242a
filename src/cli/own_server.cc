#include "mtbench/cli/own_server.h"

#include <pwd.h>
#include <unistd.h>

#include "mtbench/cli/common_flags.h"
#include "mtbench/cli/option_file.h"

namespace mtbench {
namespace {

bool NamesServer(const Arguments& typed) {
  return typed.Has(flag::kHost) || typed.Has(flag::kPort) || typed.Has(flag::kSocket) ||
         typed.Has(flag::kDefaultsFile) || typed.Has(flag::kDefaultsExtraFile);
}

// In the order of the mysql client.
OptionFiles ReadOptionFiles(const Arguments& typed) {
  const auto only = typed.Path(flag::kDefaultsFile);
  const auto extra = typed.Path(flag::kDefaultsExtraFile);
  const bool none = typed.IsOn(flag::kNoDefaults);
  if ((only && extra) || (none && (only || extra))) {
    throw UsageError("give only one of --defaults-file, --defaults-extra-file and --no-defaults");
  }
  OptionFiles files;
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

// Option files have many keys for other programs; only those that are flags here count.
Arguments Merge(const Arguments& typed, const OptionFiles& files) {
  Arguments merged = typed;
  for (const Flag* flag :
       {&flag::kHost, &flag::kPort, &flag::kSocket, &flag::kUser, &flag::kSslMode, &flag::kSslCa,
        &flag::kSslCert, &flag::kSslKey, &flag::kGetServerPublicKey}) {
    const FileOption* option = files.Find(flag->name);
    if (option == nullptr || typed.Has(*flag)) continue;
    merged.Set(*flag, {option->value.value_or(flag->kind == Flag::Kind::kSwitch ? "true" : "")});
  }
  // MariaDB's clients ask for TLS with keys of their own. Ignoring those would weaken it.
  const auto is_on = [&](std::string_view key) {
    const FileOption* option = files.Find(key);
    return option != nullptr && ParseSwitch(option->value.value_or("true")) == true;
  };
  if (!merged.Has(flag::kSslMode) && is_on("ssl-verify-server-cert"))
    merged.Set(flag::kSslMode, {"VERIFY_IDENTITY"});
  return merged;
}

void ChooseTransport(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
                     Endpoint& endpoint) {
  std::string host = merged.Text(flag::kHost).value_or("localhost");
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) throw merged.Wrong(flag::kHost, "a name or an address");
  const bool local = EqualsIgnoreCase(host, "localhost");
  if (typed.Has(flag::kSocket) && typed.Has(flag::kHost) && !local) {
    throw UsageError("--socket and --host name two servers; give one of them");
  }
  // A typed port is never ignored for a socket, as some clients do: that could be another server.
  const FileOption* protocol = files.Find("protocol");
  const bool asks_for_tcp =
      typed.Has(flag::kPort) ||
      (protocol != nullptr && EqualsIgnoreCase(protocol->value.value_or(""), "tcp")) ||
      (merged.Has(flag::kPort) && !merged.Has(flag::kSocket));
  if (!typed.Has(flag::kSocket) && (!local || asks_for_tcp)) {
    endpoint.host = host;
    endpoint.port = merged.Count(flag::kPort, 1, 65535).value_or(endpoint.port);
  } else {
    endpoint.socket = merged.Path(flag::kSocket).value_or("");
  }
}

void ChooseTls(const Arguments& merged, Endpoint& endpoint) {
  const auto file = [&](const Flag& flag) -> std::string {
    const auto path = merged.Path(flag);
    if (path && !IsReadable(*path)) throw merged.Wrong(flag, "a file that you can read");
    return path.value_or("");
  };
  endpoint.ssl_ca = file(flag::kSslCa);
  endpoint.ssl_cert = file(flag::kSslCert);
  endpoint.ssl_key = file(flag::kSslKey);
  endpoint.ssl_mode =
      merged.Choice(flag::kSslMode, kSslModes)
          .value_or(endpoint.ssl_ca.empty() ? SslMode::kPreferred : SslMode::kVerifyCa);
  if (endpoint.ssl_mode >= SslMode::kVerifyCa && endpoint.ssl_ca.empty()) {
    throw UsageError("--ssl-mode {} needs --ssl-ca, the certificate of the authority to trust",
                     kSslModes.Name(endpoint.ssl_mode));
  }
  endpoint.get_server_public_key = merged.IsOn(flag::kGetServerPublicKey);
}

std::string ChoosePassword(const CommandLine& line, const OptionFiles& files) {
  const FileOption* stored = files.Find("password");
  if (line.arguments.Has(flag::kPassword)) {
    if (!line.asks_for_password) return *line.arguments.Text(flag::kPassword);
  } else if (stored == nullptr) {
    return Environment("MYSQL_PWD").value_or("");
  } else if (stored->value) {
    return *stored->value;
  }
  // From the terminal without echo, or from standard input if there is no terminal.
  const char* answer = getpass("Enter password: ");
  return answer == nullptr ? "" : answer;
}

std::string LoginName() {
  const passwd* account = getpwuid(geteuid());
  return account == nullptr ? "" : account->pw_name;
}

}  // namespace

std::optional<Endpoint> ReadOwnServer(const CommandLine& line) {
  const Arguments& typed = line.arguments;
  const bool named = NamesServer(typed);
  for (const Flag* flag : (named ? SandboxFlags() : ServerFlags()).flags) {
    if (!typed.Has(*flag) || flag == &flag::kNoDefaults || flag == &flag::kAllowSetGlobal) continue;
    if (named)
      throw UsageError("--{} is for a sandbox, but you named your own server; leave one out",
                       flag->name);
    throw UsageError("--{} is for your own server; name that with --host, --port or --socket",
                     flag->name);
  }
  if (!named) return std::nullopt;

  const OptionFiles files = ReadOptionFiles(typed);
  const Arguments merged = Merge(typed, files);
  Endpoint endpoint{.user = merged.Text(flag::kUser).value_or(LoginName())};
  ChooseTransport(typed, merged, files, endpoint);
  ChooseTls(merged, endpoint);
  endpoint.password = ChoosePassword(line, files);
  return endpoint;
}

}  // namespace mtbench
