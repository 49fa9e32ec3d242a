#include "mtbench/catalog/catalog_record.h"

namespace mtbench {
namespace {

// A table with one row of numbers, which is made when that is first written.
struct NumberRow {
  // Empty if there is none, or if it cannot be read.
  std::vector<uint64_t> Read() const {
    std::vector<uint64_t> numbers;
    try {
      connection.ForEachRow(fmt::format("SELECT {} FROM {}", Join(columns, ", "), table),
                            [&](Connection::Row row) {
                              for (const std::string_view cell : row)
                                numbers.push_back(ParseNumber<uint64_t>(cell).value_or(0));
                            });
    } catch (const ServerError& error) {
      if (error.kind() == ErrorKind::kConnectionLost) throw;
    }
    return numbers;
  }

  bool Write(const std::vector<uint64_t>& numbers) const {
    std::vector<std::string> values;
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
  std::vector<std::string> columns;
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

bool GetsMark(const CatalogSpec& spec) {
  return CatalogRecord::IsSlowToList(spec) || spec.counts_tenants();
}

}  // namespace

void CatalogRecord::Read(const std::optional<CatalogSpec>& stored) {
  mark_.reset();
  rows_ = {};
  if (!stored) return;
  if (const auto rows = RowsRow(connection_, manifest_).Read(); !rows.empty())
    rows_ = {rows[0], rows[1], rows[2], rows[3]};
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

void CatalogRecord::ForgetSeeds() {
  if (mark_) Write(*mark_ = {mark_->tables});
}

void CatalogRecord::NoteRows(const RowRecord& rows) {
  has_changed_rows_ = has_changed_rows_ || rows.rows != rows_.rows || rows.tables != rows_.tables;
  if (std::exchange(rows_, rows) != rows)
    RowsRow(connection_, manifest_).Write({rows.wanted, rows.rows, rows.tables, rows.next_index});
}

void CatalogRecord::ForgetRowsFrom(uint64_t table) {
  NoteRows({rows_.wanted, rows_.rows, std::min(rows_.tables, table), rows_.next_index});
}

}  // namespace mtbench
