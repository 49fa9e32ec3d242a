#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/cli/command_line.h"
#include "mtbench/observe/profile_request.h"
#include "mtbench/report/reporter.h"
#include "mtbench/sandbox/settings.h"
#include "mtbench/workloads/mode.h"

namespace mtbench {

// One combination of the flags' values.
struct Case {
  // Whether it can start from the catalog that `earlier` left, instead of from none.
  bool CanFollow(const Case& earlier) const;
  // Whether --vary-option gives this server setting another value in another case.
  bool Varies(std::string_view setting) const;

  const Mode* mode = nullptr;
  std::shared_ptr<const Workload> workload;
  SandboxSettings sandbox;  // Unused if the plan has a server of the user's own.
  CatalogRequest catalog;
  size_t threads = 1;
  Labels varied;  // The values that set it apart from the other cases.
};

// Everything that the user asked for, checked as far as it can be without a server.
struct Plan {
  size_t runs() const { return cases.size() * repetitions; }
  std::string DescribeSize() const;
  bool HasSeveralModes() const;
  // Whether the data goes away with the run.
  bool IsTemporary() const { return !own_server && !cases.front().sandbox.folder; }
  // Whether a catalog on a lasting server must make way for a later case's.
  bool DropsBetweenCases() const;
  // Whether it can run again on the catalog that it left at any point.
  bool CanResume() const;

  std::vector<Case> cases;
  size_t repetitions = 1;

  std::optional<Endpoint> own_server;
  std::chrono::seconds timeout{120};
  bool allow_set_global = false;
  bool force = false;
  bool dry_run = false;
  CpuList worker_cpus;
  uint64_t seed = 1;
  ProfileRequest profile;
  OutputRequest output;

  std::string command_line;
  std::string drop_command;  // The one that removes this plan's catalog.
  std::vector<std::string> warnings;
};

// Throws UsageError.
Plan MakePlan(const CommandLine& line);

}  // namespace mtbench
