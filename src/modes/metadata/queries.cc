#include "modes/metadata/queries.h"

#include <algorithm>

#include "mtbench/catalog/manifest.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

void AddLookups(std::vector<MetadataQuery>& queries, std::string_view size, std::string_view schema,
                std::string_view name) {
  const std::string table = EscapeTemplate(QuoteText(name));
  const std::string pattern =
      ReplaceAll(ReplaceAll(ReplaceAll(table, R"(\\)", R"(\\\\)"), "_", R"(\_)"), "%", R"(\%)");
  const std::string from = "SELECT table_name FROM information_schema.tables WHERE";
  const std::string question = fmt::format("a table in the {} schema", size);
  const auto add = [&](std::string_view form, std::string sql, uint64_t most_rows) {
    queries.push_back({fmt::format("{}-{}", form, size), std::move(sql), 1, most_rows, question});
  };
  add("show-like", fmt::format("SHOW TABLES FROM `{}` LIKE {}", schema, pattern), 1);
  add("like", fmt::format("{} table_schema='{}' AND table_name LIKE {}", from, schema, pattern), 1);
  add("equal", fmt::format("{} table_schema='{}' AND table_name={}", from, schema, table), 1);
  // A catalog with another prefix has the same names.
  add("like-any-schema", fmt::format("{} table_name LIKE {}", from, pattern), UINT64_MAX);
  add("equal-any-schema", fmt::format("{} table_name={}", from, table), UINT64_MAX);
}

void CheckReadsOnly(const Statement& statement, const fs::path& file) {
  const SqlToken& verb = statement[statement.VerbPlace()];
  if (!verb.IsAny({"SELECT", "SHOW", "WITH", "EXPLAIN", "DESCRIBE", "DESC", "("}) ||
      statement.Find(0, {"OUTFILE", "DUMPFILE"}) < statement.size()) {
    throw UsageError("{} holds a statement that starts with {} and may write; keep only queries",
                     file.string(), verb.text);
  }
}

}  // namespace

uint64_t LookedUpTable(const CatalogSpec& spec) { return spec.TablesIn(0) - 1; }

std::string CreateHugeSchemaTableSql(const CatalogSpec& spec) {
  return fmt::format("CREATE TABLE {}.filler_{{value}} (id INT PRIMARY KEY)", spec.DraftName());
}

std::vector<MetadataQuery> BuiltInQueries(const CatalogSpec& spec,
                                          std::optional<uint64_t> huge_schema) {
  std::vector<MetadataQuery> queries;
  if (huge_schema) {
    AddLookups(queries, "huge", spec.DraftName(), fmt::format("filler_{}", *huge_schema));
  } else {
    AddLookups(queries, "huge", spec.SchemaName(0), spec.TableName(LookedUpTable(spec)));
  }
  AddLookups(queries, "tiny", spec.prefix, Manifest::kLoneTable);

  const uint64_t in_schema = LookedUpTable(spec) + 1;
  const auto of_schema = [](std::string_view columns) {
    return fmt::format("SELECT {} FROM information_schema.tables WHERE table_schema='{{schema}}'",
                       columns);
  };
  const TableDefinition& looked_up = spec.DefinitionOf(LookedUpTable(spec));
  const uint64_t keys = looked_up.schema.is_series && HasForeignKey(looked_up.table) ? 1 : 0;
  const std::string key_columns =
      "SELECT constraint_name, column_name FROM information_schema.key_column_usage WHERE ";
  queries.insert(
      queries.end(),
      {{"static-columns", of_schema("table_name, table_type, engine"), in_schema},
       {"size-columns", of_schema("table_name, table_rows, data_length, index_length"), in_schema},
       {"scrape",
        of_schema("table_name, table_type, engine, version, row_format, table_rows, data_length, "
                  "index_length, data_free, auto_increment, create_options"),
        in_schema},
       {"largest-tables",
        "SELECT table_schema, table_name FROM information_schema.tables "
        "ORDER BY data_length + index_length DESC LIMIT 10",
        10, 10},
       {"columns",
        "SELECT column_name, column_type FROM information_schema.columns "
        "WHERE table_schema='{schema}' AND table_name='{table}'",
        1},
       {"keys-by-owner",
        key_columns + "table_schema='{schema}' AND table_name='{table}' AND referenced_table_name "
                      "IS NOT NULL",
        keys},
       {"keys-by-referenced",
        key_columns + "referenced_table_schema='{schema}' AND referenced_table_name='{table}'",
        keys},
       {"triggers",
        "SELECT trigger_name FROM information_schema.triggers "
        "WHERE event_object_schema='{schema}' AND event_object_table='{table}'",
        looked_up.table.trigger.empty() ? 0U : 1U}});
  return queries;
}

std::vector<MetadataQuery> ReadUserQueries(const fs::path& file) {
  const std::string text = ReadSqlFile(file, "--query file");
  std::vector<MetadataQuery> queries;
  const Statement all(text);
  for (size_t first = 0, end = 0; first < all.size(); first = end + 1) {
    end = all.Find(first, {";"});
    if (end == first) continue;
    const std::string sql(all.Text(first, end));
    CheckReadsOnly(Statement(sql), file);
    queries.push_back(
        {.name = fmt::format("query-{}", queries.size() + 1), .sql = sql, .is_users = true});
  }
  if (queries.empty()) throw UsageError("{} holds no query", file.string());
  return queries;
}

}  // namespace mtbench
