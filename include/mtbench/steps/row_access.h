#pragma once

#include "mtbench/engine/chooser.h"
#include "mtbench/steps/sender.h"

namespace mtbench {

enum class Op { kSelect, kInsert };
inline constexpr Choices<Op, 2> kOps{{"select", "insert"}};

// Single-row statements over a set of active tables: what the access and cache modes send.
struct RowAccess {
  std::string SampleSql(const CatalogSpec& spec) const;
  Needs needs() const;

  // How many of the catalog's tables can take the statement.
  uint64_t UsableOf(const CatalogSpec& spec) const;
  // Throws Refusal if there is none, or if --active is more.
  uint64_t ActiveOf(const CatalogSpec& spec) const;
  // Gives the built catalog the rows that inserted ones refer to, and warns of unusable tables.
  void Furnish(Trial& trial) const;

  // Uses each of `count` active tables once, and gives it the row that selects look for. If all are
  // known to have that, this only warms the caches, and ends after `patience`.
  void SeedRows(Trial& trial, uint64_t count, std::optional<Duration> patience) const;

  // A phase without a schedule, over `count` active tables. With one seed, phases with the same
  // `stream` choose the same tables in the same order.
  Phase Over(Trial& trial, uint64_t count, uint64_t stream, size_t batch = 1) const;

  // A phase in which the workers together use each table once, from rank `first` up to `end`.
  // A select that finds no row adds it.
  Phase Pass(Trial& trial, uint64_t first, uint64_t end) const;

  // A phase in which every worker uses each of `count` active tables once.
  Phase Tour(Trial& trial, uint64_t count) const;

  RowUse use() const { return op == Op::kSelect ? RowUse::kOne : RowUse::kEndless; }

  Op op = Op::kSelect;
  Placement placement = Placement::kSpread;
  std::optional<uint64_t> active;
  Popularity popularity;
};

std::shared_ptr<const Sendable> PartFor(const RowAccess& access, const Pacing& pacing);

}  // namespace mtbench
