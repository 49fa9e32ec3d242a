#include "cli/case_flags.h"

#include "mtbench/catalog/ddl_reader.h"

#include "cli/common_flags.h"
#include "cli/server_option_flags.h"

namespace mtbench {
namespace {

const Mode& ReadMode(const Arguments& arguments) {
  if (const Mode* mode = FindMode(arguments.Find(flag::kMode).value_or(""))) return *mode;
  std::vector<std::string> names;
  for (const Mode& mode : Modes()) names.emplace_back(mode.name);
  if (arguments.Has(flag::kMode)) throw arguments.Wrong(flag::kMode, "one of " + Join(names, ", "));
  throw UsageError("say what to measure, such as `--mode create --tables 1000`; see --help");
}

SandboxSettings ReadSandbox(const Arguments& arguments) {
  SandboxSettings settings{.folder = arguments.Find(flag::kSandbox),
                           .parent = arguments.Find(flag::kSandboxParent),
                           .program = arguments.Find(flag::kMysqld),
                           .durability = arguments.Get(flag::kDurability),
                           .page_size = arguments.Find(flag::kPageSize),
                           .options = ReadServerOptions(arguments),
                           .cpus = arguments.Find(flag::kServerCpus).value_or(CpuList())};
  if (settings.program) settings.program = ResolveServerProgram(*settings.program);
  if (settings.folder && settings.parent)
    throw UsageError("--sandbox-parent is for temporary sandboxes; leave it or --sandbox out");
  return settings;
}

UserTable ReadDdlFile(const fs::path& file) {
  const std::string text = ReadUserText(file, "--ddl file");
  try {
    if (Printable(text) != text)
      throw UsageError(
          "it is not UTF-8 text; dump it with --default-character-set=utf8mb4 --no-data");
    return ReadCreateTable(text);
  } catch (const UsageError& error) {
    throw UsageError("cannot use {}: {}", file.string(), error.what());
  }
}

CatalogRequest ReadCatalog(const Arguments& arguments, std::vector<std::string>& warnings) {
  // No default is filled in: a manifest comes first.
  CatalogRequest request{.prefix = arguments.Get(flag::kPrefix),
                         .tables = arguments.Find(flag::kTables),
                         .tables_per_schema = arguments.Find(flag::kTablesPerSchema),
                         .layout = kLayouts.Find(kLayoutChoices.Name(arguments.Get(flag::kLayout))),
                         .engine = arguments.Find(flag::kEngine),
                         .shape = arguments.Find(flag::kShape)};
  if (const auto file = arguments.Find(flag::kDdl)) {
    if (request.shape)
      throw UsageError("--ddl and --shape both say what a table looks like; give one of them");
    const UserTable table = ReadDdlFile(*file);
    request.shape = table.shape;
    if (!request.engine) request.engine = table.engine;
    warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
  }
  if (request.engine && !IsPlainName(*request.engine)) {
    throw UsageError("'{}' is not the name of an engine, such as InnoDB or MyISAM",
                     *request.engine);
  }
  return request;
}

}  // namespace

Case MakeCase(const Combination& combination, std::vector<std::string>& warnings) {
  const Arguments& arguments = combination.arguments;
  const Mode& mode = ReadMode(arguments);
  const std::shared_ptr<const Workload> workload = mode.make(arguments);
  Case made{.mode = std::string(mode.name),
            .workload = workload,
            .needs = workload->needs(),
            .sandbox = ReadSandbox(arguments),
            .catalog = ReadCatalog(arguments, warnings),
            .threads = arguments.Find(flag::kThreads).value_or(mode.default_threads),
            .varied = combination.varied};
  if (const std::optional<Shape>& shape = made.needs.shape) {
    if (made.catalog.shape)
      throw UsageError("--mode {} has tables of its own; leave --shape and --ddl out", mode.name);
    made.catalog.shape = shape;
  }
  ReconcileServerOptions(made, warnings);
  return made;
}

}  // namespace mtbench
