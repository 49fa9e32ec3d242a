#include "modes/capacity/grower.h"

#include "mtbench/catalog/footprint.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

std::optional<uint64_t> Grower::bound() const {
  const std::optional<uint64_t> tables = topology_.setup().most_tables;
  if (!tables) return std::nullopt;
  return spec_.SchemaOf(*tables - 1) + 1;
}

uint64_t Grower::Most() const { return std::min(bound().value_or(UINT64_MAX), MostOnDisk()); }

// Half of the time is left for the probes. A first, short step shows the pace.
uint64_t Grower::MostWithin(const Allowance& time) const {
  const std::optional<Duration> left = time.left();
  if (!left) return UINT64_MAX;
  constexpr uint64_t kFewestToTime = 4;
  const uint64_t there = spec_.schemas();
  if (timed_tenants_ == 0) return there + std::max<uint64_t>(there / 2, kFewestToTime);
  return there + static_cast<uint64_t>(Ratio(left->count() / 2, growing_.count()) *
                                       static_cast<double>(timed_tenants_));
}

DiskSpace Grower::FootprintOfTenant() const {
  const Storage storage = Storage::Of(topology_.primary().info());
  // The estimate has a part that does not grow with the tenants.
  const uint64_t tenants = spec_.numbering().cycle_schemas();
  const DiskSpace one = EstimateFootprint(spec_, spec_.FirstTableOf(tenants), storage);
  const DiskSpace two = EstimateFootprint(spec_, spec_.FirstTableOf(2 * tenants), storage);
  return {(two.bytes - one.bytes) / tenants, (two.inodes - one.inodes) / tenants};
}

uint64_t Grower::MostOnDisk() const {
  const uint64_t most = spec_.SchemaOf(kMostTables);
  const std::optional<fs::path>& folder = topology_.primary().local().data_folder;
  if (!folder) return most;

  const DiskSpace each = FootprintOfTenant();
  const DiskSpace usable = FileSystem(*folder).Usable();
  // The probes write too, and each server holds all tenants.
  const double share = Ratio(0.8, topology_.servers());
  double more = share * Ratio(usable.bytes, each.bytes);
  if (each.inodes > 0) more = std::min(more, share * Ratio(usable.inodes, each.inodes));
  // Each probe then has a copy of all.
  if (AnyLastingChange(topology_.setup().operations))
    more = std::max(0.0, (more - static_cast<double>(spec_.schemas())) / 2);
  return std::min(most, spec_.schemas() + static_cast<uint64_t>(more));
}

void Grower::GrowTo(uint64_t tenants) {
  const uint64_t tables =
      std::min(spec_.FirstTableOf(tenants), topology_.setup().most_tables.value_or(kMostTables));
  if (tables <= spec_.tables) return;
  const uint64_t had = spec_.schemas();
  const std::optional<uint64_t> before = topology_.primary().local().DataBytes();
  const auto began = Clock::now();
  topology_.Grow(tables);
  Trial(topology_).PrepareCatalog();
  topology_.recorder().report.findings.clear();  // They were of a part of the catalog.
  growing_ += Clock::now() - began;
  timed_tenants_ += tenants - had;
  if (const auto after = topology_.primary().local().DataBytes(); before && after > before) {
    added_tenants_ += tenants - had;
    added_bytes_ += static_cast<double>(*after - *before);
  }
}

std::optional<double> Grower::BytesWith(uint64_t tenants) const {
  const std::optional<uint64_t> all = topology_.primary().local().DataBytes();
  if (!all) return std::nullopt;

  const double each = added_tenants_ > 0 ? Ratio(added_bytes_, added_tenants_)
                                         : std::min<double>(FootprintOfTenant().bytes,
                                                            Ratio(*all, spec_.schemas()));
  return std::max(
      0.0, static_cast<double>(*all) - each * static_cast<double>(spec_.schemas() - tenants));
}

}  // namespace mtbench
