#include "mtbench/catalog/census.h"

namespace mtbench {

std::optional<Census> Census::Read(Connection& connection, const Manifest& manifest) {
  const std::string sql = "SELECT table_count, seeded_spread, seeded_packed FROM " +
                          manifest.Qualified(Manifest::kCensusTable);
  std::optional<Census> census;
  try {
    connection.ForEachRow(sql, [&](Connection::Row row) {
      const auto number = [&](size_t cell) { return ParseNumber<uint64_t>(row[cell]).value_or(0); };
      census = Census{number(0), number(1), number(2)};
    });
  } catch (const ServerError& error) {
    if (error.kind() == ErrorKind::kConnectionLost) throw;
  }
  return census;
}

void Census::Erase(Connection& connection, const Manifest& manifest) {
  connection.Execute("DROP TABLE IF EXISTS " + manifest.Qualified(Manifest::kCensusTable));
}

bool Census::Write(Connection& connection, const Manifest& manifest) const {
  const std::string table = manifest.Qualified(Manifest::kCensusTable);
  const std::string values =
      fmt::format("table_count={}, seeded_spread={}, seeded_packed={}", tables, spread, packed);
  connection.Send(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (id INT PRIMARY KEY, table_count BIGINT NOT NULL, "
                  "seeded_spread BIGINT NOT NULL, seeded_packed BIGINT NOT NULL) ENGINE=InnoDB",
                  table));
  const std::string store =
      fmt::format("INSERT INTO {0} SET id=1, {1} ON DUPLICATE KEY UPDATE {1}", table, values);
  return connection.Send(store).error == 0;
}

}  // namespace mtbench
