#pragma once

#include <optional>

#include "modes/traffic/tenant_load.h"
#include "mtbench/base/allowance.h"
#include "mtbench/base/disk.h"

namespace mtbench {

// Gives a trial's catalog more tenants, as far as the user's bound and the disk allow. Borrows what
// it is given.
class Grower {
 public:
  Grower(Trial& trial, const Service& service) : trial_(trial), service_(service) {}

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

  Trial& trial_;
  const Service& service_;
  uint64_t added_tenants_ = 0;
  double added_bytes_ = 0;
  uint64_t timed_tenants_ = 0;
  Duration growing_{};  // What those took.
};

}  // namespace mtbench
