#include "mtbench/server/tool_login.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mtbench {
namespace {

std::string AsLineOfOptionFile(const std::string& option) {
  const size_t equals = option.find('=');
  if (equals == std::string::npos) return option + "\n";
  std::string value = option.substr(equals + 1);
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\r", "\\r"}})
    value = ReplaceAll(value, plain, escaped);
  return fmt::format("{}=\"{}\"\n", option.substr(0, equals), value);
}

}  // namespace

PrivateOptionFile::PrivateOptionFile(std::string_view group, const Strings& options)
    : file_(memfd_create("options.cnf", MFD_CLOEXEC)) {
  std::string text = fmt::format("[{}]\n", group);
  for (const std::string& option : options) text += AsLineOfOptionFile(option);
  // The programs pass over a file that others may write to.
  if (!file_ || fchmod(file_.get(), S_IRUSR) != 0 || !file_.Write(text))
    throw Failure("cannot make an option file in memory: {}", ErrnoText());
}

Command ToolLogin::For(const fs::path& program, const Strings& options) const {
  // MySQL's tools read ~/.mylogin.cnf even beside --defaults-file, unless they are sent elsewhere.
  Command command{.arguments = {program, option_file_.Argument()},
                  .environment = {"MYSQL_TEST_LOGIN_FILE=/dev/null/none", "MYSQL_PWD="}};
  const auto add = [&](const std::string& option) { command.arguments.push_back("--" + option); };
  add("user=" + server_.user);
  add("host=" + (server_.is_tcp() ? server_.host : "localhost"));
  if (server_.is_tcp()) add(fmt::format("port={}", server_.port));
  if (!server_.socket.empty()) add("socket=" + server_.socket);
  for (const std::string& option : options) add(option);
  return command;
}

Command ToolLogin::For(const fs::path& tool, const Dialect& dialect, const Strings& options) const {
  Strings all;
  const bool verifies = server_.ssl_mode >= SslMode::kVerifyCa;
  for (const auto& [name, file] : {std::pair{"ssl-ca=", verifies ? server_.ssl_ca : ""},
                                   {"ssl-cert=", server_.ssl_cert},
                                   {"ssl-key=", server_.ssl_key}}) {
    if (!file.empty()) all.push_back(name + file);
  }
  for (const auto& [option, value] : server_.tls_options)
    all.push_back(kTlsOptions.Name(option) + "=" + value);
  Extend(all, dialect.ToolTlsOptions(server_));
  all.emplace_back(server_.is_tcp() ? "protocol=TCP" : "protocol=SOCKET");
  Extend(all, options);
  return For(tool, all);
}

// A client echoes the statement that failed between two rules, and an error quotes values.
void RunTool(const Command& command, const Server& server) {
  const StallLimit limit = server.is_private() ? server.sandbox()->LimitForTool()
                                               : StallLimit{server.endpoint().timeout};
  const std::string tool = fs::path(command.arguments.front()).filename();
  bool is_in_echo = false;
  try {
    RunPatiently(command, tool + " failed", limit, [&](std::string& line) {
      const bool is_rule = line == "--------------";
      if (is_rule || is_in_echo) line.clear();
      is_in_echo = is_in_echo != is_rule;
    });
  } catch (const Failure& failure) {
    throw Failure("{}", RedactMessage(failure.what()));
  }
}

}  // namespace mtbench
