#include <unistd.h>

#include "modes/operations.h"

namespace mtbench {
namespace {

// Half of what the kernel allows a command line, which leaves room for the environment.
uint64_t MostSchemasToName(const CatalogSpec& spec) {
  const size_t each = spec.SchemaName(spec.schemas()).size() + 1 + sizeof(char*);
  return static_cast<uint64_t>(sysconf(_SC_ARG_MAX)) / 2 / each;
}

}  // namespace

DumpTools ToolsOfServer(const ServerProgram& program, const CatalogSpec& spec, bool with_history) {
  if (spec.schemas() > MostSchemasToName(spec))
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
    if (with_history) options.emplace_back("loose-dump-history");
    // By default, MySQL 5.7's tool loses characters of four bytes.
    options.emplace_back("default-character-set=utf8mb4");
    Extend(options, {"result-file=" + file.string(), "single-transaction", "routines", "events",
                     "hex-blob", "no-tablespaces", "databases"});
    Command command = login.For(tool, dialect, options);
    for (uint64_t schema = 0; schema < spec.schemas(); ++schema)
      command.arguments.push_back(spec.SchemaName(schema));
    return command;
  };
  const auto restore = [=, tool = program.FindTool(Tool::kClient)](const ToolLogin& login,
                                                                   const fs::path& file) {
    // In binary mode, it runs no command of its own that may stand in the file.
    Command command = login.For(tool, dialect, {"binary-mode"});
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

// A client echoes the statement that failed between two rules, and an error quotes values.
void RunDumpTool(const Command& command, const Server& server) {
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
    RunDumpTool(tools.dump(login, "/dev/null"), server);
  };
  return {.title = "Dumping", .lead = Once("dump", dump)};
}

}  // namespace mtbench
