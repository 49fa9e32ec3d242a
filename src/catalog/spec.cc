#include "mtbench/catalog/spec.h"

#include <fmt/format.h>

namespace mtbench {
namespace {

std::optional<uint64_t> NumberAfter(std::string_view stem, std::string_view name) {
  if (!name.starts_with(stem)) return std::nullopt;
  const std::string_view digits = name.substr(stem.size());
  if (digits.size() > 1 && digits[0] == '0') return std::nullopt;
  return ParseNumber<uint64_t>(digits);
}

}  // namespace

std::string CatalogSpec::SchemaName(uint64_t schema) const {
  return fmt::format("{}_{}", prefix, schema);
}

std::string CatalogSpec::TableName(uint64_t table) {
  return fmt::format("{}{}", kTablePrefix, table);
}

std::optional<uint64_t> CatalogSpec::SchemaNumber(std::string_view name) const {
  const auto schema = NumberAfter(prefix + "_", name);
  return schema && *schema < schemas() ? schema : std::nullopt;
}

std::optional<uint64_t> CatalogSpec::TableNumber(uint64_t schema, std::string_view name) const {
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
  const bool same_engine = !engine || EqualsIgnoreCase(*engine, other.engine);
  return {.prefix = prefix,
          .tables = tables.value_or(other.tables),
          .tables_per_schema = tables_per_schema.value_or(other.tables_per_schema),
          .layout = layout.value_or(other.layout),
          .engine = same_engine ? other.engine : *engine,
          .shape = shape.value_or(other.shape)};
}

std::optional<std::string> ExplainDisagreement(const CatalogSpec& wanted,
                                               const CatalogSpec& stored) {
  std::vector<std::string> flags;
  if (wanted.tables_per_schema != stored.tables_per_schema)
    flags.push_back(fmt::format("--tables-per-schema {}", stored.tables_per_schema));
  if (wanted.layout != stored.layout) flags.push_back("--layout " + kLayouts.Name(stored.layout));
  if (!EqualsIgnoreCase(wanted.engine, stored.engine)) flags.push_back("--engine " + stored.engine);
  if (wanted.shape != stored.shape) {
    flags.push_back(stored.shape.name == kCustomShape ? "another --ddl file"
                                                      : "--shape " + stored.shape.name);
  }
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
