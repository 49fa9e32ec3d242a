#include "mtbench/workloads/removal.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/work_queue.h"
#include "mtbench/workloads/orphan_folders.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

constexpr Choices<DropBy, 2> kDropUnits{{"table", "schema"}};
constexpr std::string_view kWhyKept =
    "it holds what mtbench did not make, or the account lacks EXECUTE and EVENT to see that it "
    "does not";

// Drops whole schemas, and counts their tables as its operations. It looks into each one just
// before it drops it, and goes table by table through one that holds anything else.
class SchemaDropper {
 public:
  SchemaDropper(const CatalogSpec& spec, Client& client, WorkQueue& schemas, bool reconnect)
      : spec_(spec),
        client_(client),
        schemas_(schemas),
        reconnect_(reconnect),
        drop_schema_(SqlTemplate(spec, kDropSchemaSql)),
        drop_table_(SqlTemplate(spec, kDropTableSql)) {}

  StepResult operator()() {
    const std::optional<uint64_t> table = tables_.NextFrom(next_table_);
    if (!table && !whole_) return LookIntoNextSchema();
    if (reconnect_) client_.connection().Reopen();
    if (whole_) {
      client_.Run(drop_schema_.For(spec_.FirstTableOf(schema_)));
      whole_ = false;
      return {.succeeded = static_cast<uint32_t>(std::exchange(tables_, {}).size())};
    }
    next_table_ = *table + 1;
    return client_.RunUnless(ErrorKind::kMissing, drop_table_.For(*table)) ? kOneOperation
                                                                           : kNoOperation;
  }

 private:
  StepResult LookIntoNextSchema() {
    const std::optional<uint64_t> schema = schemas_.Next();
    if (!schema) return kFinished;
    schema_ = *schema;
    SchemaContent content =
        ListSchema(client_.connection(), spec_, schema_, Listing::kNamesAndTypes);
    whole_ = !content.has_other_tables &&
             !MayHoldPrograms(client_.connection(), spec_.SchemaName(schema_));
    tables_ = std::move(content.own_tables);
    return kNoOperation;
  }

  const CatalogSpec& spec_;
  Client& client_;
  WorkQueue::Cursor schemas_;
  bool reconnect_;
  StatementWriter drop_schema_;
  StatementWriter drop_table_;
  uint64_t schema_ = 0;
  bool whole_ = false;
  IndexSet tables_;
  uint64_t next_table_ = 0;
};

Phase DropSchemas(Bench& bench, bool reconnect) {
  const Inventory& present = bench.catalog().inventory();
  const auto queue = std::make_shared<WorkQueue>(present.schemas, 1, bench.clients().size());
  return {
      .activity = "Dropping schemas",
      .operations = present.tables.empty() ? std::nullopt : std::optional(present.tables.size()),
      .make_step = [&bench, queue, reconnect](Client& client, size_t /*worker*/) -> Step {
        return SchemaDropper(bench.spec(), client, *queue, reconnect);
      }};
}

// A tablespace refuses to go while it holds a table, which can only be somebody else's by now.
bool DropTablespace(Client& client, std::string_view sql) {
  return client.RunUnless(ErrorKind::kNotEmpty, sql);
}

}  // namespace

RemovalOptions::RemovalOptions(const Arguments& arguments)
    : WalkOptions(arguments),
      by(arguments.Choice(kDropByFlag, kDropUnits).value_or(DropBy::kTable)) {}

Labels RemovalOptions::RowLabels() const {
  Labels labels = WalkOptions::RowLabels();
  if (by == DropBy::kSchema) labels.emplace_back("by", "schema");
  return labels;
}

std::string RemovalOptions::SampleSql() const {
  return std::string(by == DropBy::kSchema ? kDropSchemaSql : kDropTableSql);
}

Result& MeasureRemoval(Bench& bench, const std::string& phase_name, const RemovalOptions& options) {
  Phase phase = options.by == DropBy::kSchema
                    ? DropSchemas(bench, options.reconnect)
                    : EachTable(bench, "Dropping tables", bench.catalog().inventory().tables,
                                kDropTableSql, SendUnless(ErrorKind::kMissing), options);
  phase.name = phase_name;
  if (bench.catalog().stored()) ObserveAsUsual(bench, phase, options);
  bench.catalog().Changed();
  Result& result = bench.Measure(phase);
  if (options.by == DropBy::kSchema)
    result.findings.push_back({"Latency is", "that of a whole DROP DATABASE"});
  if (const uint64_t dropped = result.measurement.operations; dropped < bench.spec().tables) {
    result.findings.push_back(
        {"Size", fmt::format("only {} of the {} tables in the row's name existed",
                             FormatCount(dropped), FormatCount(bench.spec().tables))});
  }
  RemoveCatalog(bench);
  result.findings.push_back({"Checked", "the server lists none of the catalog's tables any more"});
  return result;
}

void RemoveCatalog(Bench& bench) {
  Catalog& catalog = bench.catalog();
  if (catalog.stored()) {
    const CatalogSpec& spec = bench.spec();
    bench.Prepare(DropSchemas(bench, false));
    bench.Prepare(EachSchema(bench, "Dropping tablespaces", catalog.inventory().tablespaces,
                             DropTablespaceSql(bench.server().dialect), DropTablespace));
    catalog.Changed();
    const Inventory& left = catalog.inventory();
    if (!left.tables.empty()) {
      throw Failure("{} tables are still there, so the manifest stays; run --mode drop again",
                    left.tables.size());
    }
    for (const auto& [kind, kept] :
         {std::pair{"schema", &left.schemas}, {"tablespace", &left.tablespaces}}) {
      if (const auto first = kept->NextFrom(0)) {
        bench.Warn(fmt::format("kept {} {}(s), such as {}: {}", kept->size(), kind,
                               spec.SchemaName(*first), kWhyKept));
      }
    }
  }
  RemoveOrphanFolders(bench);
  if (!catalog.Release())
    bench.Warn(fmt::format("kept schema {}: {}", bench.spec().prefix, kWhyKept));
}

}  // namespace mtbench
