#include <algorithm>

#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

void CheckTables(const SchemaTemplate& sketch, const UserScript& script) {
  if (!sketch.is_series) {
    if (!sketch.tables.empty()) return;
    throw UsageError(
        "cannot use {}: it makes no table; `mysqldump --no-data --routines SCHEMA` writes such a "
        "script",
        script.origin());
  }
  if (sketch.tables.size() > 1) {
    throw UsageError(
        "cannot use {}: --ddl takes one table, and it holds {}; --tenant takes a whole schema",
        script.origin(), sketch.tables.size());
  }
  const auto is_copy = [](const TableText& text) {
    const Statement options(text.options);
    return text.columns.empty() || Statement(text.columns)[1].IsAny({"LIKE", "SELECT"}) ||
           options.Find(0, {"SELECT", "TABLE"}) < options.size();
  };
  if (sketch.tables.empty() || is_copy(sketch.tables[0].text)) {
    throw UsageError(
        "cannot use {}: it must hold one CREATE TABLE with a list of columns; `mysqldump --no-data "
        "SCHEMA TABLE` writes such a file",
        script.origin());
  }
}

uint64_t GuessTrees(const Statement& create_table) {
  uint64_t keys = 0;
  for (size_t at = 0; at < create_table.size(); ++at)
    keys += create_table.IsKeyword(at, {"KEY", "INDEX"}) ? 1 : 0;
  return std::max<uint64_t>(keys, 1);
}

}  // namespace

SchemaTemplate SchemaTemplate::EmptyFor(const UserScript& script) {
  const bool is_series = script.use() != ScriptUse::kTenant;
  return {.shape = std::string(is_series ? kCustomShape : kTenantShape),
          .is_series = is_series,
          .digest = script.digest()};
}

SchemaTemplate SchemaTemplate::Sketch(const UserScript& script) {
  SchemaTemplate sketch = EmptyFor(script);
  bool may_hide_tables = false;
  for (const ScriptStatement& source : script.preview().statements) {
    const std::string sql = InSchema(source.sql, "own");
    const Statement statement(sql);
    may_hide_tables = may_hide_tables || statement[0].IsAny({"EXECUTE", "CALL"});
    const auto subject = Subject::Of(statement);
    if (!subject || subject->is_temporary || !statement[statement.VerbPlace()].Is("CREATE"))
      continue;
    const auto& [kind, name] = subject->object;
    // Dumps make a table as a stand-in for each view.
    if (kind == ObjectKind::kTable || kind == ObjectKind::kView)
      std::erase_if(sketch.tables,
                    [&](const TemplateTable& table) { return table.name == subject->object.name; });
    if (kind == ObjectKind::kTable) {
      sketch.tables.push_back({name, TableText::Of(sql), GuessTrees(statement)});
    } else if (kind != ObjectKind::kIndex) {
      sketch.others.push_back({subject->object, {source.sql}});
    }
  }
  if (sketch.tables.empty() && may_hide_tables) sketch.tables.push_back({"unknown", {"(...)"}});
  CheckTables(sketch, script);
  return sketch;
}

bool SchemaTemplate::Has(ObjectKind kind) const {
  return std::any_of(others.begin(), others.end(),
                     [&](const TemplateObject& other) { return other.object.kind == kind; });
}

}  // namespace mtbench
