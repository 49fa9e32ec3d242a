#pragma once

#include <chrono>
#include <optional>

#include "mtbench/base/cpus.h"
#include "mtbench/db/endpoint.h"
#include "mtbench/observe/profile_request.h"

namespace mtbench {

// What holds for all cases of a run.
struct RunSettings {
  size_t repetitions = 1;
  std::optional<Endpoint> own_server;
  std::chrono::seconds timeout{};
  bool allow_set_global = false;
  bool force = false;
  CpuList worker_cpus;
  uint64_t seed = 0;
  ProfileRequest profile;
};

}  // namespace mtbench
