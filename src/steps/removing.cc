#include <unistd.h>

#include "mtbench/server/tablespace_files.h"
#include "mtbench/steps/lifecycle.h"
#include "steps/copy_sources.h"
#include "steps/spread_work.h"

namespace mtbench {
namespace {

// When MariaDB gives a table a second trigger beside other DDL, it sometimes forgets its copy of
// the table's trigger file, and later cannot drop the schema. It removes that copy when it next
// makes one. So this has it make one for each table that the schema had. The schema must be empty.
void ShedTriggerCopies(Trial& trial, uint64_t schema) {
  if (trial.server().dialect().has_data_dictionary()) return;
  const CatalogSpec& spec = trial.spec();
  Connection& admin = trial.server().admin();
  const uint64_t end = std::min(spec.tables, spec.FirstTableOf(schema + 1));
  for (uint64_t table = spec.FirstTableOf(schema); table < end; ++table) {
    ThrowIfInterrupted();
    const std::string name = spec.FullName(table);
    if (admin.Send(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY)", name)).error != 0) continue;
    for (const char* event : {"INSERT", "UPDATE"})
      admin.Send(fmt::format("CREATE TRIGGER {0}.mtbench_{1} BEFORE {1} ON {2} FOR EACH ROW DO 0",
                             spec.SchemaName(schema), event, name));
    admin.Execute("DROP TABLE " + name);
  }
}

constexpr FindingKind kLatencyOfSchemas{"latency_is", "Latency is",
                                        "that of a whole DROP DATABASE"};
constexpr auto kFewerDropped = CaveatKind(
    "fewer_dropped", "Size", "only {dropped} of the {tables} tables in the row's name existed");
constexpr FindingKind kAllDropped{"all_dropped", "Checked",
                                  "the server lists none of the catalog's tables any more"};

constexpr auto kKept = WarningKind("kept", "kept {count} {kind}(s), {names}: {reason}");
constexpr auto kKeptManifest =
    WarningKind("kept_manifest_schema", "kept schema {schema}: {reason}");
constexpr auto kKeptAccount = WarningKind(
    "kept_account", "kept the temporary account {account}, and its record in schema {schema}",
    "run --mode drop with an account that has CREATE USER");
constexpr auto kStillPurging = WarningKind(
    "still_purging", "the server was still purging after a minute, which may slow the next case");

constexpr std::string_view kWhyKept =
    "it holds a table or a file that mtbench did not make, or the account lacks EXECUTE and EVENT "
    "to see that it holds no routine. Once that is mended, --mode drop removes it";

// Without the triggers, which go with their tables.
using ObjectsByClass = std::vector<std::vector<SchemaObject>>;

ObjectsByClass OwnObjects(Trial& trial) {
  ObjectsByClass own;
  for (const TenantClass& each : trial.spec().classes()) {
    std::erase_if(own.emplace_back(trial.catalog().OwnObjects(*each.contents)),
                  [](const SchemaObject& object) { return object.kind == ObjectKind::kTrigger; });
  }
  return own;
}

bool TryToSend(Client& client, std::string_view sql) {
  return client.connection().Send(sql).error == 0;
}

bool IsEmpty(Connection& admin, const std::string& schema) {
  return !admin.Value("SHOW TABLES FROM " + schema) && !MayHoldPrograms(admin, schema);
}

// A file that the server does not know keeps a schema, after its tables have gone, and on MariaDB
// its mark too. So it is marked again then.
bool DropSchema(Client& client, std::string_view drop, std::string_view mark) {
  if (client.RunUnless(ErrorKind::kNotEmpty, drop)) return true;
  client.Run(mark);
  return false;
}

// Drops whole schemas, and counts their tables as its operations. It looks into each one just
// before it drops it, and goes table by table through one that holds anything else.
class SchemaDropper {
 public:
  SchemaDropper(const CatalogSpec& spec, const Dialect& dialect, ObjectsByClass own, Client& client,
                WorkQueue& schemas, bool reconnect)
      : spec_(spec),
        own_(std::move(own)),
        client_(client),
        schemas_(schemas),
        reconnect_(reconnect),
        mark_schema_(spec.Template(MarkSchemaSql(dialect))) {}

  StepResult operator()() {
    const std::optional<uint64_t> table = tables_.NextFrom(next_table_);
    if (!table && !whole_) return LookIntoNextSchema();
    if (reconnect_) client_.connection().Reopen();
    if (whole_) {
      const uint64_t first = spec_.FirstTableOf(schema_);
      DropSchema(client_, drop_schema_.For(first), mark_schema_.For(first));
      whole_ = false;
      return {.succeeded = static_cast<uint32_t>(std::exchange(tables_, {}).size())};
    }
    next_table_ = *table + 1;
    return client_.RunUnless(ErrorKind::kMissing, drop_table_.For(*table)) ? kOneOperation
                                                                           : kNoOperation;
  }

 private:
  const std::vector<SchemaObject>& own() const { return own_[spec_.numbering().ClassOf(schema_)]; }

  StepResult LookIntoNextSchema() {
    const std::optional<uint64_t> schema = schemas_.Next();
    if (!schema) return kFinished;
    schema_ = *schema;
    SchemaContent content =
        ListSchema(client_.connection(), spec_, schema_, Listing::kNamesAndTypes);
    const auto is_own = [&](const SchemaObject& object) { return Includes(own(), object); };
    whole_ = std::ranges::all_of(content.others, is_own) &&
             !MayHoldPrograms(client_.connection(), spec_.SchemaName(schema_), own());
    tables_ = std::move(content.own_tables);
    if (!whole_) DropOwnObjects(content.others);
    return kNoOperation;
  }

  void DropOwnObjects(const std::vector<SchemaObject>& listed) {
    // An account that may not drop routines could not make this one.
    TryToSend(client_, fmt::format("DROP PROCEDURE {}.{}", spec_.SchemaName(schema_), kLastMark));
    for (const SchemaObject& object : own()) {
      // A table, a view and a sequence can have taken each other's name.
      if (IsProgram(object.kind) || Includes(listed, object))
        client_.Run(InSchema(DropObjectSql(object), spec_.SchemaName(schema_)));
    }
  }

  const CatalogSpec& spec_;
  ObjectsByClass own_;
  Client& client_;
  WorkQueue::Cursor schemas_;
  bool reconnect_;
  StatementWriter<> drop_schema_{spec_.Template(kDropSchemaSql)};
  StatementWriter<> mark_schema_;
  StatementWriter<> drop_table_{spec_.Template(kDropTableSql)};
  uint64_t schema_ = 0;
  bool whole_ = false;
  IndexSet tables_;
  uint64_t next_table_ = 0;
};

Phase DropSchemas(Trial& trial, const IndexSet& schemas, bool reconnect) {
  const auto queue = std::make_shared<WorkQueue>(schemas);
  queue->KeepShare(trial.share(), trial.workers());
  const auto make_step = [&trial, queue, reconnect, own = OwnObjects(trial)](
                             Client& client, size_t /*worker*/) -> Step {
    return SchemaDropper(trial.spec(), trial.server().dialect(), own, client, *queue, reconnect);
  };
  return {.title = "Dropping schemas", .lead = {.make_step = make_step}};
}

void DropUnfinishedImports(Trial& trial) {
  const CatalogSpec& spec = trial.spec();
  if (!spec.AnyTemplate(&SchemaTemplate::has_originals)) return;
  Connection session(trial.server().endpoint());
  session.CheckForeignKeys(false);
  trial.catalog().inventory().schemas.ForEach([&](uint64_t schema) {
    for (const TemplateTable& table : spec.TemplateOf(schema).tables) {
      const auto files = ImportPath(trial.server(), spec.SchemaName(schema), table);
      if (!files || !IsImportUnfinished(*files)) continue;
      session.Execute(fmt::format("DROP TABLE IF EXISTS {}.{}", spec.SchemaName(schema),
                                  QuoteName(table.name)));
      RemoveTablespaceFiles(*files);
    }
  });
}

Phase Dropping(Trial& trial, const RemovalOptions& options) {
  DropUnfinishedImports(trial);
  const Inventory& present = trial.catalog().inventory();
  if (options.by == DropBy::kTable) return RemovalWork{options, present.tables}.ShareOf(trial);
  if (!trial.server().dialect().has_data_dictionary())
    trial.Prepare(AsAdmin(
        EachSchema(trial, "Marking schemas", present.schemas,
                   fmt::format("CREATE PROCEDURE {{schema}}.{}() DO 0", kLastMark), TryToSend)));
  Phase phase = RemovalWork{options, present.schemas}.ShareOf(trial);
  if (!present.tables.empty()) phase.lead.operations = present.tables.size();
  return phase;
}

// A record would outlast its schema if the run were killed, and so pass for proof of whichever
// schema took the name next. A mark goes with its schema.
void TradeRecordsForMarks(Trial& trial) {
  Catalog& catalog = trial.catalog();
  const IndexSet unmarked = catalog.inventory().schemas.Without(catalog.inventory().marked);
  if (unmarked.empty()) return;
  const Phase phase = EachSchema(trial, "Marking schemas", unmarked,
                                 MarkSchemaSql(trial.server().dialect()), TryToSend);
  if (trial.Prepare(AsAdmin(phase)).operations == unmarked.size())
    catalog.manifest().ForgetAllSchemas();
}

void WarnOfKept(Trial& trial, std::string_view kind, const IndexSet& kept,
                std::string_view reason) {
  constexpr size_t kMostNamed = 10;
  Strings names;
  kept.ForEach([&](uint64_t schema) {
    if (names.size() < kMostNamed) names.push_back(trial.spec().SchemaName(schema));
  });
  if (names.empty()) return;
  trial.recorder().Warn(
      kKept("count"_a = kept.size(), "kind"_a = kind,
            "names"_a = (kept.size() > kMostNamed ? "such as " : "") + Join(names, ", "),
            "reason"_a = reason));
}

void WarnOfOccupied(Trial& trial, const IndexSet& schemas) {
  const std::optional<uint64_t> first = schemas.NextFrom(0);
  if (!first) return;
  const std::string schema = trial.spec().SchemaName(*first);
  const std::vector<SchemaObject> objects = ListObjects(trial.server().admin(), schema);
  WarnOfKept(trial, "schema", schemas,
             objects.empty() ? std::string(kWhyKept)
                             : fmt::format("it holds what the manifest does not name, such as "
                                           "{}.{}. Once that is gone, --mode drop removes it",
                                           schema, objects.front().name));
}

// Of mtbench's own schemas. Gives those that stay.
IndexSet DropIfEmpty(Trial& trial, const IndexSet& schemas) {
  if (schemas.empty()) return {};
  const Dialect& dialect = trial.server().dialect();
  Client admin(trial.server().endpoint());
  IndexSet kept;
  schemas.ForEach([&](uint64_t number) {
    ThrowIfInterrupted();
    const std::string schema = trial.spec().SchemaName(number);
    if (!IsEmpty(admin.connection(), schema)) return kept.Append(number);
    if (trial.catalog().stored()) ShedTriggerCopies(trial, number);
    if (!DropSchema(admin, InSchema(kDropSchemaSql, schema),
                    InSchema(MarkSchemaSql(dialect), schema)))
      return kept.Append(number);
    // It may have had one. The server drops none that holds a table.
    if (dialect.Supports(Layout::kGeneral))
      admin.connection().Send(InSchema(DropTablespaceSql(dialect), schema));
  });
  return kept;
}

// Of an earlier catalog, whose manifest has gone. Its marks still say which schemas mtbench made.
void RemoveEmptiedSchemas(Trial& trial) {
  const CatalogSpec names = CatalogSpec::OfAnySize(trial.spec().prefix);
  const Inventory listed = ListContainers(trial.server().admin(), trial.server().dialect(), names);
  WarnOfOccupied(trial, DropIfEmpty(trial, listed.marked));
}

void RemoveSchemas(Trial& trial) {
  Catalog& catalog = trial.catalog();
  const CatalogSpec& spec = trial.spec();
  TradeRecordsForMarks(trial);
  catalog.BeginChange();
  trial.Prepare(Dropping(trial, {{}, DropBy::kSchema}));
  if (spec.layout == Layout::kGeneral)
    catalog.manifest().RemoveScratch();  // It may use a tablespace.
  // A tablespace refuses to go while it holds a table, which can only be somebody else's by now.
  trial.Prepare(AsAdmin(EachSchema(trial, "Dropping tablespaces", catalog.inventory().tablespaces,
                                   DropTablespaceSql(trial.server().dialect()),
                                   SendUnless(ErrorKind::kNotEmpty))));
  if (spec.accounts)
    trial.Prepare(AsAdmin(EachSchema(trial, "Dropping accounts",
                                     catalog.inventory().foreign.MissingBelow(spec.schemas()),
                                     kDropAccountSql, Send)));

  catalog.Forget();
  const Inventory& left = catalog.inventory();
  if (!left.tables.empty())
    throw Failure("{} tables are still there, so the manifest stays; run --mode drop again",
                  left.tables.size());
  WarnOfKept(trial, "schema", left.foreign, "mtbench did not make it");
  WarnOfOccupied(trial, DropIfEmpty(trial, left.schemas));
  WarnOfKept(trial, "tablespace", left.tablespaces, kWhyKept);
}

}  // namespace

Phase RemovalWork::ShareOf(Trial& trial) const {
  Phase phase = options.by == DropBy::kSchema
                    ? DropSchemas(trial, items, options.reconnect)
                    : EachTable(trial, "Dropping tables", items, kDropTableSql,
                                SendUnless(ErrorKind::kMissing), options, trial.share());
  if (trial.spec().counts_tenants()) SuspendForeignKeys(trial, phase);
  if (!items.empty()) phase.lead.spread = SpreadOf(trial, *this);
  return AsAdmin(phase);
}

void RemoveOrphanFolder(Server& server, const std::string& schema) {
  if (!server.dialect().has_data_dictionary() || !server.local().pid) return;
  const fs::path folder = server.local().data_folder.value() / schema;
  // Only this error proves it; a schema that the account may not see gives another.
  constexpr unsigned kUnknownDatabase = 1049;
  if (IsFolder(folder) &&
      server.admin().Send("SHOW CREATE DATABASE " + QuoteName(schema)).error == kUnknownDatabase)
    rmdir(folder.c_str());
}

void RemoveOrphanFolders(Trial& trial) {
  trial.catalog()
      .inventory()
      .schemas.MissingBelow(trial.spec().schemas())
      .ForEach([&](uint64_t schema) {
        RemoveOrphanFolder(trial.server(), trial.spec().SchemaName(schema));
      });
}

Labels RemovalOptions::RowLabels() const {
  Labels labels = WalkOptions::RowLabels();
  if (by == DropBy::kSchema) labels.emplace_back("by", "schema");
  return labels;
}

std::string RemovalOptions::SampleSql() const {
  return std::string(by == DropBy::kSchema ? kDropSchemaSql : kDropTableSql);
}

Result& MeasureRemoval(Trial& trial, const std::string& phase_name, const RemovalOptions& options) {
  TradeRecordsForMarks(trial);
  Phase phase = Dropping(trial, options);
  phase.name = phase_name;
  if (trial.catalog().stored()) ObserveAsUsual(trial, phase, options);
  trial.catalog().BeginChange();
  Result& result = trial.Measure(phase);
  CountInTenants(trial.spec(), result);
  if (options.by == DropBy::kSchema) result.Add(kLatencyOfSchemas);
  if (const uint64_t dropped = result.measurement.operations; dropped < trial.spec().tables)
    result.Add(kFewerDropped("dropped"_a = dropped, "tables"_a = trial.spec().tables));

  RemoveCatalog(trial);
  result.Add(kAllDropped);
  return result;
}

void RemoveCatalog(Trial& trial) {
  Catalog& catalog = trial.catalog();
  catalog.stored() ? RemoveSchemas(trial) : RemoveEmptiedSchemas(trial);
  RemoveOrphanFolders(trial);
  catalog.manifest().RemoveScratch();
  const std::vector<Account> kept = catalog.tenant_login().Remove();
  const Fact schema = "schema"_a = trial.spec().prefix;
  for (const Account& account : kept)
    trial.recorder().Warn(kKeptAccount("account"_a = account.Sql(), schema));
  if (!catalog.Release() && kept.empty())
    trial.recorder().Warn(kKeptManifest(schema, "reason"_a = kWhyKept));
}

void AwaitPurge(Trial& trial) {
  const auto deadline = Clock::now() + 60s;
  while (IsPurging(trial.server().admin(), trial.server().dialect())) {
    ThrowIfInterrupted();
    if (Clock::now() > deadline) return trial.recorder().Warn(kStillPurging);
    std::this_thread::sleep_for(100ms);
  }
}

}  // namespace mtbench
