#include "mtbench/catalog/placement_check.h"

namespace mtbench {
namespace {

Layout LayoutByDefault(Connection& connection) {
  return connection.Value("SELECT @@innodb_file_per_table+0") == "1" ? Layout::kFile
                                                                     : Layout::kSystem;
}

Layout LayoutFromDefinition(Connection& connection, std::string_view schema,
                            std::string_view table) {
  const std::string sql =
      fmt::format("SHOW CREATE TABLE {}.{}", QuoteName(schema), QuoteName(table));
  const std::string definition = connection.Rows(sql).at(0).at(1);
  if (Contains(definition, "TABLESPACE `innodb_system`")) return Layout::kSystem;
  if (Contains(definition, "TABLESPACE " + QuoteName(schema))) return Layout::kGeneral;
  if (Contains(definition, "TABLESPACE `innodb_file_per_table`")) return Layout::kFile;
  return LayoutByDefault(connection);
}

Layout LayoutFromInnoDb(Connection& connection, std::string_view schema, std::string_view table) {
  try {
    const auto space =
        connection.Value(fmt::format("SELECT space FROM information_schema.innodb_sys_tables WHERE "
                                     "SUBSTRING_INDEX(name,'#',1)={}",
                                     QuoteText(fmt::format("{}/{}", schema, table))));
    if (space) return *space == "0" ? Layout::kSystem : Layout::kFile;
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
  }
  // Without the PROCESS privilege, the setting that decides it is the best evidence.
  return LayoutByDefault(connection);
}

}  // namespace

void CheckPlacement(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                    std::string_view schema, std::string_view table) {
  const std::string engine = connection
                                 .Value(fmt::format("SELECT engine FROM information_schema.tables "
                                                    "WHERE table_schema={} AND table_name={}",
                                                    QuoteText(schema), QuoteText(table)))
                                 .value_or("");
  if (!EqualsIgnoreCase(engine, spec.engine)) {
    throw Failure("the server made a table of engine '{}' instead of {}", engine, spec.engine);
  }
  if (!spec.is_innodb()) return;
  const Layout layout = dialect.obeys_tablespace_clause()
                            ? LayoutFromDefinition(connection, schema, table)
                            : LayoutFromInnoDb(connection, schema, table);
  if (layout != spec.layout) {
    throw Failure("the server gave a table the layout '{}' instead of '{}'", kLayouts.Name(layout),
                  kLayouts.Name(spec.layout));
  }
}

}  // namespace mtbench
