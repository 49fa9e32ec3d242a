#include "mtbench/catalog/originals.h"

namespace mtbench {

bool Originals::Has(const SchemaTemplate& contents) {
  if (!contents.has_originals()) return true;
  const Strings there = manifest_.ListOriginals();
  return std::ranges::all_of(contents.tables, [&](const TemplateTable& table) {
    return table.original.empty() || Includes(there, table.original);
  });
}

// A table with a trigger cannot change its schema, and two classes may name a constraint alike.
void Originals::Keep(const SchemaTemplate& contents, const std::string& scratch) {
  has_kept_ = true;
  Connection session(admin_.endpoint().WithTimeFor(contents.original_bytes()));
  session.Execute("USE " + scratch);
  session.CheckForeignKeys(false);
  for (const auto& [kind, name] : ListObjects(session, scratch)) {
    if (kind == ObjectKind::kTrigger) session.Execute("DROP TRIGGER " + QuoteName(name));
  }
  for (const Strings& row : session.Rows(fmt::format(
           "SELECT table_name, constraint_type, constraint_name FROM "
           "information_schema.table_constraints WHERE table_schema=DATABASE() AND constraint_type "
           "IN ('FOREIGN KEY'{})",
           dialect_.has_data_dictionary() ? ", 'CHECK'" : "")))
    session.Execute(
        fmt::format("ALTER TABLE {} DROP {} {}", QuoteName(row[0]), row[1], QuoteName(row[2])));

  Strings originals;
  Strings moves;
  for (const TemplateTable& table : contents.tables) {
    if (table.original.empty()) continue;
    if (table.is_in_memory())
      session.Execute(fmt::format("ALTER TABLE {} ENGINE=InnoDB", QuoteName(table.name)));
    originals.push_back(manifest_.Qualified(QuoteName(table.original)));
    moves.push_back(fmt::format("{} TO {}", QuoteName(table.name), originals.back()));
  }
  session.Execute("DROP TABLE IF EXISTS " + Join(originals, ", "));
  session.Execute("RENAME TABLE " + Join(moves, ", "));
  keys_.clear();
}

const std::optional<KeySet>& Originals::KeysOf(const TableDefinition& definition,
                                               const std::vector<size_t>& places) {
  const TemplateTable& table = definition.table;
  const std::pair name(table.original, places);
  if (!keys_.contains(name)) {
    Connection session(admin_.endpoint().WithTimeFor(table.original_bytes));
    keys_[name] = KeySet::OfOriginal(session, prefix_, *definition.model(), table, places);
  }
  return keys_[name];
}

}  // namespace mtbench
