#include "catalog/number_row.h"

#include "mtbench/base/text.h"

namespace mtbench {

std::vector<uint64_t> NumberRow::Read() const {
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

bool NumberRow::Write(const std::vector<uint64_t>& numbers) const {
  std::vector<std::string> values;
  values.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    values.push_back(fmt::format("{}={}", columns[i], numbers[i]));
  const std::string store = fmt::format("INSERT INTO {0} SET id=1, {1} ON DUPLICATE KEY UPDATE {1}",
                                        table, Join(values, ", "));
  if (connection.Send(store).error == 0) return true;
  connection.Send(
      fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, {} BIGINT NOT NULL) ENGINE=InnoDB", table,
                  Join(columns, " BIGINT NOT NULL, ")));
  return connection.Send(store).error == 0;
}

}  // namespace mtbench
