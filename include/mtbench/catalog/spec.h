#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mtbench/catalog/shape.h"
#include "mtbench/db/dialect.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {

inline constexpr std::string_view kDefaultPrefix = "mtbench";
inline constexpr std::string_view kInnoDb = "InnoDB";
inline constexpr uint64_t kDefaultTablesPerSchema = 100;
inline constexpr uint64_t kDefaultTables = 1000;
inline constexpr uint64_t kMostTables = 1'000'000'000;

// A catalog, completely described. Table i is `<prefix>_<i / tables_per_schema>.mt_<i>`, and with
// the general layout it lies in the tablespace that is named like its schema. A tenant's tables
// are numbered in the same way, but keep their own names.
struct CatalogSpec {
  std::string prefix;
  uint64_t tables = 0;
  uint64_t tables_per_schema = kDefaultTablesPerSchema;
  Layout layout = Layout::kFile;
  std::string engine{kInnoDb};
  Shape shape{};
  std::shared_ptr<const SchemaTemplate> design{};  // If a user's script gave it its tables.
  uint64_t rows = 0;                               // Generated ones in each table, at the least.
  bool accounts = false;                           // One for each schema, with the same name.

  // Only the names of its schemas matter. The second is for where no manifest says how many there
  // are.
  static CatalogSpec OfSchemas(const std::string& prefix, uint64_t schemas) {
    return {.prefix = prefix, .tables = schemas, .tables_per_schema = 1};
  }
  static CatalogSpec OfAnySize(const std::string& prefix) { return OfSchemas(prefix, 1'000'000); }

  bool operator==(const CatalogSpec&) const = default;

  // Whether each schema is a copy of a user's whole schema.
  bool has_tenants() const { return design && design->is_tenant; }
  // Whether its tables and their rows are made by SQL that a user wrote, or could have.
  bool has_users_sql() const { return design || !IsOwnSql(shape); }
  // What the table at this place in its schema looks like, and its engine.
  Shape ShapeAt(uint64_t place) const;
  std::string EngineAt(uint64_t place) const;
  bool IsInnoDbAt(uint64_t place) const { return EqualsIgnoreCase(EngineAt(place), kInnoDb); }

  uint64_t schemas() const { return (tables + tables_per_schema - 1) / tables_per_schema; }
  uint64_t FirstTableOf(uint64_t schema) const { return schema * tables_per_schema; }
  uint64_t SchemaOf(uint64_t table) const { return table / tables_per_schema; }
  bool is_innodb() const { return EqualsIgnoreCase(engine, kInnoDb); }

  SqlTemplate Template(std::string_view sql) const;
  std::string FullName(uint64_t table) const { return Template("{schema}.{table}").For(table); }
  std::string SchemaName(uint64_t schema) const;
  std::string TableName(uint64_t table) const;  // Without quotes.
  // What stands for the table at this place in a statement that is only for that place.
  std::string TableInTemplate(uint64_t place) const;
  std::string DraftName() const { return prefix + "_mtbench_draft"; }

  // The inverses. Nothing for any name that this catalog would not make, however alike it looks.
  std::optional<uint64_t> SchemaNumber(std::string_view name) const;
  std::optional<uint64_t> TableNumber(uint64_t schema, std::string_view name) const;
};

// What the flags say about the catalog. What they leave open comes from its manifest, if it has
// one.
struct CatalogRequest {
  std::string prefix{kDefaultPrefix};
  std::optional<uint64_t> tables;
  std::optional<uint64_t> tenants;  // In place of `tables`.
  std::optional<uint64_t> tables_per_schema;
  std::optional<Layout> layout;
  std::optional<Layout> implied_layout;  // By a server option. Only a new catalog must follow it.
  std::optional<std::string> engine;
  std::optional<Shape> shape;
  std::shared_ptr<const UserScript> script;  // In place of `shape`.
  std::shared_ptr<const SchemaTemplate>
      design;  // The script's; a sketch until a server has run it.
  uint64_t rows = 0;
  bool accounts = false;

  bool operator==(const CatalogRequest&) const = default;

  bool has_size() const { return tables || tenants; }

  // The request, with defaults for what it leaves open.
  CatalogSpec ForNewCatalog(uint64_t default_tables, Layout default_layout) const;
  // The request, with what it leaves open taken from `other`.
  CatalogSpec Within(const CatalogSpec& other) const;
};

// Why `stored` cannot become `wanted`, whatever its size. Nothing if it can.
std::optional<std::string> ExplainDisagreement(const CatalogSpec& wanted,
                                               const CatalogSpec& stored);

// Lower-case letters, digits and underscores, so that no server folds or escapes it.
bool IsValidPrefix(std::string_view prefix);

}  // namespace mtbench
