#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/migrating.h"

namespace mtbench {
namespace {

constexpr FindingKind kRowsLoaded{"rows_loaded", "Rows",
                                  "{rows}, loaded in {time} outside the timing"};
constexpr FindingKind kDiskOfRows{"disk_of_rows", "",
                                  "they took roughly {each} of disk for each tenant"};

constexpr auto kShortTable =
    WarningKind("short_table", "table {table} has {found} of the {wanted} rows: {reason}");
constexpr auto kUnfitTables = WarningKind("unfit_tables", "going on without {reason}");

constexpr uint64_t kReservedIndexes = 1'000'000;  // In case a run is killed.

uint64_t CountRows(Connection& connection, const CatalogSpec& spec, uint64_t table, uint64_t most) {
  return connection.Number(fmt::format("SELECT COUNT(*) FROM (SELECT 1 FROM {} LIMIT {}) counted",
                                       spec.FullName(table), most));
}

struct RowLoad {
  CatalogSpec spec;  // With its models.
  CatalogRows rows;
  bool is_for_all;   // If not, only the tables for which rows were asked get generated ones.
  bool starts_over;  // If so, it is not known which of their rows the tables have.

  uint64_t CountFor(uint64_t table) const {
    const TableRows& own = rows.Of(table);
    const bool is_wanted = own.is_wanted || is_for_all;
    return is_wanted ? own.loaded : 0;
  }
};

// One worker's loop body: one INSERT of many rows. Several share a transaction, to spare syncs.
class RowLoader {
 public:
  RowLoader(Connection& connection, const RowLoad& load, WorkQueue& tables, const RowRecord& there)
      : connection_(connection), load_(load), tables_(tables), there_(there) {}

  StepResult operator()() {
    if (next_row_ >= end_row_) return TakeNextTable();
    if (uncommitted_ == 0) connection_.Execute("BEGIN");
    const uint64_t first = next_row_;
    // A trigger or a generated column can fail even an INSERT IGNORE. The other rows may still fit.
    if (!InsertUpTo(end_row_)) {
      const uint64_t end = std::exchange(next_row_, first);
      while (next_row_ < end) InsertUpTo(next_row_ + 1);
    }
    if (uncommitted_ > kStatementBytes) Commit();
    return {.succeeded = static_cast<uint32_t>(next_row_ - first)};
  }

 private:
  static constexpr size_t kStatementBytes = 256 * kKiB;

  const TableRows& RowsOfTable() const { return load_.rows.Of(table_); }

  // As many as one statement holds. False if it was rejected.
  bool InsertUpTo(uint64_t end) {
    sql_ = head_.For(table_);
    for (; next_row_ < end && sql_.size() < kStatementBytes; ++next_row_)
      sql_.append(RowsOfTable().For(next_row_)) += ',';
    sql_.pop_back();
    uncommitted_ += sql_.size() + kKiB;
    return Insert(sql_);
  }

  bool Insert(std::string_view sql) {
    if (connection_.Send(sql).error == 0) return true;
    if (connection_.LastErrorKind() != ErrorKind::kRowRejected) throw connection_.LastError(sql);
    return false;
  }

  StepResult TakeNextTable() {
    const std::optional<uint64_t> table = tables_.Next();
    if (!table) {
      Commit();
      CheckParents(true);
      return kFinished;
    }
    table_ = *table;
    next_row_ = table_ < there_.tables ? there_.rows : 0;
    end_row_ = load_.CountFor(table_);
    if (load_.starts_over) BeginRefill();
    CheckParents(!RowsOfTable().precedes_parent);
    return kNoOperation;
  }

  // A key keeps out the rows that are still there. A table without one is filled up by its count.
  void BeginRefill() {
    const TableDefinition& definition = load_.spec.DefinitionOf(table_);
    const TableModel& model = *definition.model();
    next_row_ = 0;
    if (model.keys.empty() || !model.is_found_by_key) {
      next_row_ = CountRows(connection_, load_.spec, table_, end_row_);
    } else if (!load_.spec.has_real_rows()) {
      PutBackOwnRows(definition);
    }
  }

  void PutBackOwnRows(const TableDefinition& definition) {
    const TemplateTable& table = definition.table;
    if (table.rows.empty() || !table.has_primary_key) return;
    const std::string schema = load_.spec.SchemaName(load_.spec.SchemaOf(table_));
    CheckParents(true);
    connection_.Execute(EnterTemplateSql(definition.schema));
    for (const std::string_view insert : table.rows)
      Insert(fmt::format("INSERT IGNORE INTO {}.{}", QuoteName(schema),
                         InSchema(insert.substr(insert.find('`')), schema)));
    connection_.Execute(LeaveTemplateSql(definition.schema));
  }

  void CheckParents(bool on) {
    if (std::exchange(checks_parents_, on) != on) connection_.CheckForeignKeys(on);
  }

  void Commit() {
    if (std::exchange(uncommitted_, 0) > 0) connection_.Execute("COMMIT");
  }

  Connection& connection_;
  const RowLoad& load_;

  StatementWriter<TableSql> head_{load_.rows.LoadHead()};
  WorkQueue::Cursor tables_;
  RowRecord there_;
  uint64_t table_ = 0;
  uint64_t next_row_ = 0;
  uint64_t end_row_ = 0;
  std::string sql_;
  size_t uncommitted_ = 0;
  bool checks_parents_ = true;
};

// All schemas of a class get the same rows, so its last table of each definition stands for them.
void WarnOfShortTables(Trial& trial, const CatalogRows& all, const RowCounts& counts) {
  const CatalogSpec& spec = trial.spec();
  std::map<size_t, uint64_t> last_tables;
  for (uint64_t table = Less(spec.tables, spec.numbering().cycle_tables()); table < spec.tables;
       ++table)
    last_tables[spec.numbering().PlaceOf(table).definition] = table;
  for (const auto& [definition, table] : last_tables) {
    const TableRows& rows = all.Of(table);
    const uint64_t wanted = counts.For(spec.TableName(table));
    const uint64_t found = CountRows(trial.server().admin(), spec, table, wanted);
    if (found == wanted) continue;
    std::string reason = "the server rejected the others";
    if (rows.loaded < wanted) reason = "its keys, parents, conditions or triggers allow no more";
    if (!rows.can_be_filled()) reason = rows.obstacle;
    trial.recorder().Warn(kShortTable("table"_a = spec.TableName(table), "found"_a = found,
                                      "wanted"_a = wanted, "reason"_a = reason));
  }
}

// Gives how long it took.
Duration RunLoad(Trial& trial, const RowLoad& load, uint64_t first_table) {
  const IndexSet tables = IndexSet::FirstOf(first_table).MissingBelow(trial.spec().tables);
  const auto queue = QueueOfTables(trial, tables);
  uint64_t total = 0;
  tables.ForEach([&](uint64_t table) { total += load.CountFor(table); });

  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    return RowLoader(client.connection(), load, *queue, trial.catalog().record().rows());
  };

  const Activity rows{
      .unit = "row", .operations = std::max<uint64_t>(total, 1), .make_step = make_step};
  return trial.Prepare({.title = "Loading rows", .lead = rows, .fills_disk = true}).elapsed;
}

bool IsMigrated(Trial& trial) {
  return std::ranges::any_of(trial.catalog().migrations(), &Migration::changes_tables);
}

}  // namespace

CatalogSpec DescribedSpec(Trial& trial) {
  const bool lacks_models =
      trial.spec().AnyTemplate([](const SchemaTemplate& each) { return each.models.empty(); });
  if (!lacks_models && !IsMigrated(trial)) return trial.spec();
  Connection session(trial.topology().EndpointOf(Login::kOfCatalog));
  return WithModels(IsMigrated(trial) ? AsMigrated(trial.spec(), session) : trial.spec(), session);
}

CatalogRows RowsOf(Trial& trial) {
  CatalogRows known(trial.spec(), trial.setup().seed);
  if (!known.inserts_generated_rows() && !IsMigrated(trial)) return known;
  return CatalogRows(DescribedSpec(trial), trial.setup().seed);
}

void WarnOfUnfitTables(Trial& trial, const CatalogRows& rows, RowUse use) {
  for (const std::string& reason : rows.ExplainUnfit(use))
    trial.recorder().Warn(kUnfitTables("reason"_a = reason));
}

void LoadRows(Trial& trial, uint64_t least) {
  const CatalogSpec& spec = trial.spec();
  CatalogRecord& record = trial.catalog().record();
  const RowRecord there = record.rows();
  const uint64_t each = std::max(spec.rows.each, least);
  const bool has_names = !spec.rows.by_table.empty();
  if (has_names) trial.catalog().NoteRowsByTable(spec.rows);
  uint64_t first_table = spec.tables;
  if (each > 0) first_table = there.rows >= each ? there.tables : 0;
  if (has_names) first_table = std::min(first_table, record.copies().counted_tables);
  if (there.needs_refill()) first_table = 0;
  if (first_table >= spec.tables) return;

  CatchUpWithMigrations(trial, /*even_resumed=*/true);  // All tenants get the same rows.
  // A later run finishes the load, if this one is killed.
  record.NoteRows({spec.rows.each, there.rows, there.tables, there.next_index});
  if (spec.has_real_rows() && each > spec.rows.each) record.NoteWrites();
  const CatalogSpec described = DescribedSpec(trial);
  const RowLoad load{described, CatalogRows(described, trial.setup().seed), least > 0,
                     there.needs_refill() || has_names};
  const LocalServer& local = trial.server().local();
  const uint64_t before =
      spec.rows.any() && !there.needs_refill() ? local.DataBytes().value_or(0) : 0;
  const Duration time = RunLoad(trial, load, first_table);
  record.NoteRows({spec.rows.each, each, each > 0 ? spec.tables : 0, there.next_index});
  if (has_names) record.NoteCounts(spec.tables);
  if (!spec.rows.any()) return;

  WarnOfShortTables(trial, load.rows, spec.rows);
  Finding loaded = kRowsLoaded("rows"_a = spec.rows.InWords(), "time"_a = time);
  if (const uint64_t after = local.DataBytes().value_or(0); before > 0 && after > before) {
    const double bytes = Ratio(after - before, spec.schemas() - spec.SchemaOf(first_table));
    loaded.With(kDiskOfRows("each"_a = as::Bytes(bytes)));
  }
  trial.recorder().Conclude(loaded);
}

void NoteRowsMayGo(Trial& trial) {
  RowRecord record = trial.catalog().record().rows();
  record.rows = 0;
  record.tables = trial.spec().tables;
  trial.catalog().record().NoteRows(record);
}

void FreshIndexes::Start() {
  catalog_.record().NoteWrites();
  Record(next_ + kReservedIndexes * share_.ranks);
}

void FreshIndexes::Sample(const Snapshot& /*so_far*/, Figures& /*line*/) {
  const uint64_t reserved = kReservedIndexes * share_.ranks;
  if (next_ + reserved / 2 > catalog_.record().rows().next_index) Record(next_ + reserved);
}

void FreshIndexes::Record(uint64_t next_index) {
  RowRecord record = catalog_.record().rows();
  record.next_index = next_index;
  catalog_.record().NoteRows(record);
}

}  // namespace mtbench
