#include "mtbench/catalog/spec.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

std::optional<uint64_t> NumberAfter(std::string_view stem, std::string_view name) {
  if (!name.starts_with(stem)) return std::nullopt;
  const std::string_view digits = name.substr(stem.size());
  if (digits.size() > 1 && digits[0] == '0') return std::nullopt;
  return ParseNumber<uint64_t>(digits);
}

// A manifest of format 1 has only the columns of its --ddl file.
bool IsMadeFrom(const CatalogSpec& spec, const SchemaTemplate& design) {
  if (spec.design)
    return spec.design->is_tenant == design.is_tenant && spec.design->digest == design.digest;
  return spec.shape.name == kCustomShape && !design.is_tenant &&
         HaveSameColumns(spec.shape.columns, design.tables[0].text.columns);
}

Shape ShapeOf(std::string_view name, const TemplateTable& table) {
  return {std::string(name), table.text.columns, table.text.options,
          table.trees,       table.partitions,   table.has_primary_key};
}

void Follow(const std::shared_ptr<const SchemaTemplate>& design, CatalogSpec& spec) {
  spec.design = design;
  if (!design->is_tenant) {
    spec.shape = ShapeOf(kCustomShape, design->tables[0]);
    return;
  }
  spec.shape = {std::string(kTenantShape)};
  spec.tables_per_schema = design->tables.size();
  // The layout bears on a tenant if any of its tables is InnoDB's.
  for (uint64_t place = 0; place < spec.tables_per_schema; ++place) {
    spec.engine = spec.EngineAt(place);
    if (spec.is_innodb()) return;
  }
}

std::string DescribeOrigin(const CatalogSpec& stored) {
  if (stored.has_tenants()) return "another --tenant file";
  return stored.shape.name == kCustomShape ? "another --ddl file" : "--shape " + stored.shape.name;
}

}  // namespace

Shape CatalogSpec::ShapeAt(uint64_t place) const {
  return has_tenants() ? ShapeOf(kTenantShape, design->tables[place]) : shape;
}

std::string CatalogSpec::EngineAt(uint64_t place) const {
  if (!has_tenants()) return engine;
  const std::string& named = design->tables[place].text.engine;
  return named.empty() ? std::string(kInnoDb) : named;
}

SqlTemplate CatalogSpec::Template(std::string_view sql) const {
  TableNames names{prefix, tables_per_schema};
  if (has_tenants() && Contains(sql, "{table}")) {
    for (const TemplateTable& table : design->tables) names.own.push_back(table.name);
  }
  return {names, sql};
}

std::string CatalogSpec::SchemaName(uint64_t schema) const {
  return fmt::format("{}_{}", prefix, schema);
}

std::string CatalogSpec::TableName(uint64_t table) const {
  if (has_tenants()) return design->tables[table % tables_per_schema].name;
  return fmt::format("{}{}", kTablePrefix, table);
}

std::string CatalogSpec::TableInTemplate(uint64_t place) const {
  return has_tenants() ? EscapeTemplate(QuoteName(TableName(place))) : "{table}";
}

std::optional<uint64_t> CatalogSpec::SchemaNumber(std::string_view name) const {
  const auto schema = NumberAfter(prefix + "_", name);
  return schema && *schema < schemas() ? schema : std::nullopt;
}

std::optional<uint64_t> CatalogSpec::TableNumber(uint64_t schema, std::string_view name) const {
  if (has_tenants()) {
    for (uint64_t place = 0; place < tables_per_schema; ++place) {
      if (design->tables[place].name == name) return FirstTableOf(schema) + place;
    }
    return std::nullopt;
  }
  const auto table = NumberAfter(kTablePrefix, name);
  return table && *table < tables && SchemaOf(*table) == schema ? table : std::nullopt;
}

CatalogSpec CatalogRequest::ForNewCatalog(uint64_t default_tables, Layout default_layout) const {
  return Within({.prefix = prefix,
                 .tables = default_tables,
                 .layout = implied_layout.value_or(default_layout),
                 .shape = FindShape(kDefaultShape).value()});
}

CatalogSpec CatalogRequest::Within(const CatalogSpec& other) const {
  CatalogSpec spec = other;
  spec.prefix = prefix;
  spec.layout = layout.value_or(other.layout);
  spec.rows = std::max(rows, other.rows);
  spec.accounts = accounts || other.accounts;
  if (shape) {
    spec.shape = *shape;
    spec.design = nullptr;
  }
  if (design && !IsMadeFrom(other, *design)) Follow(design, spec);
  if (engine && !EqualsIgnoreCase(*engine, spec.engine)) spec.engine = *engine;

  spec.tables_per_schema = tables_per_schema.value_or(spec.tables_per_schema);
  spec.tables = tenants ? *tenants * spec.tables_per_schema : tables.value_or(other.tables);
  if (spec.has_tenants()) spec.tables = spec.FirstTableOf(spec.schemas());
  if (spec.tables > kMostTables) {
    throw UsageError("that makes {} tables, and a catalog holds at most {}; lower --tenants",
                     FormatCount(spec.tables), FormatCount(kMostTables));
  }
  return spec;
}

std::optional<std::string> ExplainDisagreement(const CatalogSpec& wanted,
                                               const CatalogSpec& stored) {
  std::vector<std::string> flags;
  if (wanted.tables_per_schema != stored.tables_per_schema && !stored.has_tenants())
    flags.push_back(fmt::format("--tables-per-schema {}", stored.tables_per_schema));
  if (wanted.layout != stored.layout) flags.push_back("--layout " + kLayouts.Name(stored.layout));
  if (!EqualsIgnoreCase(wanted.engine, stored.engine)) flags.push_back("--engine " + stored.engine);
  const bool same_design = !wanted.design || IsMadeFrom(stored, *wanted.design);
  if (wanted.shape != stored.shape || !same_design) {
    flags.push_back(DescribeOrigin(stored));
  } else if (stored.has_tenants() && wanted.tables_per_schema != stored.tables_per_schema) {
    flags.push_back(fmt::format("a --tenant of {} tables", stored.tables_per_schema));
  }
  if (wanted.accounts && !stored.accounts) flags.emplace_back("no --tenant-accounts");
  if (flags.empty()) return std::nullopt;
  return fmt::format(
      "the manifest of catalog '{}' disagrees with the flags: it was made with {}. Leave those "
      "flags out, choose another --prefix, or remove it with --mode drop",
      stored.prefix, Join(flags, ", "));
}

bool IsValidPrefix(std::string_view prefix) {
  constexpr size_t kLongest = 40;  // Leaves room for a number within the 64 of a name or a lock.
  return !prefix.empty() && prefix.size() <= kLongest && prefix[0] >= 'a' && prefix[0] <= 'z' &&
         prefix.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
}

}  // namespace mtbench
