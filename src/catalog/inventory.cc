#include "mtbench/catalog/inventory.h"

#include <fmt/ranges.h>

#include <boost/container_hash/hash.hpp>

#include "mtbench/catalog/ddl.h"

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

Layout LayoutByDefault(Connection& connection) {
  return connection.Value("SELECT @@innodb_file_per_table+0") == "1" ? Layout::kFile
                                                                     : Layout::kSystem;
}

Layout LayoutFromDefinition(Connection& connection, std::string_view schema,
                            std::string_view table) {
  const std::string definition = ShowCreateTable(connection, schema, table);
  if (Contains(definition, "TABLESPACE `innodb_system`")) return Layout::kSystem;
  if (Contains(definition, "TABLESPACE " + QuoteName(schema))) return Layout::kGeneral;
  if (Contains(definition, "TABLESPACE `innodb_file_per_table`")) return Layout::kFile;
  return LayoutByDefault(connection);
}

Failure WrongLayout(std::string_view schema, std::string_view table, Layout wanted) {
  return Failure(
      "table {}.{} does not have the layout '{}'; has somebody changed innodb_file_per_table? "
      "Remove the catalog with --mode drop, and run again",
      schema, table, kLayouts.Name(wanted));
}

void CheckEngine(Connection& connection, const CatalogSpec& spec, std::string_view schema,
                 std::string_view table) {
  const auto engine = connection.Value(fmt::format(
      "SELECT engine FROM information_schema.tables WHERE table_schema={} AND table_name={}",
      QuoteText(schema), QuoteText(table)));
  if (!EqualsIgnoreCase(engine.value_or(""), spec.engine))
    throw Failure("the server made a table of engine '{}' instead of {}", engine.value_or(""),
                  spec.engine);
}

// Checks one table; and where a global setting places them, all that `is_ours` picks.
LayoutEvidence Check(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                     std::string_view schema, std::string_view table,
                     const std::function<bool(const std::string&, const std::string&)>& is_ours) {
  CheckEngine(connection, spec, schema, table);
  if (!spec.is_innodb()) return LayoutEvidence::kFromServer;
  if (dialect.obeys_tablespace_clause()) {
    if (LayoutFromDefinition(connection, schema, table) != spec.layout)
      throw WrongLayout(schema, table, spec.layout);
    return LayoutEvidence::kFromServer;
  }
  const std::string misplaced = fmt::format(
      "SELECT SUBSTRING_INDEX(name,'#',1) FROM information_schema.innodb_sys_tables WHERE name "
      "LIKE {} AND space{}0",
      QuoteText(spec.prefix + "%"), spec.layout == Layout::kFile ? "=" : "<>");
  const auto fail_if_ours = [&](Connection::Row row) {
    const Strings path = Split(row[0], '/');
    if (is_ours(path.front(), path.back()))
      throw WrongLayout(path.front(), path.back(), spec.layout);
  };
  // That needs the PROCESS privilege.
  if (connection.ForEachRowUnless({ErrorKind::kDenied}, misplaced, fail_if_ours))
    return LayoutEvidence::kFromServer;

  if (LayoutByDefault(connection) != spec.layout) throw WrongLayout(schema, table, spec.layout);
  return LayoutEvidence::kSettingOnly;
}

uint64_t HashOf(std::string_view owner, Connection::Row cells) {
  const std::hash<std::string_view> hash;
  size_t all = hash(owner);
  for (const std::string_view cell : cells)
    boost::hash_combine(all, cell.data() == nullptr ? 0 : hash(cell));
  // Scattered once more, so that two changes do not cancel in a sum.
  return hash(std::to_string(all));
}

using ColumnsByTable = std::map<std::string, std::set<std::string>>;

// With quotes. SELECT * would miss the invisible ones.
ColumnsByTable ListValueColumns(Connection& connection, const std::string& schema) {
  ColumnsByTable columns;
  connection.ForEachRow(
      "SELECT table_name, column_name, generation_expression FROM information_schema.columns WHERE "
      "table_schema=" +
          QuoteText(schema),
      [&](Connection::Row row) {
        if (row[2] != "ROW START" && row[2] != "ROW END")
          columns[std::string(row[0])].insert(QuoteName(row[1]));
      });
  return columns;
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
  for (const std::string& name : connection.Column(
           "SELECT routine_schema FROM information_schema.routines WHERE routine_name=" +
           QuoteText(kLastMark))) {
    if (const auto schema = spec.SchemaNumber(name)) seen[*schema] = true;
  }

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

Inventory TakeInventory(Connection& connection, const CatalogSpec& spec, Inventory inventory,
                        Listing listing) {
  inventory.schemas.ForEach([&](uint64_t schema) {
    ThrowIfInterrupted();
    ListSchema(connection, spec, schema, listing).own_tables.ForEach([&](uint64_t table) {
      inventory.tables.Append(table);
    });
  });
  return inventory;
}

uint64_t CountOtherSchemas(Connection& connection, const CatalogSpec& spec) {
  return std::ranges::count_if(connection.Column("SHOW DATABASES"), [&](const std::string& name) {
    return name != "mysql" && name != "sys" && !IsOpenToAll(name) && name != spec.prefix &&
           name != UndoSchemaOf(spec.prefix) && !spec.SchemaNumber(name);
  });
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
    has_others = has_others || (name != kLastMark && !Includes(own, object));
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

void ChooseLayout(const CatalogSpec& spec, const Dialect& dialect, GlobalChanges& globals) {
  if (spec.is_innodb() && !dialect.obeys_tablespace_clause())
    globals.Set("innodb_file_per_table", spec.layout == Layout::kFile ? 1 : 0);
}

void CheckPlacement(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                    std::string_view schema, std::string_view table) {
  Check(connection, dialect, spec, schema, table,
        [&](const std::string& its_schema, const std::string& name) {
          return its_schema == schema && name == table;
        });
}

LayoutEvidence CheckPlacementOfAll(Connection& connection, const Dialect& dialect,
                                   const CatalogSpec& spec) {
  uint64_t last = spec.tables - 1;
  while (last > 0 && spec.EngineOf(spec.DefinitionOf(last)) != spec.engine) --last;
  return Check(connection, dialect, spec, spec.SchemaName(spec.SchemaOf(last)),
               spec.TableName(last), [&](const std::string& schema, const std::string& name) {
                 const auto number = spec.SchemaNumber(schema);
                 return number && spec.TableNumber(*number, name);
               });
}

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
  if (contents.other_objects > 0) contents.definers = ListDefiners(connection, schema);

  ColumnsByTable columns = ListValueColumns(connection, schema);
  const Strings versioned = connection.Column(
      "SELECT table_name FROM information_schema.tables WHERE table_type='SYSTEM VERSIONED' AND "
      "table_schema=" +
      QuoteText(schema));
  for (const std::string& table : tables) {
    ThrowIfInterrupted();
    const auto read = [&](std::string_view period) {
      uint64_t rows = 0;
      connection.ForEachRow(fmt::format("SELECT {} FROM {}.{}{}", fmt::join(columns[table], ","),
                                        QuoteName(schema), QuoteName(table), period),
                            [&](Connection::Row row) {
                              ++rows;
                              contents.values += HashOf(table, row);
                            });
      return rows;
    };
    const uint64_t current = read("");
    contents.rows += current;
    if (Includes(versioned, table)) contents.history_rows += read(" FOR SYSTEM_TIME ALL") - current;
  }
  return contents;
}

std::string SchemaContents::DifferenceOf(const SchemaContents& copy) const {
  for (const auto& [what, count] : {std::pair{"tables", &SchemaContents::tables},
                                    {"other objects", &SchemaContents::other_objects},
                                    {"rows", &SchemaContents::rows},
                                    {"rows of history", &SchemaContents::history_rows}}) {
    if (copy.*count != this->*count)
      return fmt::format("has {} {} in place of {}", FormatCount(copy.*count), what,
                         FormatCount(this->*count));
  }
  if (copy.names != names) return "has other names, columns, indexes or foreign keys";
  return copy.values == values ? "" : "has other values in its rows";
}

}  // namespace mtbench
