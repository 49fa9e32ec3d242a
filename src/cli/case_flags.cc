#include "cli/case_flags.h"

#include "cli/common_flags.h"
#include "cli/manual.h"
#include "cli/server_option_flags.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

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
                           .options = ReadServerOptions(arguments),
                           .cpus = arguments.Find(flag::kServerCpus).value_or(CpuList())};
  if (settings.program)
    settings.program = ResolveServerProgram(*settings.program, flag::kMysqld.name);
  if (settings.folder && settings.parent)
    throw UsageError("--sandbox-parent is for temporary sandboxes; leave it or --sandbox out");
  return settings;
}

CatalogRequest ReadCatalog(const Arguments& arguments, const SchemaFile& file) {
  // No default is filled in: a manifest comes first.
  CatalogRequest request{.prefix = arguments.Get(flag::kPrefix),
                         .tables = arguments.Find(flag::kTables),
                         .tenants = arguments.Find(flag::kTenants),
                         .tables_per_schema = arguments.Find(flag::kTablesPerSchema),
                         .layout = kLayouts.Find(kLayoutChoices.Name(arguments.Get(flag::kLayout))),
                         .engine = arguments.Find(flag::kEngine),
                         .contents = arguments.Find(flag::kShape).value_or(file.sketch),
                         .script = file.script,
                         .rows = arguments.Find(flag::kTenantRows).value_or(0),
                         .accounts = arguments.IsOn(flag::kTenantAccounts)};
  if (request.tables && request.tenants)
    throw UsageError("--tables and --tenants both give the size; give one of them");
  if (file.sketch && file.sketch->is_series && !request.engine) {
    if (const std::string& named = file.sketch->tables[0].text.engine; !named.empty())
      request.engine = named;
  }
  if (request.engine && !IsPlainName(*request.engine)) {
    throw UsageError("'{}' is not the name of an engine, such as InnoDB or MyISAM",
                     *request.engine);
  }
  return request;
}

// Every case gets the source's settings, so that the modes of a list share one server.
void ReadReplica(const Arguments& arguments, const Mode& mode, Case& test) {
  if (!arguments.IsOn(kReplicaFlag)) return;
  ServerOptions& options = test.sandbox.options;
  options.insert(options.begin(), {"log_bin=binlog", "server_id=1"});
  if (options.Find("log_bin")->IsOn() == false)
    throw UsageError(
        "--replica needs the binary log; leave out the server option that turns it off");
  if (mode.company != Company::kNone)
    test.replica = ReplicaRequest{arguments.Find(kReplicaThreadsFlag)};
}

}  // namespace

Case MakeCase(const Combination& combination, const SchemaFile& file,
              std::vector<std::string>& warnings) {
  const Arguments& arguments = combination.arguments;
  const Mode& mode = ReadMode(arguments);
  const std::shared_ptr<const Strategy> strategy = mode.make(arguments);
  const bool takes_operations = mode.company == Company::kReplicaAndOperations;
  Case made{.mode = std::string(mode.name),
            .strategy = strategy,
            .operations = takes_operations ? ReadOperations(arguments, strategy->load().value())
                                           : Operations(),
            .sandbox = ReadSandbox(arguments),
            .catalog = ReadCatalog(arguments, file),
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
    if (made.catalog.contents || made.catalog.rows > 0) {
      throw UsageError(
          "--mode {} has tables of its own; leave --shape, --ddl, --tenant and --tenant-rows out",
          mode.name);
    }
    made.catalog.contents = shape;
  }
  if (file.script)
    std::ranges::copy(InFile(file.script->origin(), file.script->preview().notes),
                      std::back_inserter(warnings));
  for (const auto& part : made.Parts())
    std::ranges::copy(part->Omissions(), std::back_inserter(warnings));

  ReadReplica(arguments, mode, made);
  ReconcileServerOptions(made, warnings);
  return made;
}

}  // namespace mtbench
