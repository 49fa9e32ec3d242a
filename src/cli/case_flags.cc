#include "mtbench/cli/case_flags.h"

#include <algorithm>
#include <bit>

#include "mtbench/catalog/ddl_reader.h"
#include "mtbench/cli/common_flags.h"

#include "server_option_flags.h"

namespace mtbench {
namespace {

const Mode& ReadMode(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Mode& mode : Modes()) {
    if (EqualsIgnoreCase(mode.name, arguments.Text(flag::kMode).value_or(""))) return mode;
    names.emplace_back(mode.name);
  }
  if (arguments.Has(flag::kMode)) throw arguments.Wrong(flag::kMode, "one of " + Join(names, ", "));
  throw UsageError("say what to measure, such as `--mode create --tables 1000`; see --help");
}

SandboxSettings ReadSandbox(const Arguments& arguments) {
  SandboxSettings settings{
      .folder = arguments.Path(flag::kSandbox),
      .parent = arguments.Path(flag::kSandboxParent),
      .program = arguments.Path(flag::kMysqld),
      .durability = arguments.Choice(flag::kDurability, kDurabilities).value_or(Durability::kFull),
      .page_size = arguments.Bytes(flag::kPageSize),
      .options = ReadServerOptions(arguments),
      .cpus = ReadCpus(arguments, flag::kServerCpus)};
  if (settings.program) settings.program = ResolveServerProgram(*settings.program);
  if (settings.folder && settings.parent)
    throw UsageError("--sandbox-parent is for temporary sandboxes; leave it or --sandbox out");
  if (const auto size = settings.page_size;
      size && (!std::has_single_bit(*size) || *size < 4 * kKiB || *size > 64 * kKiB)) {
    throw arguments.Wrong(flag::kPageSize, "4k, 8k, 16k, 32k or 64k");
  }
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
  CatalogRequest request;
  request.prefix = arguments.Text(flag::kPrefix).value_or(request.prefix);
  if (!IsValidPrefix(request.prefix)) {
    throw arguments.Wrong(
        flag::kPrefix,
        "up to 40 lower-case letters, digits and underscores, starting with a letter");
  }
  request.tables = arguments.Count(flag::kTables, 1, kMostTables);
  request.tables_per_schema = arguments.Count(flag::kTablesPerSchema, 1, kMostTables);
  if (const std::string layout = arguments.Text(flag::kLayout).value_or("auto");
      !EqualsIgnoreCase(layout, "auto")) {
    request.layout = kLayouts.Find(layout);
    if (!request.layout) throw arguments.Wrong(flag::kLayout, "one of auto, " + kLayouts.List());
  }
  request.engine = arguments.Text(flag::kEngine);
  if (const auto name = arguments.Text(flag::kShape)) {
    request.shape = FindShape(*name);
    if (!request.shape) throw arguments.Wrong(flag::kShape, "one of " + ListShapes());
  }
  if (const auto file = arguments.Path(flag::kDdl)) {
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
  constexpr uint64_t kMostThreads = 4096;
  const Arguments& arguments = combination.arguments;
  const Mode& mode = ReadMode(arguments);
  Case made{
      .mode = &mode,
      .workload = mode.make(arguments),
      .sandbox = ReadSandbox(arguments),
      .catalog = ReadCatalog(arguments, warnings),
      .threads = arguments.Count(flag::kThreads, 1, kMostThreads).value_or(mode.default_threads),
      .varied = combination.varied};
  if (const std::optional<Shape> shape = made.workload->needs().shape) {
    if (made.catalog.shape)
      throw UsageError("--mode {} has tables of its own; leave --shape and --ddl out", mode.name);
    made.catalog.shape = shape;
  }
  ReconcileServerOptions(made, warnings);
  return made;
}

CpuList ReadCpus(const Arguments& arguments, const Flag& flag) {
  if (!arguments.Has(flag)) return {};
  const std::optional<CpuList> cpus = ParseCpuList(*arguments.Text(flag));
  const CpuList allowed = AllowedCpus();
  if (!cpus || !std::includes(allowed.begin(), allowed.end(), cpus->begin(), cpus->end())) {
    throw arguments.Wrong(flag,
                          fmt::format("a list of CPUs from those that this process may use ({})",
                                      FormatCpuList(allowed)));
  }
  return *cpus;
}

}  // namespace mtbench
