#pragma once

#include "mtbench/tenant/schema_template.h"

namespace mtbench {

// The templates that come with mtbench. Each is a series of one table.

inline constexpr std::string_view kDefaultShape = "sbtest";

std::optional<SharedTemplate> FindShape(std::string_view name);
std::string ListShapes();

// The table of --mode growth, whose second index is on a time or on a unique key of so many bytes.
inline constexpr size_t kGrowthKeyBytes = 512;
SharedTemplate GrowthShape(const std::string& name, bool has_unique_key);

// A series of a table that a manifest describes. It is mtbench's own SQL only if its words say so,
// whatever the manifest calls it.
SharedTemplate ShapeWith(const std::string& name, TemplateTable table);

// For --dry-run: the statements of its first table, with descriptions in place of generated rows.
RowSql SampleRowSql(const SchemaTemplate& schema);

// Whether a table of a series has a foreign key to itself.
bool HasForeignKey(const TemplateTable& table);

}  // namespace mtbench
