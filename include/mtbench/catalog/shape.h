#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mtbench {

// What every table of a catalog looks like. The SQL is in the form that SqlTemplate reads.
struct Shape {
  std::string name;
  std::string columns;    // From the opening parenthesis to the closing one.
  std::string options{};  // What follows the engine and the tablespace.
  // The B-trees of one table, over all its partitions, and the files that hold them.
  uint64_t trees = 1;
  uint64_t partitions = 1;
  bool has_primary_key = true;

  bool operator==(const Shape&) const = default;
};

inline constexpr std::string_view kDefaultShape = "sbtest";
inline constexpr std::string_view kCustomShape = "custom";  // The name of every shape from --ddl.
inline constexpr std::string_view kTenantShape =
    "tenant";  // With --tenant, each table has its own.

std::optional<Shape> FindShape(std::string_view name);
std::string ListShapes();
inline bool IsBuiltIn(const Shape& shape) { return FindShape(shape.name).has_value(); }

// The table of --mode growth, whose second index is on a time or on a unique key of so many bytes.
inline constexpr size_t kGrowthKeyBytes = 512;
Shape GrowthShape(std::string name, bool has_unique_key);
// Whether its SQL is word for word mtbench's own, whatever a manifest calls it.
bool IsOwnSql(const Shape& shape);
bool HasForeignKey(const Shape& shape);

// The statements that work on the rows of a shape. Unless that is built in, they are only samples.
struct RowSql {
  std::string seed;    // Stores the first row, holding {value} if the shape has room for it.
  std::string check;   // Finds the first row, if it holds {value}.
  std::string select;  // A point select of the first row.
  std::string insert;  // One more row. {value} is random.
  std::string column;  // One that can take another index.
};

RowSql RowSqlOf(const Shape& shape);

// The statement that gives a table of this shape its trigger, if it has one.
std::optional<std::string> TriggerSqlOf(const Shape& shape);

}  // namespace mtbench
