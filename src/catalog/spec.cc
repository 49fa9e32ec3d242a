#include "mtbench/catalog/spec.h"

#include <vector>

#include "mtbench/base/error.h"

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
  CatalogSpec spec{.prefix = prefix, .tables = tables.value_or(default_tables)};
  spec.tables_per_schema = tables_per_schema.value_or(spec.tables_per_schema);
  spec.layout = layout.value_or(implied_layout.value_or(default_layout));
  spec.engine = engine.value_or(spec.engine);
  spec.shape = shape ? *shape : FindShape(kDefaultShape).value();
  return spec;
}

CatalogSpec CatalogRequest::Within(const CatalogSpec& stored) const {
  std::vector<std::string> differences;
  if (tables_per_schema && *tables_per_schema != stored.tables_per_schema) {
    differences.push_back(fmt::format("--tables-per-schema {}", stored.tables_per_schema));
  }
  if (layout && *layout != stored.layout)
    differences.push_back("--layout " + kLayouts.Name(stored.layout));
  if (engine && !EqualsIgnoreCase(*engine, stored.engine))
    differences.push_back("--engine " + stored.engine);
  if (shape && *shape != stored.shape) {
    differences.push_back(stored.shape.name == kCustomShape ? "another --ddl file"
                                                            : "--shape " + stored.shape.name);
  }
  if (!differences.empty()) {
    throw Refusal(
        "the manifest of catalog '{}' disagrees with the flags: it was made with {}. Leave "
        "those flags out, choose another --prefix, or remove it with --mode drop",
        prefix, Join(differences, ", "));
  }
  CatalogSpec spec = stored;
  spec.tables = tables.value_or(stored.tables);
  return spec;
}

bool IsValidPrefix(std::string_view prefix) {
  constexpr size_t kLongest = 40;  // Leaves room for a number within the 64 of a name or a lock.
  return !prefix.empty() && prefix.size() <= kLongest && prefix[0] >= 'a' && prefix[0] <= 'z' &&
         prefix.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
}

}  // namespace mtbench
