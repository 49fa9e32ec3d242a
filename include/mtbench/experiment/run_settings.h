#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>

#include "mtbench/base/cpus.h"
#include "mtbench/base/disk.h"
#include "mtbench/base/units.h"
#include "mtbench/db/endpoint.h"
#include "mtbench/observe/profile_request.h"

namespace mtbench {

// When a paired comparison ends.
struct Pairing {
  // For how long a timed load runs on each side between two starts. Other work counts as no less.
  Duration RoundTime() const {
    const double wanted = std::clamp(Seconds(time) / 10, 1.0, 5.0);
    return time / std::max<int64_t>(1, std::llround(Seconds(time) / wanted));
  }

  double precision = 0;          // A share of the ratio.
  Duration time{};               // Of each side.
  bool cuts_work_short = false;  // Whether `time` ends even a first round of creates or the like.
};

// What holds for all cases of a run.
struct RunSettings {
  // What one sandbox may take of its disk.
  DiskSpace ShareOf(DiskSpace room) const {
    return pairing ? DiskSpace{room.bytes / 2, room.inodes / 2} : room;
  }

  size_t repetitions = 1;
  std::optional<Endpoint> own_server;
  std::chrono::seconds timeout{};
  bool allow_set_global = false;
  bool force = false;
  CpuList worker_cpus;
  uint64_t seed = 0;
  ProfileRequest profile;
  std::optional<Pairing> pairing{};
};

}  // namespace mtbench
