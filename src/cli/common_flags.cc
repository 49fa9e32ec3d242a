#include "mtbench/cli/common_flags.h"

#include <algorithm>

#include "mtbench/workloads/mode.h"

namespace mtbench {

const FlagGroup& ServerFlags() {
  static const FlagGroup kGroup{
      "Your own server",
      {&flag::kHost, &flag::kPort, &flag::kSocket, &flag::kUser, &flag::kPassword,
       &flag::kDefaultsFile, &flag::kDefaultsExtraFile, &flag::kSslMode, &flag::kSslCa,
       &flag::kSslCert, &flag::kSslKey, &flag::kGetServerPublicKey, &flag::kNoDefaults,
       &flag::kAllowSetGlobal}};
  return kGroup;
}

const FlagGroup& SandboxFlags() {
  static const FlagGroup kGroup{
      "Sandbox (a private server, started unless you name your own)",
      {&flag::kSandbox, &flag::kSandboxParent, &flag::kMysqld, &flag::kServerOption,
       &flag::kVaryOption, &flag::kDurability, &flag::kPageSize, &flag::kServerCpus}};
  return kGroup;
}

const FlagGroup& CatalogFlags() {
  static const FlagGroup kGroup{"Catalog",
                                {&flag::kTables, &flag::kTablesPerSchema, &flag::kPrefix,
                                 &flag::kLayout, &flag::kEngine, &flag::kShape, &flag::kDdl}};
  return kGroup;
}

const FlagGroup& ModeFlags() {
  static const FlagGroup kGroup = [] {
    FlagGroup group{"For some modes only", {}};
    for (const Mode& mode : Modes()) {
      for (const Flag* flag : mode.flags) {
        if (std::count(group.flags.begin(), group.flags.end(), flag) == 0)
          group.flags.push_back(flag);
      }
    }
    return group;
  }();
  return kGroup;
}

std::vector<FlagGroup> FlagGroups() {
  return {{"What", {&flag::kMode, &flag::kConfig, &flag::kHelp, &flag::kVersion}},
          ServerFlags(),
          SandboxFlags(),
          CatalogFlags(),
          {"Load", {&flag::kThreads, &flag::kPin, &flag::kSeed, &flag::kTimeout}},
          ModeFlags(),
          {"Output",
           {&flag::kOut, &flag::kReport, &flag::kBenchmarkOut, &flag::kBenchmarkFormat,
            &flag::kRepetitions, &flag::kProfile, &flag::kLockSource, &flag::kDryRun, &flag::kForce,
            &flag::kQuiet}}};
}

std::vector<const Flag*> AllFlags() {
  std::vector<const Flag*> flags;
  for (const FlagGroup& group : FlagGroups())
    flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  return flags;
}

}  // namespace mtbench
