#include "mtbench/catalog/ddl.h"

namespace mtbench {
namespace {

std::string_view TablespaceClause(Layout layout) {
  switch (layout) {
    case Layout::kFile:
      return " TABLESPACE=innodb_file_per_table";
    case Layout::kGeneral:
      return " TABLESPACE={schema}";
    case Layout::kSystem:
      return " TABLESPACE=innodb_system";
  }
  return "";
}

}  // namespace

std::string CreateTableSql(const CatalogSpec& spec, const Dialect& dialect) {
  std::string sql =
      "CREATE TABLE {schema}.{table} " + spec.shape.columns + " ENGINE=" + spec.engine;
  if (spec.is_innodb() && dialect.obeys_tablespace_clause()) sql += TablespaceClause(spec.layout);
  if (!spec.shape.options.empty()) sql += " " + spec.shape.options;
  return sql;
}

std::string DropTablespaceSql(const Dialect& dialect) {
  return "DROP TABLESPACE {schema}" + std::string(dialect.DropTablespaceSuffix());
}

}  // namespace mtbench
