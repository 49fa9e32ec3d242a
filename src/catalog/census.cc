#include "mtbench/catalog/census.h"

#include "catalog/number_row.h"

namespace mtbench {
namespace {

NumberRow CensusOf(Connection& connection, const Manifest& manifest) {
  return {connection,
          manifest.Qualified(Manifest::kCensusTable),
          {"table_count", "seeded_spread", "seeded_packed"}};
}

}  // namespace

std::optional<Census> Census::Read(Connection& connection, const Manifest& manifest) {
  const std::vector<uint64_t> numbers = CensusOf(connection, manifest).Read();
  if (numbers.empty()) return std::nullopt;
  return Census{numbers[0], numbers[1], numbers[2]};
}

void Census::Erase(Connection& connection, const Manifest& manifest) {
  connection.Execute("DROP TABLE IF EXISTS " + manifest.Qualified(Manifest::kCensusTable));
}

bool Census::Write(Connection& connection, const Manifest& manifest) const {
  return CensusOf(connection, manifest).Write({tables, spread, packed});
}

}  // namespace mtbench
