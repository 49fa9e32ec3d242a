#include <cmath>

#include "mtbench/catalog/preflight.h"

namespace mtbench {
namespace {

constexpr uint64_t kBlock = 4096;

uint64_t WholeBlocks(uint64_t bytes) { return (bytes + kBlock - 1) / kBlock * kBlock; }

// The pages of the table itself. The figures are those of empty tables on MySQL 5.7 to 9 and
// MariaDB 10.11, and tests/test_disk_space.py holds them to it.
uint64_t InnoDbBytes(const CatalogSpec& spec, const TemplateTable& table, const Storage& storage) {
  const uint64_t trees = table.trees;
  const uint64_t in_schema = spec.FirstTableOf(1);
  switch (spec.layout) {
    case Layout::kFile:
      // Header pages and spare ones around the root of each tree; small pages have more.
      return trees * storage.page_size +
             table.partitions * std::max(6 * storage.page_size, 64 * kKiB);
    case Layout::kGeneral:
      // A small tablespace grows in steps of several extents, whatever the page size.
      return trees * storage.page_size * 3 / 2 +
             std::min<uint64_t>(96 * kKiB, 20 * kMiB / in_schema) + 112 * kKiB / in_schema;
    case Layout::kSystem:
      return trees * (storage.page_size + storage.page_size / 8 + 512);
  }
  return 0;
}

// Pages are half empty at worst, and a file that holds more than a few grows by 4 MiB at a time.
uint64_t WithGrowth(uint64_t bytes, const CatalogSpec& spec, const Storage& storage) {
  const bool takes_steps = spec.layout == Layout::kFile && bytes > 512 * kKiB;
  return bytes * (storage.binary_log ? 3 : 2) / 2 + (takes_steps ? 8 * kMiB : 0);
}

uint64_t GeneratedBytes(const CatalogSpec& spec, const TableDefinition& definition) {
  const TemplateTable& table = definition.table;
  uint64_t row = 48 * (std::ranges::count(table.text.columns, ',') + 1);
  if (const TableModel* model = definition.model()) {
    row += 2 * SumOf(model->columns, [](const Column& column) { return column.values.longest; });
  } else {
    row *= 3;
  }
  return spec.rows.For(table.name) * (row + 64 * table.trees / table.partitions);
}

// An estimate of statistics can be a quarter too low.
uint64_t CopiedBytes(const TemplateTable& table) { return table.original_bytes * 5 / 4; }

DiskSpace EmptyTable(const CatalogSpec& spec, const TableDefinition& definition,
                     const Storage& storage) {
  const TemplateTable& table = definition.table;
  const uint64_t text = table.text.columns.size() + table.text.options.size();
  DiskSpace each;
  if (storage.dialect.has_data_dictionary()) {
    // Dictionary rows, their undo, and the copy kept with the table.
    each.bytes = 8 * kKiB + 24 * text;
  } else {
    each.bytes = WholeBlocks(storage.dialect.frm_base_bytes() + 4 * text) + kKiB + 4 * text;
    each.inodes = 1;
  }
  if (storage.binary_log) each.bytes += 512 + text;
  if (spec.IsInnoDb(definition)) {
    each.bytes += InnoDbBytes(spec, table, storage);
    each.inodes += spec.layout == Layout::kFile ? table.partitions : 0;
  } else {
    each.bytes += 5 * kBlock * table.partitions;
    each.inodes += 3 * table.partitions;
  }
  return each;
}

// What is in a tenant besides its empty tables.
DiskSpace OwnContents(const SchemaTemplate& contents, const Storage& storage) {
  DiskSpace space{.inodes = 2 * contents.others.size()};
  for (const TemplateObject& other : contents.others)
    space.bytes += 4 * kBlock + 8 * other.sql.back().size();
  for (const TemplateTable& table : contents.tables) {
    for (const std::string& insert : table.rows)
      space.bytes +=
          insert.size() * (2 * table.trees / table.partitions + (storage.binary_log ? 2 : 1));
  }
  return space;
}

// The mean for a table of one class.
std::pair<double, double> BytesAndInodesOfTable(const CatalogSpec& sample, const Storage& storage) {
  const SchemaTemplate& contents = sample.TemplateOf(0);
  DiskSpace all = OwnContents(contents, storage);
  uint64_t row_bytes = 0;
  for (const TableDefinition& definition : sample.definitions()) {
    const DiskSpace table = EmptyTable(sample, definition, storage);
    all = {all.bytes + table.bytes, all.inodes + table.inodes};
    all.bytes += WithGrowth(CopiedBytes(definition.table), sample, storage);
    row_bytes += WithGrowth(GeneratedBytes(sample, definition), sample, storage);
  }
  // The trial copy had a file for each table.
  if (sample.layout == Layout::kFile) all.bytes = std::max(all.bytes, contents.disk_bytes);
  return {Ratio(all.bytes + row_bytes, contents.tables.size()),
          Ratio(all.inodes, contents.tables.size())};
}

}  // namespace

DiskSpace EstimateFootprint(const CatalogSpec& spec, uint64_t tables, const Storage& storage) {
  if (tables == 0) return {};
  // Shared tablespaces grow by up to 64 MiB. So do MySQL 8's two undo files, when purge lags.
  const uint64_t step = (storage.dialect.has_data_dictionary() ? 192 : 64) * kMiB;
  auto bytes = static_cast<double>(step + spec.SchemasFor(tables) * 2 * kBlock);
  auto inodes = static_cast<double>(spec.SchemasFor(tables) * 2);
  const std::vector<CatalogSpec> samples = spec.Samples();
  for (size_t i = 0; i < samples.size(); ++i) {
    const TenantClass& each = spec.classes()[i];
    double its_tables = Ratio(each.share * each.tables, spec.numbering().cycle_tables()) *
                        static_cast<double>(tables);
    // Tenants come whole, and a new catalog has its originals besides.
    if (const auto in_one = static_cast<double>(each.tables); !each.contents->is_series) {
      const bool adds_originals = tables >= spec.tables && each.contents->has_originals();
      its_tables = (std::ceil(its_tables / in_one - 1e-6) + (adds_originals ? 1 : 0)) * in_one;
    }
    const auto [its_bytes, its_inodes] = BytesAndInodesOfTable(samples[i], storage);
    bytes += its_tables * its_bytes;
    inodes += its_tables * its_inodes;
  }
  constexpr double kBeyondAnyDisk = 4e18;
  const DiskSpace once{static_cast<uint64_t>(std::min(bytes, kBeyondAnyDisk)),
                       static_cast<uint64_t>(std::llround(inodes))};
  if (!storage.second_server) return once;
  return {2 * once.bytes + *storage.second_server, 2 * once.inodes};
}

std::optional<std::string> ExplainLackOfSpace(const CatalogSpec& spec, uint64_t tables,
                                              const Storage& storage, const DiskSpace& usable,
                                              Freedom freedom) {
  const DiskSpace need = EstimateFootprint(spec, tables, storage);
  if (usable.Holds(need)) return std::nullopt;

  Strings options;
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
  if (fitting > 0)
    options.push_back(spec.counts_tenants() ? fmt::format("--tenants {}", spec.SchemasFor(total))
                                            : fmt::format("--tables {}", total));
  if (spec.rows.any()) options.emplace_back("fewer --tenant-rows");
  options.emplace_back("a larger disk");

  const bool bytes = need.bytes > usable.bytes;
  return fmt::format(
      "{} more tables need about {}{}, and the disk has {} to spare. This would fit: {}",
      FormatCount(tables), bytes ? FormatBytes(need.bytes) : FormatCount(need.inodes) + " inodes",
      storage.second_server ? " with their copy on a second server" : "",
      bytes ? FormatBytes(usable.bytes) : FormatCount(usable.inodes), Join(options, "; or "));
}

}  // namespace mtbench
