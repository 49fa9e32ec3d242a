#include "mtbench/catalog/manifest.h"

#include <thread>

#include "catalog/stored_template.h"
#include "mtbench/catalog/inventory.h"

namespace mtbench {
namespace {

// Named texts of any size, in one table. Each is there whole or not at all. Borrows the connection.
class Documents {
 public:
  Documents(Connection& connection, std::string table)
      : connection_(connection), table_(std::move(table)) {}

  // Unless it is there.
  void Create() {
    connection_.Execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (name VARCHAR(32) NOT NULL, part INT NOT NULL, "
                    "content MEDIUMBLOB NOT NULL, PRIMARY KEY (name, part)) ENGINE=InnoDB",
                    table_));
  }

  // In place of any with that name.
  void Add(std::string_view name, std::string_view text) {
    constexpr size_t kPartBytes = 256 * kKiB;  // Well within any max_allowed_packet.
    connection_.Execute("BEGIN");
    try {
      connection_.Execute(fmt::format("DELETE FROM {} WHERE name={}", table_, QuoteText(name)));
      for (size_t at = 0; at < text.size(); at += kPartBytes)
        connection_.Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {})", table_,
                                        QuoteText(name), at / kPartBytes,
                                        QuoteBytes(text.substr(at, kPartBytes))));
    } catch (const ServerError&) {
      connection_.Send("ROLLBACK");
      throw;
    }
    connection_.Execute("COMMIT");
  }

  // Those whose names start so, by name.
  std::map<std::string, std::string> Read(std::string_view stem) {
    std::map<std::string, std::string> texts;
    connection_.ForEachRowUnless(
        {ErrorKind::kMissing},
        fmt::format("SELECT name, content FROM {} WHERE name LIKE '{}%' ORDER BY name, part",
                    table_, stem),
        [&](Connection::Row row) { texts[std::string(row[0])] += row[1]; });
    return texts;
  }

 private:
  Connection& connection_;
  std::string table_;
};

constexpr int kFormatVersion = 3;
constexpr std::string_view kDocumentsTable = "mtbench_documents";
constexpr std::string_view kSchemasTable = "mtbench_schemas";
constexpr std::string_view kScratchMarkTable = "mtbench_has_draft";

constexpr std::string_view kColumns =
    "table_count, tables_per_schema, layout, engine, shape, shape_columns, shape_options, "
    "shape_trees, shape_partitions, shape_has_primary_key";

// Each is short enough for one statement.
Strings InLists(const IndexSet& numbers, std::string_view separator) {
  constexpr size_t kLongest = 100'000;
  Strings lists;
  numbers.ForEach([&](uint64_t number) {
    if (lists.empty() || lists.back().size() > kLongest) {
      lists.push_back(std::to_string(number));
    } else {
      lists.back() += fmt::format("{}{}", separator, number);
    }
  });
  return lists;
}

// A table with one row of numbers, which is made when that is first written.
struct NumberRow {
  // Empty if there is none, or if it cannot be read.
  std::vector<uint64_t> Read() const {
    std::vector<uint64_t> numbers;
    const std::string sql = fmt::format("SELECT {} FROM {}", Join(columns, ", "), table);
    connection.ForEachRowUnless({}, sql,
                                [&](Connection::Row row) { numbers = Map(row, NumberIn); });

    return numbers;
  }

  bool Write(const std::vector<uint64_t>& numbers) const {
    Strings values;
    values.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i)
      values.push_back(fmt::format("{}={}", columns[i], numbers[i]));
    const std::string store = fmt::format(
        "INSERT INTO {0} SET id=1, {1} ON DUPLICATE KEY UPDATE {1}", table, Join(values, ", "));
    if (connection.Send(store).error == 0) return true;
    connection.Send(
        fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, {} BIGINT NOT NULL) ENGINE=InnoDB", table,
                    Join(columns, " BIGINT NOT NULL, ")));
    return connection.Send(store).error == 0;
  }

  Connection& connection;
  std::string table;
  Strings columns;
};

NumberRow MarkRow(Connection& connection, const Manifest& manifest) {
  return {connection,
          manifest.Qualified(Manifest::kCompletionTable),
          {"table_count", "seeded_spread", "seeded_packed"}};
}

NumberRow RowsRow(Connection& connection, const Manifest& manifest) {
  return {connection,
          manifest.Qualified(Manifest::kRowsTable),
          {"wanted_rows", "loaded_rows", "loaded_tables", "next_index"}};
}

NumberRow CopiesRow(Connection& connection, const Manifest& manifest) {
  return {connection,
          manifest.Qualified(Manifest::kCopiesTable),
          {"copied_tables", "counted_tables", "is_written", "is_altered"}};
}

bool GetsMark(const CatalogSpec& spec) {
  return CatalogRecord::IsSlowToList(spec) || spec.counts_tenants();
}

}  // namespace

std::string Manifest::Qualified(std::string_view table) const {
  return fmt::format("{}.{}", QuoteName(prefix_), table);
}

std::optional<CatalogSpec> Manifest::Read() {
  const SchemaState schema = FindSchema(connection_, prefix_);
  if (schema == SchemaState::kAbsent) return std::nullopt;

  const auto version =
      HasTable() ? connection_.Value("SELECT format_version FROM " + Qualified("manifest"))
                 : std::nullopt;
  if (!version) {
    if (schema == SchemaState::kMarked) return std::nullopt;
    throw Refusal(
        "schema '{}' exists but has no mtbench manifest, so it is somebody else's; choose another "
        "--prefix",
        prefix_);
  }
  const int format = ParseNumber<int>(*version).value_or(0);
  if (format < 1 || format > kFormatVersion)
    throw Refusal(
        "the manifest of catalog '{}' has format version {}, and this mtbench reads versions 1 to "
        "{}; use the release that made it",
        prefix_, *version, kFormatVersion);
  CatalogSpec spec = Parse(
      connection_.Rows(fmt::format("SELECT {} FROM {}", kColumns, Qualified("manifest"))).at(0));
  is_outdated_ = format < kFormatVersion;
  if (format >= 2) ReadDocuments(spec);
  if (format == 2 && !spec.AnyTemplate(&SchemaTemplate::is_from_script) && !spec.accounts)
    throw Damage();
  return spec;
}

void Manifest::ReadDocuments(CatalogSpec& spec) {
  Documents documents(connection_, Qualified(kDocumentsTable));
  spec.accounts = !documents.Read("accounts").empty();
  for (const auto& [name, json] : documents.Read("rows")) {
    const auto counts = ReadStoredCounts(json);
    if (!counts) throw Damage();
    spec.rows.by_table = *counts;
  }
  const TenantClass of_row = spec.classes()[0];
  std::vector<TenantClass> classes;
  for (const auto& [name, json] : documents.Read("template")) {
    const std::optional<TenantClass> stored = ReadStoredClass(json, of_row.tables);
    if (!stored) throw Damage();
    classes.push_back(*stored);
  }
  if (!classes.empty()) spec.mix = TenantMix::Of(classes);
  const bool ends_within_tenant =
      spec.counts_tenants() && spec.FirstTableOf(spec.schemas()) != spec.tables;
  const TenantClass& first = spec.classes()[0];
  if (first.contents->shape != of_row.name || first.tables != of_row.tables || ends_within_tenant ||
      first.contents->is_series == (of_row.name == kTenantShape))
    throw Damage();
}

void Manifest::CreateSchema() {
  schema_is_new_ = FindSchema(connection_, prefix_) == SchemaState::kAbsent;
  if (schema_is_new_)
    connection_.Execute(
        fmt::format("CREATE DATABASE {} COLLATE {}", QuoteName(prefix_), kOwnSchemaMark));
}

void Manifest::Write(const CatalogSpec& spec) {
  schema_is_new_ = false;
  is_outdated_ = false;
  // A run that was killed may have left these behind.
  connection_.Execute(fmt::format("DROP TABLE IF EXISTS {}, {}", Qualified(kSchemasTable),
                                  Qualified(kDocumentsTable)));
  const bool has_script = spec.AnyTemplate(&SchemaTemplate::is_from_script);
  if (has_script) CreateSchemaRecord();
  // The row alone describes one class of a built-in shape.
  const size_t templates = has_script || spec.classes().size() > 1 ? spec.classes().size() : 0;
  Documents documents(connection_, Qualified(kDocumentsTable));
  if (templates > 0 || spec.accounts) documents.Create();
  for (size_t i = 0; i < templates; ++i)
    documents.Add(fmt::format("template {:06}", i), ToStored(spec.classes()[i]));
  if (spec.accounts) documents.Add("accounts", "true");

  const TenantClass& first = spec.classes()[0];
  const TemplateTable table =
      first.contents->is_series ? first.contents->tables[0] : TemplateTable();

  connection_.Execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (format_version INT NOT NULL PRIMARY KEY, table_count BIGINT "
      "NOT NULL, tables_per_schema BIGINT NOT NULL, layout VARCHAR(16) NOT NULL, engine "
      "VARCHAR(64) NOT NULL, shape VARCHAR(64) NOT NULL, shape_columns MEDIUMTEXT NOT NULL, "
      "shape_options MEDIUMTEXT NOT NULL, shape_trees BIGINT NOT NULL, shape_partitions BIGINT NOT "
      "NULL, shape_has_primary_key BOOL NOT NULL) ENGINE=InnoDB CHARACTER SET utf8mb4",
      Qualified("manifest")));
  connection_.Execute(fmt::format(
      "INSERT INTO {} (format_version, {}) VALUES ({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})",
      Qualified("manifest"), kColumns, kFormatVersion, spec.tables, first.tables,
      QuoteText(kLayouts.Name(spec.layout)), QuoteText(spec.engine),
      QuoteText(first.contents->shape), QuoteText(table.text.columns),
      QuoteText(table.text.options), table.trees, table.partitions, table.has_primary_key));
}

void Manifest::Upgrade(const IndexSet& own) {
  RecordSchemas(own);
  connection_.Execute(
      fmt::format("UPDATE {} SET format_version={}", Qualified("manifest"), kFormatVersion));
  is_outdated_ = false;
}

void Manifest::CreateSchemaRecord() {
  connection_.Execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (number BIGINT NOT NULL PRIMARY KEY) ENGINE=InnoDB",
      Qualified(kSchemasTable)));
}

IndexSet Manifest::RecordedSchemas() {
  IndexSet schemas;
  connection_.ForEachRowUnless(
      {ErrorKind::kMissing},
      fmt::format("SELECT number FROM {} WHERE number>=0 ORDER BY 1", Qualified(kSchemasTable)),
      [&](Connection::Row row) { schemas.Append(NumberIn(row[0])); });

  return schemas;
}

void Manifest::RecordSchemas(const IndexSet& schemas) {
  CreateSchemaRecord();
  for (const std::string& list : InLists(schemas, "),("))
    connection_.Execute(
        fmt::format("INSERT IGNORE INTO {} VALUES ({})", Qualified(kSchemasTable), list));
}

std::string Manifest::RecordSchemaSql(const std::string& prefix) {
  return fmt::format("INSERT IGNORE INTO {}.{} VALUES ({{value}})", QuoteName(prefix),
                     kSchemasTable);
}

void Manifest::ForgetSchemas(const IndexSet& schemas) {
  for (const std::string& list : InLists(schemas, ","))
    connection_.Execute(
        fmt::format("DELETE FROM {} WHERE number IN ({})", Qualified(kSchemasTable), list));
}

void Manifest::ForgetAllSchemas() {
  try {
    if (is_outdated_) Upgrade({});
    connection_.Execute("TRUNCATE TABLE " + Qualified(kSchemasTable));
  } catch (const ServerError& error) {
    if (error.kind() == ErrorKind::kConnectionLost) throw;
  }
}

std::vector<Migration> Manifest::Migrations() {
  std::vector<Migration> migrations;
  for (const auto& [name, json] :
       Documents(connection_, Qualified(kDocumentsTable)).Read("migration")) {
    const std::optional<Migration> migration = ReadStoredMigration(json);
    if (!migration) throw Damage();
    migrations.push_back(*migration);
  }
  return migrations;
}

void Manifest::Write(size_t place, const Migration& migration) {
  Documents documents(connection_, Qualified(kDocumentsTable));
  documents.Create();
  documents.Add(fmt::format("migration {:06}", place), ToStored(migration));
}

void Manifest::WriteRowsByTable(const RowCounts& rows) {
  Documents(connection_, Qualified(kDocumentsTable)).Add("rows", ToStored(rows.by_table));
}

Strings Manifest::ListOriginals() const {
  return Filter(connection_.Column("SELECT table_name FROM information_schema.tables WHERE "
                                   "table_schema=" +
                                   QuoteText(prefix_)),
                IsOriginal);
}

void Manifest::OpenScratch() {
  RemoveScratch();
  const std::string scratch = CatalogSpec{prefix_}.ScratchName();
  if (FindSchema(connection_, scratch) != SchemaState::kAbsent)
    throw Refusal(
        "schema '{}' exists, and no manifest says that it is mtbench's; choose another --prefix",
        scratch);
  connection_.Execute(
      fmt::format("CREATE TABLE {} (id INT PRIMARY KEY)", Qualified(kScratchMarkTable)));
  connection_.Execute("CREATE DATABASE " + scratch);
}

void Manifest::RemoveScratch() {
  if (connection_.Send("SELECT id FROM " + Qualified(kScratchMarkTable)).error != 0) return;
  // After a crash, MariaDB deletes the file of a half-made or half-dropped table in the background.
  const std::string drop = "DROP DATABASE IF EXISTS " + CatalogSpec{prefix_}.ScratchName();
  for (const auto deadline = Clock::now() + 10s; connection_.Send(drop).error != 0;) {
    if (connection_.LastErrorKind() != ErrorKind::kNotEmpty || Clock::now() > deadline)
      throw connection_.LastError(drop);
    std::this_thread::sleep_for(50ms);
  }
  connection_.Execute("DROP TABLE " + Qualified(kScratchMarkTable));
}

bool Manifest::Remove() {
  is_outdated_ = false;
  if (FindSchema(connection_, prefix_) == SchemaState::kAbsent) return true;
  RemoveScratch();
  Strings tables = ListOriginals();
  for (const std::string_view table : {kProbeTable, kLoneTable, kCompletionTable, kRowsTable,
                                       kCopiesTable, kProgressTable, kOnlineTable, kTokenTable})
    tables.emplace_back(table);
  for (std::string& table : tables) table = Qualified(table);
  connection_.Execute("DROP TABLE IF EXISTS " + Join(tables, ", "));
  if (HasTable()) connection_.Execute("DROP TABLE " + Qualified("manifest"));
  connection_.Execute(fmt::format("DROP TABLE IF EXISTS {}, {}", Qualified(kSchemasTable),
                                  Qualified(kDocumentsTable)));
  if (connection_.Value("SHOW TABLES FROM " + QuoteName(prefix_)) ||
      (!schema_is_new_ && MayHoldPrograms(connection_, prefix_)))
    return false;
  connection_.Execute("DROP DATABASE " + QuoteName(prefix_));
  return true;
}

// "manifest" is a name that anybody might use; these columns are not.
bool Manifest::HasTable() {
  return connection_.Value(fmt::format(
             "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema={} AND "
             "table_name='manifest' AND column_name IN ('format_version', 'tables_per_schema')",
             QuoteText(prefix_))) == "2";
}

Refusal Manifest::Damage() const {
  return Refusal("{} is damaged, so it proves nothing; mend its row, or choose another --prefix",
                 Qualified("manifest"));
}

CatalogSpec Manifest::Parse(const Strings& row) const {
  const auto number = [&](size_t column) { return NumberIn(row[column]); };
  const std::optional<Layout> layout = kLayouts.Find(row[2]);
  if (number(0) == 0 || number(1) == 0 || !layout || !IsPlainName(row[3])) throw Damage();
  const SharedTemplate shape = ShapeWith(row[4], {.text = {.columns = row[5], .options = row[6]},
                                                  .trees = number(7),
                                                  .partitions = number(8),
                                                  .has_primary_key = number(9) != 0});
  return {prefix_, number(0), TenantMix::Of({TenantClass::Of(shape, number(1))}), *layout, row[3]};
}

void CatalogRecord::Read(const std::optional<CatalogSpec>& stored) {
  mark_.reset();
  rows_ = {};
  copies_ = {};
  fresh_index_ = 0;
  if (!stored) return;
  if (const auto rows = RowsRow(connection_, manifest_).Read(); !rows.empty())
    rows_ = {rows[0], rows[1], rows[2], rows[3]};
  fresh_index_ = rows_.next_index;
  if (const auto copies = CopiesRow(connection_, manifest_).Read(); !copies.empty())
    copies_ = {copies[0], copies[1], copies[2] != 0, copies[3] != 0};
  if (!GetsMark(*stored)) return;
  if (const auto mark = MarkRow(connection_, manifest_).Read();
      !mark.empty() && mark[0] == stored->tables)
    mark_ = {mark[0], mark[1], mark[2]};
}

// An administrator could write past read_only, but that usually marks a replica.
bool CatalogRecord::Write(const Mark& mark) {
  return !is_read_only_ &&
         MarkRow(connection_, manifest_).Write({mark.tables, mark.spread, mark.packed});
}

void CatalogRecord::MarkComplete(const CatalogSpec& spec) {
  if (!mark_ && GetsMark(spec) && Write({spec.tables})) mark_ = {spec.tables};
}

void CatalogRecord::MarkIncomplete() {
  if (std::exchange(mark_, std::nullopt))
    connection_.Execute("DROP TABLE IF EXISTS " + manifest_.Qualified(Manifest::kCompletionTable));
}

uint64_t CatalogRecord::Seeded(Placement placement) const {
  if (!mark_) return 0;
  return placement == Placement::kSpread ? mark_->spread : mark_->packed;
}

void CatalogRecord::NoteSeeded(Placement placement, uint64_t tables) {
  if (!mark_ || tables <= Seeded(placement)) return;
  (placement == Placement::kSpread ? mark_->spread : mark_->packed) = tables;
  if (tables == mark_->tables) mark_ = {tables, tables, tables};
  Write(*mark_);
}

void CatalogRecord::NoteRows(const RowRecord& rows) {
  has_changed_rows_ = has_changed_rows_ || rows.rows != rows_.rows || rows.tables != rows_.tables;
  if (std::exchange(rows_, rows) != rows && !is_detached_)
    RowsRow(connection_, manifest_).Write({rows.wanted, rows.rows, rows.tables, rows.next_index});
}

void CatalogRecord::NoteCopies(const CopyRecord& copies) {
  has_changed_rows_ = has_changed_rows_ || copies.copied_tables != copies_.copied_tables;
  if (std::exchange(copies_, copies) != copies && !is_detached_)
    CopiesRow(connection_, manifest_)
        .Write({copies.copied_tables, copies.counted_tables, copies.is_written ? 1U : 0U,
                copies.is_altered ? 1U : 0U});
}

void CatalogRecord::NoteCounts(uint64_t tables) {
  NoteCopies({copies_.copied_tables, tables, copies_.is_written, copies_.is_altered});
}

void CatalogRecord::NoteWrites() {
  NoteCopies({copies_.copied_tables, copies_.counted_tables, true, copies_.is_altered});
}

void CatalogRecord::NoteAlteration() {
  NoteCopies({copies_.copied_tables, copies_.counted_tables, copies_.is_written, true});
}

void CatalogRecord::ForgetRowsFrom(uint64_t table) {
  NoteRows({rows_.wanted, rows_.rows, std::min(rows_.tables, table), rows_.next_index});
  NoteCopies({copies_.copied_tables, std::min(copies_.counted_tables, table),
              copies_.is_written || table < copies_.copied_tables, copies_.is_altered});
}

}  // namespace mtbench
