#include "modes/capacity/grower.h"

#include "mtbench/catalog/footprint.h"

namespace mtbench {

std::optional<uint64_t> Grower::bound() const {
  const std::optional<uint64_t> tables = trial_.setup().most_tables;
  if (!tables) return std::nullopt;
  return trial_.spec().SchemaOf(*tables - 1) + 1;
}

uint64_t Grower::Most() const { return std::min(bound().value_or(UINT64_MAX), MostOnDisk()); }

// Half of the time is left for the probes. A first, short step shows the pace.
uint64_t Grower::MostWithin(const Allowance& time) const {
  const std::optional<Duration> left = time.left();
  if (!left) return UINT64_MAX;
  constexpr uint64_t kFewestToTime = 4;
  const uint64_t there = trial_.spec().schemas();
  if (timed_tenants_ == 0) return there + std::max<uint64_t>(there / 2, kFewestToTime);
  return there + static_cast<uint64_t>(Ratio(left->count() / 2, growing_.count()) *
                                       static_cast<double>(timed_tenants_));
}

DiskSpace Grower::FootprintOfTenant() const {
  const CatalogSpec& spec = trial_.spec();
  const Storage storage = Storage::Of(trial_.node().info());
  // The estimate has a part that does not grow with the tenants.
  const DiskSpace one = EstimateFootprint(spec, spec.tables_per_schema, storage);
  const DiskSpace two = EstimateFootprint(spec, 2 * spec.tables_per_schema, storage);
  return {two.bytes - one.bytes, two.inodes - one.inodes};
}

uint64_t Grower::MostOnDisk() const {
  const CatalogSpec& spec = trial_.spec();
  const uint64_t most = kMostTables / spec.tables_per_schema;
  const std::optional<fs::path>& folder = trial_.node().local().data_folder;
  if (!folder) return most;

  const DiskSpace each = FootprintOfTenant();
  const DiskSpace usable = FileSystem(*folder).Usable();
  // The probes write too.
  constexpr double kShareToFill = 0.8;
  double more = kShareToFill * Ratio(usable.bytes, each.bytes);
  if (each.inodes > 0) more = std::min(more, kShareToFill * Ratio(usable.inodes, each.inodes));
  // Each probe then has a copy of all.
  if (service_.meanwhile.needs().changes_for_good())
    more = std::max(0.0, (more - static_cast<double>(spec.schemas())) / 2);
  return std::min(most, spec.schemas() + static_cast<uint64_t>(more));
}

void Grower::GrowTo(uint64_t tenants) {
  const uint64_t tables = std::min(tenants * trial_.spec().tables_per_schema,
                                   trial_.setup().most_tables.value_or(kMostTables));
  if (tables <= trial_.spec().tables) return;
  const uint64_t had = trial_.spec().schemas();
  const std::optional<uint64_t> before = trial_.node().local().DataBytes();
  const auto began = Clock::now();
  trial_.Grow(tables, [&] { service_.application.Furnish(trial_); });
  growing_ += Clock::now() - began;
  timed_tenants_ += tenants - had;
  if (const auto after = trial_.node().local().DataBytes(); before && after > before) {
    added_tenants_ += tenants - had;
    added_bytes_ += static_cast<double>(*after - *before);
  }
}

std::optional<double> Grower::BytesWith(uint64_t tenants) const {
  const std::optional<uint64_t> all = trial_.node().local().DataBytes();
  if (!all) return std::nullopt;
  const CatalogSpec& spec = trial_.spec();
  const double each =
      added_tenants_ > 0 ? Ratio(added_bytes_, added_tenants_)
                         : std::min<double>(FootprintOfTenant().bytes, Ratio(*all, spec.schemas()));
  return std::max(0.0,
                  static_cast<double>(*all) - each * static_cast<double>(spec.schemas() - tenants));
}

}  // namespace mtbench
