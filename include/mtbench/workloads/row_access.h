#pragma once

#include <optional>
#include <string>

#include "mtbench/catalog/active_set.h"
#include "mtbench/engine/chooser.h"
#include "mtbench/flags/arguments.h"
#include "mtbench/workloads/mode.h"

namespace mtbench {

enum class Op { kSelect, kInsert };
inline constexpr Choices<Op, 2> kOps{{"select", "insert"}};

// Single-row statements over a set of active tables: what the access and cache modes send.
struct RowAccess {
  explicit RowAccess(const Arguments& arguments);

  std::string Sql(const CatalogSpec& spec) const;
  std::vector<std::string> Privileges() const;

  // Throws Refusal if --active is more than the catalog has.
  uint64_t ActiveOf(const CatalogSpec& spec) const;

  // Gives each of `count` active tables the row that selects look for, unless it has it.
  void SeedRows(Bench& bench, uint64_t count) const;

  // A phase without a schedule, over `count` active tables. With one seed, phases with the same
  // `stream` choose the same tables in the same order.
  Phase Over(Bench& bench, uint64_t count, uint64_t stream, size_t batch = 1) const;

  // A phase in which the workers together use each table once, from rank `first` up to `end`.
  // A select that finds no row adds it.
  Phase Pass(Bench& bench, uint64_t first, uint64_t end) const;

  // A phase in which every worker uses each of `count` active tables once.
  Phase Tour(Bench& bench, uint64_t count) const;

  Op op;
  Placement placement;
  std::optional<uint64_t> active;
  Popularity popularity;
};

}  // namespace mtbench
