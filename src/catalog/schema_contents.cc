#include "mtbench/catalog/schema_contents.h"

#include <boost/container_hash/hash.hpp>
#include <set>

#include "mtbench/base/signals.h"
#include "mtbench/base/units.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

uint64_t HashOf(std::string_view owner, Connection::Row cells) {
  const std::hash<std::string_view> hash;
  size_t all = hash(owner);
  for (const std::string_view cell : cells)
    boost::hash_combine(all, cell.data() == nullptr ? 0 : hash(cell));
  // Scattered once more, so that two changes do not cancel in a sum.
  return hash(std::to_string(all));
}

}  // namespace

SchemaContents SchemaContents::Read(Connection& connection, const std::string& schema) {
  SchemaContents contents;
  std::set<std::string, std::less<>> tables;
  for (const auto& [kind, name] : ListObjects(connection, schema)) {
    contents.names += HashOf(kObjectKinds.Name(kind) + name, {});
    kind == ObjectKind::kTable ? ++contents.tables : ++contents.other_objects;
    if (kind == ObjectKind::kTable) tables.insert(name);
  }
  for (const char* parts :
       {"column_name, ordinal_position, is_nullable FROM information_schema.columns WHERE",
        "index_name, seq_in_index, column_name, non_unique FROM information_schema.statistics "
        "WHERE",
        "constraint_name, column_name, referenced_table_name FROM "
        "information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND"}) {
    connection.ForEachRow(
        fmt::format("SELECT table_name, {} table_schema={}", parts, QuoteText(schema)),
        [&](Connection::Row row) {
          if (tables.contains(row[0])) contents.names += HashOf(parts, row);
        });
  }
  for (const std::string& table : tables) {
    ThrowIfInterrupted();
    connection.ForEachRow(fmt::format("SELECT * FROM {}.{}", QuoteName(schema), QuoteName(table)),
                          [&](Connection::Row row) {
                            ++contents.rows;
                            contents.values += HashOf(table, row);
                          });
  }
  return contents;
}

std::string SchemaContents::DifferenceOf(const SchemaContents& copy) const {
  for (const auto& [what, count] : {std::pair{"tables", &SchemaContents::tables},
                                    {"other objects", &SchemaContents::other_objects},
                                    {"rows", &SchemaContents::rows}}) {
    if (copy.*count != this->*count) {
      return fmt::format("has {} {} in place of {}", FormatCount(copy.*count), what,
                         FormatCount(this->*count));
    }
  }
  if (copy.names != names) return "has other names, columns, indexes or foreign keys";
  return copy.values == values ? "" : "has other values in its rows";
}

}  // namespace mtbench
