#include "cli/common_flags.h"
#include "cli/printouts.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr size_t kMaxCases = 1000;

// One thing that varies.
struct Axis {
  const AnyFlag* flag;
  std::string key;
  Strings values;
  bool is_paired = false;
};

std::vector<Axis> FindAxes(const Arguments& arguments) {
  std::vector<Axis> axes;
  for (const std::string& option : arguments.All(flag::kVaryOption)) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos || ServerOption(option).HoldsSecret())
      throw UsageError(
          "--vary-option takes NAME=A,B,..., and no secret: its values go into the names of rows");
    axes.push_back(
        {&flag::kServerOption, option.substr(0, equals), Split(option.substr(equals + 1), ',')});
  }
  // From the dearest to change to the cheapest. Modes are last, since they share one catalog.
  FlagList flags = {&flag::kProfiled,   &flag::kMysqld, &flag::kSandboxParent,
                    &flag::kDurability, &flag::kEngine, &flag::kShape,
                    &flag::kLayout,     &flag::kTables, &flag::kTenants};
  Extend(flags, ModeFlags());
  Extend(flags, {&flag::kThreads, &flag::kMode});
  for (const AnyFlag* flag : flags) {
    if (flag->arity == Arity::kList && arguments.All(*flag).size() > 1)
      axes.push_back({flag, std::string(flag->name), arguments.All(*flag)});
  }
  return axes;
}

void ChooseSides(std::vector<Axis>& axes) {
  const auto paired = std::ranges::find_if(
      axes, [](const Axis& axis) { return axis.values.size() == 2 && axis.flag != &flag::kMode; });
  if (paired == axes.end())
    throw UsageError(
        "--paired needs a list of two values, and no more, such as `--mysqld OLD,NEW`, `--layout "
        "file,system` or `--vary-option NAME=A,B`");
  paired->is_paired = true;
}

void Check(const Axis& axis) {
  for (const std::string& value : axis.values) {
    if (value.size() == 3 && value[0] == '0' && ParseCount(value))
      throw UsageError("commas make a list for --{}; write a million as 1000000, 1M or 1_000_000",
                       axis.key);
  }
  if (axis.is_paired && axis.flag == &flag::kMysqld) return;  // A program may meet itself.
  if (std::set(axis.values.begin(), axis.values.end()).size() != axis.values.size())
    throw UsageError(
        "a value stands twice in the list for {}; to repeat cases, use --benchmark_repetitions",
        axis.key);
}

Combination With(Combination combination, const Axis& axis, size_t place) {
  const std::string& value = axis.values[place];
  if (axis.is_paired) combination.side = place;
  Strings values = {value};
  if (axis.flag == &flag::kServerOption) {
    values = combination.arguments.All(flag::kServerOption);
    values.push_back(axis.key + "=" + value);
  }
  combination.arguments.Set(*axis.flag, values);
  // A slash would start the next part of a row's name.
  std::string label = ReplaceAll(value.substr(value.starts_with('/') ? 1 : 0), "/", "_");
  if (place > 0 && value == axis.values[0]) label += "_again";
  if (axis.flag != &flag::kMode) combination.varied.emplace_back(axis.key, label);
  return combination;
}

constexpr std::string_view kFilePerTable = "innodb_file_per_table";

std::string ReadServerOption(std::string_view option) {
  option = Trim(option);
  if (option.starts_with("--")) option.remove_prefix(2);
  const std::string name = ReplaceAll(ToLower(Trim(option.substr(0, option.find('=')))), "-", "_");
  if (!IsPlainName(ReplaceAll(name, ".", ""))) {
    // What follows a space or a colon may be a secret.
    throw UsageError(
        "--server-option takes NAME=VALUE or NAME, unlike the one that starts with '{}'",
        name.substr(0, name.find_first_of(" \t:")));
  }
  if (ServerOption(name).IsReserved())
    throw UsageError(
        "the sandbox sets {} itself, to stay private and within its folder; see --sandbox and "
        "--page-size, or start a server of your own",
        name);
  return Contains(option, "=")
             ? fmt::format("{}={}", name, ServerOption(std::string(option)).value())
             : name;
}

// What takes the place of `setting` in this case, if anything does.
std::optional<std::string> Overruler(const Case& test, std::string_view setting) {
  // A tenant's script starts with the server's defaults, as it would in the mysql client.
  const SharedScript script = test.catalog.script();
  if (script && script->use() == ScriptUse::kTenant &&
      (setting == "sql_mode" || setting == "default_storage_engine"))
    return std::nullopt;
  if (IsSetInEverySession(setting)) return "mtbench sets it in each of its sessions";
  if (test.needs.use == CatalogUse::kNone) return std::nullopt;
  if (setting == "default_storage_engine") return "--engine decides that";
  if (!script && (setting == "character_set_server" || setting == "collation_server"))
    return "the built-in shapes are utf8mb4; tables from --ddl or --tenant would follow it";
  return std::nullopt;
}

// So that no option is overruled in silence by what mtbench sets itself.
void WarnOfOverruledOptions(Case& test, Strings& warnings) {
  for (const auto& [setting, reason] : ReconcileOptions(test, test.sandbox.options)) {
    if (test.Varies(setting))
      throw UsageError("varying {} would measure the same each time: {}", setting, reason);
    warnings.push_back(fmt::format("the server option {} has no effect: {}", setting, reason));
  }
}

const Mode& ReadMode(const Arguments& arguments) {
  if (const auto name = arguments.Find(flag::kMode)) return *FindMode(FindTopic(*name).name);
  throw UsageError("say what to measure, such as `--mode create --tables 1000`; see --help");
}

SandboxSettings ReadSandbox(const Arguments& arguments) {
  SandboxSettings settings{.folder = arguments.Find(flag::kSandbox),
                           .parent = arguments.Find(flag::kSandboxParent),
                           .program = arguments.Find(flag::kMysqld),
                           .durability = arguments.Get(flag::kDurability),
                           .page_size = arguments.Find(flag::kPageSize),

                           .cpus = arguments.Find(flag::kServerCpus).value_or(CpuList())};
  settings.options.Add(Map(arguments.All(flag::kServerOption), ReadServerOption));
  if (settings.program)
    settings.program = ResolveServerProgram(*settings.program, flag::kMysqld.name);
  if (settings.folder && settings.parent)
    throw UsageError("--sandbox-parent is for temporary sandboxes; leave it or --sandbox out");
  return settings;
}

CatalogRequest ReadCatalog(const Arguments& arguments, const SchemaFiles& files) {
  // No default is filled in: a manifest comes first.
  CatalogRequest request{
      .prefix = arguments.Get(flag::kPrefix),
      .tables = arguments.Find(flag::kTables),
      .tenants = arguments.Find(flag::kTenants),
      .tables_per_schema = arguments.Find(flag::kTablesPerSchema),
      .layout = kLayouts.Find(kLayoutChoices.Name(arguments.Get(flag::kLayout))),
      .engine = arguments.Find(flag::kEngine),
      .classes = files.classes,
      .mix = arguments.Find(flag::kTenantMix),
      .workload = arguments.Find(flag::kTenant) ? files.workload.script : nullptr,
      .rows = arguments.Find(flag::kTenantRows).value_or(RowCounts()),
      .accounts = arguments.IsOn(flag::kTenantAccounts)};
  if (request.tables && request.tenants)
    throw UsageError("--tables and --tenants both give the size; give one of them");
  if (const auto shape = arguments.Find(flag::kShape)) request.classes = {TenantClass::Of(*shape)};
  if (!files.classes.empty() && files.classes[0].contents->is_series && !request.engine) {
    if (const std::string& named = files.classes[0].contents->tables[0].text.engine; !named.empty())
      request.engine = named;
  }
  if (request.engine && !IsPlainName(*request.engine))
    throw UsageError("'{}' is not the name of an engine, such as InnoDB or MyISAM",
                     *request.engine);
  return request;
}

// Every case gets the source's settings, so that the modes of a list share one server.
void ReadReplica(const Arguments& arguments, const Mode& mode, Case& test) {
  ServerOptions& options = test.sandbox.options;
  if (test.needs.binary_log) options.insert(options.begin(), "loose_binlog_format=ROW");
  if (test.needs.binary_log || arguments.IsOn(kReplicaFlag))
    options.insert(options.begin(), {"log_bin=binlog", "server_id=1"});
  if (!arguments.IsOn(kReplicaFlag)) return;
  if (options.Find("log_bin")->IsOn() == false)
    throw UsageError(
        "--replica needs the binary log; leave out the server option that turns it off");
  if (mode.company != Company::kNone)
    test.replica = ReplicaRequest{arguments.Find(kReplicaThreadsFlag)};
}

}  // namespace

std::vector<Combination> Combine(const Arguments& arguments) {
  std::vector<Combination> combinations = {{arguments, {}}};
  std::vector<Axis> axes = FindAxes(arguments);
  if (arguments.IsOn(flag::kPaired)) ChooseSides(axes);
  for (const Axis& axis : axes) {
    Check(axis);
    if (combinations.size() * axis.values.size() > kMaxCases)
      throw UsageError("the lists make more than {} cases; shorten them", kMaxCases);
    std::vector<Combination> longer;
    for (const Combination& combination : combinations) {
      for (size_t i = 0; i < axis.values.size(); ++i) longer.push_back(With(combination, axis, i));
    }
    combinations = std::move(longer);
  }
  return combinations;
}

Labels ReconcileOptions(Case& test, const ServerOptions& options) {
  Labels overruled;
  for (const ServerOption& option : options) {
    if (const auto reason = Overruler(test, option.setting()))
      overruled.emplace_back(option.setting(), *reason);
  }
  const ServerOption* last = options.Find(kFilePerTable);
  if (last == nullptr || !last->IsOn() || test.needs.use == CatalogUse::kNone) return overruled;

  CatalogRequest& catalog = test.catalog;
  const Layout implied = last->IsOn() == true ? Layout::kFile : Layout::kSystem;
  if (catalog.engine && !EqualsIgnoreCase(*catalog.engine, kInnoDb)) {
    overruled.emplace_back(kFilePerTable, "the tables are not InnoDB's");
  } else if (catalog.layout.value_or(implied) != implied) {
    overruled.emplace_back(kFilePerTable, "--layout decides that; leave one of them out");
  } else {
    (test.Varies(kFilePerTable) ? catalog.layout : catalog.implied_layout) = implied;
  }
  return overruled;
}

Case MakeCase(const Combination& combination, const SchemaFiles& files, Strings& warnings) {
  const Arguments& arguments = combination.arguments;
  const Mode& mode = ReadMode(arguments);
  const std::shared_ptr<const Strategy> strategy = mode.make(arguments);
  const bool takes_operations = mode.company == Company::kReplicaAndOperations;
  Case made{.mode = std::string(mode.name),
            .strategy = strategy,
            .operations = takes_operations ? ReadOperations(arguments, strategy->load().value())
                                           : Operations(),
            .sandbox = ReadSandbox(arguments),
            .catalog = ReadCatalog(arguments, files),
            .threads = arguments.Find(flag::kThreads).value_or(mode.default_threads),
            .varied = combination.varied,
            .side = combination.side,
            .is_profiled = arguments.Get(flag::kProfiled) == YesOrNo::kYes};
  if (made.workers() < made.threads) {
    made.threads = made.workers();
    if (arguments.Has(flag::kThreads))
      warnings.push_back(
          fmt::format("--connections {0} has work for only {0} of the --threads", made.threads));
  }
  if (const SharedTemplate& shape = made.traits.shape) {
    if (arguments.IsOptional(flag::kTenant)) {
      warnings.push_back(
          fmt::format("--mode {} has tables of its own, and not the twin's", mode.name));
      made.catalog.mix.reset();
    } else if (!made.catalog.classes.empty() || made.catalog.rows.any()) {
      throw UsageError(
          "--mode {} has tables of its own; leave --shape, --ddl, --tenant and --tenant-rows out",
          mode.name);
    }
    made.catalog.classes = {TenantClass::Of(shape)};
  }
  Extend(warnings, files.notes);
  for (const auto& part : made.Parts()) Extend(warnings, part->Omissions());

  ReadReplica(arguments, mode, made);
  WarnOfOverruledOptions(made, warnings);
  return made;
}

}  // namespace mtbench
