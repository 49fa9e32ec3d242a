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
uint64_t InnoDbBytes(const CatalogSpec& spec, const Shape& shape, const Storage& storage) {
  const uint64_t trees = shape.trees;
  switch (spec.layout) {
    case Layout::kFile:
      // Header pages and spare ones around the root of each tree; small pages come with more of
      // them.
      return trees * storage.page_size +
             shape.partitions * std::max(6 * storage.page_size, 64 * kKiB);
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

// Generated rows are short. Pages are half empty at worst, and a file that holds more than a few
// grows by 4 MiB at a time.
uint64_t RowBytes(const CatalogSpec& spec, const Shape& shape, const Storage& storage) {
  const auto columns =
      static_cast<uint64_t>(std::count(shape.columns.begin(), shape.columns.end(), ',') + 1);
  const uint64_t bytes = spec.rows * (48 * columns + 64 * shape.trees / shape.partitions);
  const bool takes_steps = spec.layout == Layout::kFile && bytes > 512 * kKiB;
  return bytes * (storage.binary_log ? 3 : 2) / 2 + (takes_steps ? 8 * kMiB : 0);
}

DiskSpace EmptyTable(const CatalogSpec& spec, uint64_t place, const Storage& storage) {
  const Shape shape = spec.ShapeAt(place);
  const uint64_t text = shape.columns.size() + shape.options.size();
  DiskSpace each;
  if (storage.dialect.has_data_dictionary()) {
    each.bytes =
        8 * kKiB + 24 * text;  // Dictionary rows, their undo, and the copy kept with the table.
  } else {
    each.bytes = WholeBlocks(storage.dialect.frm_base_bytes() + 4 * text) + kKiB + 4 * text;
    each.inodes = 1;
  }
  if (storage.binary_log) each.bytes += 512 + text;
  if (spec.IsInnoDbAt(place)) {
    each.bytes += InnoDbBytes(spec, shape, storage);
    each.inodes += spec.layout == Layout::kFile ? shape.partitions : 0;
  } else {
    each.bytes += 5 * kBlock * shape.partitions;
    each.inodes += 3 * shape.partitions;
  }
  return each;
}

// What is in a tenant besides its empty tables.
DiskSpace OwnContents(const SchemaTemplate& design, const Storage& storage) {
  DiskSpace space{.inodes = 2 * design.others.size()};
  for (const TemplateObject& other : design.others)
    space.bytes += 4 * kBlock + 8 * other.sql.back().size();
  for (const TemplateTable& table : design.tables) {
    for (const std::string& insert : table.rows)
      space.bytes +=
          insert.size() * (2 * table.trees / table.partitions + (storage.binary_log ? 2 : 1));
  }
  return space;
}

// Of one tenant; or of one table, where all are alike.
DiskSpace OneCopy(const CatalogSpec& spec, const Storage& storage) {
  DiskSpace copy = spec.has_tenants() ? OwnContents(*spec.design, storage) : DiskSpace();
  uint64_t row_bytes = 0;
  for (uint64_t place = 0; place < (spec.has_tenants() ? spec.tables_per_schema : 1); ++place) {
    const DiskSpace table = EmptyTable(spec, place, storage);
    copy = {copy.bytes + table.bytes, copy.inodes + table.inodes};
    row_bytes += RowBytes(spec, spec.ShapeAt(place), storage);
  }
  // The trial copy had a file for each table.
  if (spec.design && spec.layout == Layout::kFile)
    copy.bytes = std::max(copy.bytes, spec.design->disk_bytes);
  copy.bytes += row_bytes;
  return copy;
}

}  // namespace

DiskSpace EstimateFootprint(const CatalogSpec& spec, uint64_t tables, const Storage& storage) {
  const DiskSpace each = OneCopy(spec, storage);
  const uint64_t schemas = (tables + spec.tables_per_schema - 1) / spec.tables_per_schema;
  // Shared tablespaces grow in steps of up to 64 MiB. MySQL 8's two undo files do too, when purge
  // lags.
  const uint64_t step = (storage.dialect.has_data_dictionary() ? 192 : 64) * kMiB;
  const uint64_t steps = tables == 0 ? 0 : step;
  const uint64_t copies = spec.has_tenants() ? schemas : tables;
  constexpr uint64_t kBeyondAnyDisk = uint64_t{1} << 62U;
  const uint64_t bytes =
      copies > kBeyondAnyDisk / each.bytes ? kBeyondAnyDisk : copies * each.bytes;
  const DiskSpace once{.bytes = bytes + schemas * 2 * kBlock + steps,
                       .inodes = copies * each.inodes + schemas * 2};
  if (!storage.second_server || tables == 0) return once;
  return {2 * once.bytes + *storage.second_server, 2 * once.inodes};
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
  const uint64_t total = spec.tables - tables + fitting;
  if (fitting > 0) {
    options.push_back(spec.has_tenants() ? fmt::format("--tenants {}", spec.SchemaOf(total - 1) + 1)
                                         : fmt::format("--tables {}", total));
  }
  if (spec.rows > 0) options.emplace_back("fewer --tenant-rows");
  options.emplace_back("a larger disk");

  const bool bytes = need.bytes > usable.bytes;
  return fmt::format(
      "{} more tables need about {}{}, and the disk has {} to spare. This would fit: {}",
      FormatCount(tables),
      bytes ? FormatBytes(static_cast<double>(need.bytes)) : FormatCount(need.inodes) + " inodes",
      storage.second_server ? " with their copy on a second server" : "",
      bytes ? FormatBytes(static_cast<double>(usable.bytes)) : FormatCount(usable.inodes),
      Join(options, "; or "));
}

}  // namespace mtbench
