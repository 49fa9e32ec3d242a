#include "mtbench/catalog/migration_journal.h"

namespace mtbench {

MigrationJournal::MigrationJournal(Catalog& catalog, bool resumes)
    : progress_(catalog.manifest().Qualified(Manifest::kProgressTable)),
      online_(catalog.manifest().Qualified(Manifest::kOnlineTable)),
      connection_(catalog.admin().endpoint()) {
  if (!resumes) Write("DROP TABLE IF EXISTS " + progress_);
  Write(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (tenant BIGINT PRIMARY KEY, statements INT, "
                  "variables LONGBLOB) ENGINE=InnoDB",
                  progress_));
  Write(fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (tenant BIGINT, name VARBINARY(256), PRIMARY KEY (tenant, "
      "name)) ENGINE=InnoDB",
      online_));
  for (const Strings& row :
       connection_.Rows("SELECT tenant, statements, variables FROM " + progress_))
    earlier_[NumberIn(row[0])] = {NumberIn(row[1]), row[2]};
}

MigrationJournal::Progress MigrationJournal::EarlierProgress(uint64_t tenant) const {
  return earlier_.contains(tenant) ? earlier_.at(tenant) : Progress();
}

void MigrationJournal::Note(uint64_t tenant, const Progress& progress) {
  Write(fmt::format("INSERT INTO {0} SET tenant={1}, {2} ON DUPLICATE KEY UPDATE {2}", progress_,
                    tenant,
                    fmt::format("statements={}, variables={}", progress.statements,
                                QuoteValue(progress.variables))));
}

void MigrationJournal::BeginOnlineChange(uint64_t tenant, const std::string& table) {
  Write(fmt::format("INSERT INTO {} VALUES ({}, {})", online_, tenant, QuoteText(table)));
}

void MigrationJournal::EndOnlineChange(uint64_t tenant, const std::string& table) {
  Write(
      fmt::format("DELETE FROM {} WHERE tenant={} AND name={}", online_, tenant, QuoteText(table)));
}

void MigrationJournal::ForEachBrokenOff(
    Catalog& catalog,
    const std::function<void(uint64_t tenant, const std::string& table)>& clear_away) {
  const std::string online = catalog.manifest().Qualified(Manifest::kOnlineTable);
  std::vector<Strings> rows;
  catalog.admin().ForEachRowUnless(
      {}, "SELECT tenant, name FROM " + online,
      [&](Connection::Row row) { rows.emplace_back(row.begin(), row.end()); });
  for (const Strings& row : rows) clear_away(NumberIn(row[0]), row[1]);
  if (!rows.empty()) catalog.admin().Execute("DROP TABLE " + online);
}

void MigrationJournal::Remove() {
  Write(fmt::format("DROP TABLE IF EXISTS {}, {}", progress_, online_));
}

void MigrationJournal::Write(const std::string& sql) {
  const std::scoped_lock lock(mutex_);
  connection_.Execute(sql);
}

}  // namespace mtbench
