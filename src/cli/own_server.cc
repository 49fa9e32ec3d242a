#include "cli/own_server.h"

#include <pwd.h>
#include <unistd.h>

#include "cli/common_flags.h"
#include "cli/tls_flags.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

// In the order of the mysql client.
OptionFiles ReadOptionFiles(const Arguments& typed) {
  const auto only = typed.Find(flag::kDefaultsFile);
  const auto extra = typed.Find(flag::kDefaultsExtraFile);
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
  for (const AnyFlag* flag : std::vector<const AnyFlag*>{
           &flag::kHost, &flag::kPort, &flag::kSocket, &flag::kUser, &flag::kSslMode, &flag::kSslCa,
           &flag::kSslCert, &flag::kSslKey, &flag::kGetServerPublicKey}) {
    const FileOption* option = files.Find({flag->name});
    if (option == nullptr || typed.Has(*flag)) continue;
    merged.Set(*flag, {flag->arity == AnyFlag::Arity::kSwitch ? fmt::format("{}", option->IsOn())
                                                              : option->value.value_or("")});
  }
  return merged;
}

// Every value, used or not, since the command line is saved; and without showing it.
void CheckPorts(const Arguments& typed) {
  for (const std::string& text : typed.All(flag::kPort)) {
    if (const auto port = ParseCount(text); !port || *port < 1 || *port > kHighestPort) {
      throw UsageError("--port (-P) takes a number from 1 to {}; a password goes with a small -p",
                       kHighestPort);
    }
  }
}

void ChooseTransport(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
                     Endpoint& endpoint) {
  std::string host = merged.Find(flag::kHost).value_or("localhost");
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) throw merged.Wrong(flag::kHost, "a name or an address");
  const bool local = EqualsIgnoreCase(host, "localhost");
  if (typed.Has(flag::kSocket) && typed.Has(flag::kHost) && !local) {
    throw UsageError("--socket and --host name two servers; give one of them");
  }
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

std::vector<const AnyFlag*> FlagsNeedingSandbox(bool has_spare_sandbox) {
  if (has_spare_sandbox)
    return {&flag::kSandbox, &flag::kVaryOption, &flag::kPageSize, &kReplicaFlag};
  std::vector<const AnyFlag*> flags = SandboxFlags().flags;
  flags.push_back(&kReplicaFlag);
  return flags;
}

std::string LoginName() {
  const passwd* account = getpwuid(geteuid());
  return account == nullptr ? "" : account->pw_name;
}

}  // namespace

bool NamesServer(const Arguments& typed) {
  return typed.Has(flag::kHost) || typed.Has(flag::kPort) || typed.Has(flag::kSocket) ||
         typed.Has(flag::kDefaultsFile) || typed.Has(flag::kDefaultsExtraFile);
}

std::optional<Endpoint> ReadOwnServer(const CommandLine& line, bool has_spare_sandbox,
                                      std::vector<std::string>& warnings) {
  const Arguments& typed = line.arguments;
  const bool named = NamesServer(typed);
  for (const AnyFlag* flag : named ? FlagsNeedingSandbox(has_spare_sandbox) : ServerFlags().flags) {
    if (!typed.Has(*flag) || flag == &flag::kNoDefaults || flag == &flag::kAllowSetGlobal) continue;
    if (named)
      throw UsageError("--{} is for a sandbox, but you named your own server; leave one out",
                       flag->name);
    throw UsageError("--{} is for your own server; name that with --host, --port or --socket",
                     flag->name);
  }
  if (!named) return std::nullopt;

  CheckPorts(typed);
  if (typed.Has(flag::kPort) && typed.Has(flag::kSocket))
    warnings.emplace_back("--port has no effect beside --socket");
  const OptionFiles files = ReadOptionFiles(typed);
  const Arguments merged = Merge(typed, files);
  Endpoint endpoint{.user = merged.Find(flag::kUser).value_or(LoginName())};
  ChooseTransport(typed, merged, files, endpoint);
  ChooseTls(typed, merged, files, endpoint);
  endpoint.get_server_public_key = merged.IsOn(flag::kGetServerPublicKey);
  endpoint.password = ChoosePassword(line, files);
  return endpoint;
}

}  // namespace mtbench
