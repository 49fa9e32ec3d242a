#include "modes/dump_tools.h"

#include <unistd.h>

#include <random>

#include "mtbench/catalog/ddl.h"

namespace mtbench {
namespace {

// Half of what the kernel allows a command line, which leaves room for the environment.
uint64_t MostSchemasToName(const CatalogSpec& spec) {
  const size_t each = spec.SchemaName(spec.schemas()).size() + 1 + sizeof(char*);
  return static_cast<uint64_t>(sysconf(_SC_ARG_MAX)) / 2 / each;
}

void RenameAdministrator(Connection& admin) {
  Endpoint renamed = admin.endpoint();
  renamed.user = fmt::format("mtbench_{:08x}", std::random_device()());
  admin.Execute(
      fmt::format("RENAME USER {}@localhost TO {}@localhost", admin.endpoint().user, renamed.user));
  admin.Open(renamed);
}

// Gives its name as SQL.
std::string CreateDefiner(Connection& admin, const std::string& definer) {
  const size_t at = definer.rfind('@');
  std::string user = QuoteText(definer.substr(0, at));
  // MariaDB's roles can define objects too.
  if (at == std::string::npos || at + 1 == definer.size()) {
    admin.Execute("CREATE ROLE " + user);
    return user;
  }
  const std::string account = user + "@" + QuoteText(definer.substr(at + 1));
  // An installer makes further administrators, such as root@127.0.0.1.
  admin.Execute("DROP USER IF EXISTS " + account);
  admin.Execute("CREATE USER " + account);
  return account;
}

}  // namespace

DumpTools ToolsOfServer(const ServerProgram& program, const CatalogSpec& spec,
                        const DumpScope& scope) {
  if (!scope.tenant && spec.schemas() > MostSchemasToName(spec))
    throw Refusal(
        "a dump names each schema on its command line, which holds {} here; use fewer, or raise "
        "`ulimit -s`",
        FormatCount(MostSchemasToName(spec)));
  const Dialect dialect = program.dialect;
  const auto dump = [=, tool = program.FindTool(Tool::kDump)](const ToolLogin& login,
                                                              const fs::path& file) {
    Strings options = dialect.LockFreeDumpOptions();
    // A table that takes its default from a sequence cannot be loaded under a lock of its own.
    if (spec.AnyTemplate(
            [](const SchemaTemplate& each) { return each.Has(ObjectKind::kSequence); }))
      options.emplace_back("skip-add-locks");
    // Before MariaDB 10.11 no dump has it, and the check of the copy will say so.
    if (scope.with_history) options.emplace_back("loose-dump-history");
    // By default, MySQL 5.7's tool loses characters of four bytes.
    options.emplace_back("default-character-set=utf8mb4");
    Extend(options, scope.options);
    Extend(options,
           {"result-file=" + file.string(), "single-transaction", "hex-blob", "no-tablespaces"});
    if (scope.tables.empty()) Extend(options, {"routines", "events", "databases"});
    Command command = login.For(tool, dialect, options);
    const uint64_t end = scope.tenant ? *scope.tenant + 1 : spec.schemas();
    for (uint64_t schema = scope.tenant.value_or(0); schema < end; ++schema)
      command.arguments.push_back(spec.SchemaName(schema));
    if (!scope.tables.empty()) command.arguments.emplace_back("--");
    Extend(command.arguments, scope.tables);
    return command;
  };
  const auto restore = [=, tool = program.FindTool(Tool::kClient)](const ToolLogin& login,
                                                                   const fs::path& file) {
    // In binary mode, it runs no command of its own that may stand in the file.
    Command command = login.For(tool, dialect, {"binary-mode"});
    if (!scope.tables.empty()) command.arguments.push_back(spec.SchemaName(scope.tenant.value()));
    command.input = file;
    return command;
  };
  return {"dump", "restore", dump, restore};
}

std::optional<DumpTools> FindMydumper(const CatalogSpec& spec, size_t threads) {
  const std::optional<fs::path> dumper = FindProgram("mydumper");
  const std::optional<fs::path> loader = FindProgram("myloader");
  if (!dumper || !loader) return std::nullopt;
  const std::string parallel = fmt::format("threads={}", threads);
  const auto dump = [=](const ToolLogin& login, const fs::path& folder) {
    return login.For(*dumper, {"outputdir=" + folder.string(), parallel, "triggers", "routines",
                               "events", fmt::format("regex=^{}_[0-9]+([.]|$)", spec.prefix)});
  };
  const auto restore = [=](const ToolLogin& login, const fs::path& folder) {
    return login.For(*loader, {"directory=" + folder.string(), parallel});
  };
  return DumpTools{"mydumper", "myloader", dump, restore};
}

std::string DescribeCommand(const Command& command) {
  constexpr std::array kLeftOut = {"--defaults-file", "--user",      "--host",
                                   "--port",          "--socket",    "--protocol",
                                   "--result-file",   "--outputdir", "--directory"};
  std::string text = fs::path(command.arguments.front()).filename();
  for (size_t i = 1; i < command.arguments.size(); ++i) {
    const std::string& word = command.arguments[i];
    const auto begins_it = [&](const char* option) { return word.starts_with(option); };
    if (std::ranges::any_of(kLeftOut, begins_it) || Contains(word, "-ssl")) continue;
    text += " " + ShellQuote(word);
    if (!word.starts_with("--") && i + 1 < command.arguments.size()) return text + " ...";
  }
  return text;
}

SandboxSettings SettingsForRestore(const Trial& trial) {
  SandboxSettings settings = trial.topology().SettingsOfSpare();
  // The first server has taken these routines already.
  settings.options.emplace_back("loose_log_bin_trust_function_creators=1");
  // With that, the definers' grant could have no wildcard.
  if (trial.server().info().settings.IsOn("partial_revokes") ||
      settings.config_options.Find("partial_revokes") != nullptr)
    settings.options.emplace_back("partial_revokes=OFF");
  return settings;
}

void PrepareForRestore(Server& empty, const CatalogSpec& spec, const CatalogContents& contents) {
  Connection& admin = empty.admin();
  std::set<std::string> definers;
  for (const auto& [number, schema] : contents) {
    ThrowIfInterrupted();
    if (schema) definers.insert(schema->definers.begin(), schema->definers.end());
    if (spec.layout == Layout::kGeneral)
      admin.Execute(InSchema(kCreateTablespaceSql, spec.SchemaName(number)));
  }
  if (definers.empty()) return;
  RenameAdministrator(admin);
  const std::string schemas = QuoteName(AsPattern(spec.prefix + "_") + "%");
  for (const std::string& definer : definers)
    admin.Execute(fmt::format("GRANT ALL ON {}.* TO {}", schemas, CreateDefiner(admin, definer)));
}

void Dump::Check(const CatalogSpec& spec, const ServerFacts& facts) const {
  const ServerProgram program = SandboxSurvey(facts.sandbox.value_or(facts.spare)).program;
  if (const std::string series = facts.server->dialect.Series(); program.dialect.Series() != series)
    throw Refusal(
        "a dump of {0} takes the programs of that series, and {1} is {2}; name a {0} with --mysqld",
        series, program.path.string(), program.dialect.Name());
  ToolsOfServer(program, spec);
}

Phase Dump::Begin(Trial& trial) const {
  const DumpTools tools =
      ToolsOfServer(ServerProgram::Find(trial.topology().SettingsOfSpare().program), trial.spec());
  const auto dump = [tools, &server = trial.server()](Client& /*client*/) {
    const ToolLogin login(server.endpoint());
    RunTool(tools.dump(login, "/dev/null"), server);
  };
  return {.title = "Dumping", .lead = Once("dump", dump)};
}

}  // namespace mtbench
