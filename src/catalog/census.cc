#include "mtbench/catalog/census.h"

namespace mtbench {

std::optional<Census> Census::Read(Connection& connection, const Manifest& manifest) {
  const std::string sql = "SELECT table_count, seeded_spread, seeded_packed FROM " +
                          manifest.Qualified(Manifest::kCensusTable);
  if (connection.Send(sql).rows != 1) return std::nullopt;
  const std::vector<std::string> row = connection.Rows(sql).at(0);
  const auto number = [&](size_t column) { return ParseNumber<uint64_t>(row[column]).value_or(0); };
  return Census{number(0), number(1), number(2)};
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
