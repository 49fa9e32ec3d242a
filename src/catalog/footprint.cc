#include "mtbench/catalog/footprint.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

constexpr uint64_t kBlock = 4096;

uint64_t WholeBlocks(uint64_t bytes) { return (bytes + kBlock - 1) / kBlock * kBlock; }

// The pages of the table itself. The figures are those of empty tables on MySQL 5.7 to 9 and
// MariaDB 10.11, and tests/test_capacity.py holds them to it.
uint64_t InnoDbBytes(const CatalogSpec& spec, const Storage& storage) {
  const uint64_t trees = spec.shape.trees;
  switch (spec.layout) {
    case Layout::kFile:
      // Header pages and spare ones around the root of each tree; small pages come with more of
      // them.
      return trees * storage.page_size +
             spec.shape.partitions * std::max(6 * storage.page_size, 64 * kKiB);
    case Layout::kGeneral:
      // A small tablespace grows in steps of several extents, whatever the page size.
      return trees * storage.page_size * 3 / 2 +
             std::min<uint64_t>(96 * kKiB, 20 * kMiB / spec.tables_per_schema) +
             112 * kKiB / spec.tables_per_schema;
    case Layout::kSystem:
      return trees * (storage.page_size + storage.page_size / 8 + 512);
  }
  return 0;
}

}  // namespace

DiskSpace EstimateFootprint(const CatalogSpec& spec, uint64_t tables, const Storage& storage) {
  const uint64_t text = spec.shape.columns.size() + spec.shape.options.size();
  DiskSpace each;
  if (storage.dialect.has_data_dictionary()) {
    each.bytes =
        8 * kKiB + 24 * text;  // Dictionary rows, their undo, and the copy kept with the table.
  } else {
    each.bytes = WholeBlocks(storage.dialect.frm_base_bytes() + 4 * text) + kKiB + 4 * text;
    each.inodes = 1;
  }
  if (storage.binary_log) each.bytes += 512 + text;
  if (spec.is_innodb()) {
    each.bytes += InnoDbBytes(spec, storage);
    each.inodes += spec.layout == Layout::kFile ? spec.shape.partitions : 0;
  } else {
    each.bytes += 5 * kBlock * spec.shape.partitions;
    each.inodes += 3 * spec.shape.partitions;
  }
  const uint64_t schemas = (tables + spec.tables_per_schema - 1) / spec.tables_per_schema;
  // Shared tablespaces grow in steps of up to 64 MiB. MySQL 8's two undo files do too, when purge
  // lags.
  const uint64_t step = (storage.dialect.has_data_dictionary() ? 192 : 64) * kMiB;
  const uint64_t steps = tables == 0 ? 0 : step;
  return {.bytes = tables * each.bytes + schemas * 2 * kBlock + steps,
          .inodes = tables * each.inodes + schemas * 2};
}

std::optional<std::string> ExplainLackOfSpace(const CatalogSpec& spec, uint64_t tables,
                                              const Storage& storage, const DiskSpace& usable,
                                              Freedom freedom) {
  const DiskSpace need = EstimateFootprint(spec, tables, storage);
  if (usable.Holds(need)) return std::nullopt;

  std::vector<std::string> options;
  CatalogSpec dense = spec;
  Storage dense_storage = storage;
  if (freedom.layout && spec.is_innodb()) dense.layout = kDensestLayout;
  if (usable.Holds(EstimateFootprint(dense, tables, dense_storage))) {
    options.push_back("--layout " + kLayouts.Name(dense.layout));
  } else if (dense_storage.page_size = kDensestPageSize;
             freedom.page_size && usable.Holds(EstimateFootprint(dense, tables, dense_storage))) {
    options.push_back(fmt::format("--layout {} --page-size 4k", kLayouts.Name(dense.layout)));
  }
  uint64_t fitting = tables;
  while (!usable.Holds(EstimateFootprint(spec, fitting, storage))) fitting = fitting * 9 / 10;
  if (fitting > 0) options.push_back(fmt::format("--tables {}", spec.tables - tables + fitting));
  options.emplace_back("a larger disk");

  const bool bytes = need.bytes > usable.bytes;
  return fmt::format(
      "{} more tables need about {}, and the disk has {} to spare. This would fit: {}",
      FormatCount(tables),
      bytes ? FormatBytes(static_cast<double>(need.bytes)) : FormatCount(need.inodes) + " inodes",
      bytes ? FormatBytes(static_cast<double>(usable.bytes)) : FormatCount(usable.inodes),
      Join(options, "; or "));
}

}  // namespace mtbench
