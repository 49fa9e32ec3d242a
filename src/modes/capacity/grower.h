#pragma once

#include <optional>

#include "mtbench/base/allowance.h"
#include "mtbench/base/disk.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/trial/topology.h"

namespace mtbench {

// Gives a topology's catalog more tenants, as far as the user's bound and the disk allow. Borrows
// what it is given.
class Grower {
 public:
  explicit Grower(Topology& topology) : topology_(topology), spec_(topology.setup().spec) {}

  // Those of the user's bound.
  std::optional<uint64_t> bound() const;
  // Within that bound, those that there are or that the disk has room for.
  uint64_t Most() const;
  // Those that there is time to make and to probe.
  uint64_t MostWithin(const Allowance& time) const;

  void GrowTo(uint64_t tenants);

  // Of the data folder: as it is, less what the tenants beyond so many took. That is estimated if
  // it made none.
  std::optional<double> BytesWith(uint64_t tenants) const;

 private:
  DiskSpace FootprintOfTenant() const;
  uint64_t MostOnDisk() const;

  Topology& topology_;
  const CatalogSpec& spec_;
  uint64_t added_tenants_ = 0;
  double added_bytes_ = 0;
  uint64_t timed_tenants_ = 0;
  Duration growing_{};  // What those took.
};

}  // namespace mtbench
