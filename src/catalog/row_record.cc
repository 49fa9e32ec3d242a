#include "mtbench/catalog/row_record.h"

#include "catalog/number_row.h"

namespace mtbench {
namespace {

NumberRow RowRecordOf(Connection& connection, const Manifest& manifest) {
  return {connection,
          manifest.Qualified(Manifest::kRowsTable),
          {"wanted_rows", "loaded_rows", "loaded_tables", "next_index"}};
}

}  // namespace

RowRecord RowRecord::Read(Connection& connection, const Manifest& manifest) {
  const std::vector<uint64_t> numbers = RowRecordOf(connection, manifest).Read();
  return numbers.empty() ? RowRecord() : RowRecord{numbers[0], numbers[1], numbers[2], numbers[3]};
}

void RowRecord::Write(Connection& connection, const Manifest& manifest) const {
  RowRecordOf(connection, manifest).Write({wanted, rows, tables, next_index});
}

}  // namespace mtbench
