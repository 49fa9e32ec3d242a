#include "mtbench/catalog/inventory.h"

#include "mtbench/base/signals.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/db/global_changes.h"

namespace mtbench {
namespace {

// Servers list names in text order; a set needs them in number order.
IndexSet Sorted(const std::vector<bool>& seen, uint64_t first) {
  IndexSet set;
  for (size_t i = 0; i < seen.size(); ++i) {
    if (seen[i]) set.Append(first + i);
  }
  return set;
}

}  // namespace

Inventory ListContainers(Connection& connection, const Dialect& dialect, const CatalogSpec& spec) {
  std::vector<bool> seen(spec.schemas());
  std::vector<bool> marked = seen;
  std::vector<bool> by_collation = seen;
  std::vector<bool> tablespaces = seen;
  connection.ForEachRow(
      fmt::format("SELECT schema_name, default_collation_name, {} FROM information_schema.schemata",
                  dialect.has_schema_comments() ? "schema_comment" : "''"),
      [&](Connection::Row row) {
        const auto schema = spec.SchemaNumber(row[0]);
        if (!schema) return;
        seen[*schema] = true;
        by_collation[*schema] = row[1] == kOwnCollation && row[2] != kOwnComment;
        marked[*schema] = row[1] == kOwnCollation || row[2] == kOwnComment;
      });
  if (spec.layout == Layout::kGeneral && dialect.Supports(spec.layout)) {
    connection.ForEachRow(dialect.ListTablespacesSql(), [&](Connection::Row row) {
      if (const auto schema = spec.SchemaNumber(row[0])) tablespaces[*schema] = true;
    });
  }
  return {.schemas = Sorted(seen, 0),
          .tablespaces = Sorted(tablespaces, 0),
          .marked = Sorted(marked, 0),
          .marked_by_collation = Sorted(by_collation, 0)};
}

IndexSet ListSchemasWithLastMark(Connection& connection, const CatalogSpec& spec) {
  std::vector<bool> seen(spec.schemas());
  connection.ForEachRow(
      "SELECT routine_schema FROM information_schema.routines WHERE routine_name=" +
          QuoteText(kLastMark),
      [&](Connection::Row row) {
        if (const auto schema = spec.SchemaNumber(row[0])) seen[*schema] = true;
      });
  return Sorted(seen, 0);
}

Inventory SetForeignApart(const Inventory& containers, const IndexSet& recorded) {
  Inventory own = containers;
  own.foreign = containers.schemas.Without(containers.marked).Without(recorded);
  own.schemas = containers.schemas.Without(own.foreign);
  own.tablespaces = containers.tablespaces.Without(own.foreign);
  return own;
}

Failure NameWasTaken(const std::string& schema) {
  return Failure(
      "somebody else has made schema '{}' meanwhile. Remove the catalog with --mode drop, which "
      "keeps that schema, and choose another --prefix",
      schema);
}

Inventory TakeInventory(Connection& connection, const CatalogSpec& spec, Inventory containers,
                        Listing listing) {
  Inventory inventory = std::move(containers);
  inventory.schemas.ForEach([&](uint64_t schema) {
    ThrowIfInterrupted();
    ListSchema(connection, spec, schema, listing).own_tables.ForEach([&](uint64_t table) {
      inventory.tables.Append(table);
    });
  });
  return inventory;
}

uint64_t CountOtherSchemas(Connection& connection, const CatalogSpec& spec) {
  uint64_t others = 0;
  connection.ForEachRow(
      "SELECT schema_name FROM information_schema.schemata WHERE schema_name NOT IN "
      "('mysql', 'sys', 'information_schema', 'performance_schema')",
      [&](Connection::Row row) {
        if (row[0] != spec.prefix && row[0] != UndoSchemaOf(spec.prefix) &&
            !spec.SchemaNumber(row[0]))
          ++others;
      });
  return others;
}

SchemaContent ListSchema(Connection& connection, const CatalogSpec& spec, uint64_t schema,
                         Listing listing) {
  SchemaContent content;
  const uint64_t first = spec.FirstTableOf(schema);
  std::vector<bool> seen(spec.TablesIn(schema));
  const char* show = listing == Listing::kNames ? "SHOW TABLES FROM " : "SHOW FULL TABLES FROM ";
  connection.ForEachRow(show + spec.SchemaName(schema), [&](Connection::Row row) {
    const auto table = spec.TableNumber(schema, row[0]);
    if (table && row.back() != "VIEW" && row.back() != "SEQUENCE") {
      seen[*table - first] = true;
    } else {
      content.others.push_back(
          {kObjectKinds.Find(row.size() > 1 ? row[1] : "").value_or(ObjectKind::kTable),
           std::string(row[0])});
    }
  });
  content.own_tables = Sorted(seen, first);
  return content;
}

bool MayHoldPrograms(Connection& connection, std::string_view schema,
                     const std::vector<SchemaObject>& own) {
  // information_schema is silent about what it hides. These two statements are denied instead.
  constexpr unsigned kNoSuchProcedure = 1305;
  const std::string call = fmt::format("CALL {}.mtbench_no_such_procedure()", QuoteName(schema));
  bool has_others = false;
  const auto look_at = [&](ObjectKind kind, std::string_view name) {
    const SchemaObject object{kind, std::string(name)};
    has_others = has_others || (name != kLastMark && std::ranges::count(own, object) == 0);
  };
  try {
    connection.ForEachRow(
        "SELECT routine_type, routine_name FROM information_schema.routines WHERE routine_schema=" +
            QuoteText(schema),
        [&](Connection::Row row) {
          look_at(kObjectKinds.Find(row[0]).value_or(ObjectKind::kSchema), row[1]);
        });
    connection.ForEachRow("SHOW EVENTS FROM " + QuoteName(schema),
                          [&](Connection::Row row) { look_at(ObjectKind::kEvent, row[1]); });
    if (has_others) return true;
    connection.Execute(call);
  } catch (const ServerError& error) {
    if (error.code() == kNoSuchProcedure) return false;
    if (error.kind() != ErrorKind::kDenied) throw;
  }
  return true;
}

}  // namespace mtbench
