#pragma once

#include "mtbench/experiment/case.h"
#include "mtbench/flags/flags.h"

namespace mtbench {

inline constexpr size_t kDefaultThreads = 4;

// Of the flags that every mode takes, those that some modes look at themselves.
namespace flag {

inline const Flag kSeed("seed", takes::Count(0, INT64_MAX), 1,
                        "Repeats the random choices: tables, values and arrivals");
inline const Flag kProfile("profile", takes::Repeated(takes::Text("cpu,locks")),
                           "Profile the server during each timed phase; needs --out");
inline const Flag kForce("force", takes::Nothing(),
                         "Go ahead in spite of risks; never past a name that is taken");

}  // namespace flag

// What else can go on while a mode is measured.
enum class Company {
  kNone,                  // It has no catalog, or it takes its server down.
  kReplica,               // Any other mode.
  kReplicaAndOperations,  // It sends a load to its catalog.
};

// One value of --mode: a strategy, with its flags and its conclusions.
struct Mode {
  // Its own declaration of a flag, which may have another default. Null if it does not take it.
  const AnyFlag* Takes(const AnyFlag& flag) const;

  std::string_view name;
  std::string_view summary;
  size_t default_threads = kDefaultThreads;
  // Beyond those that every mode takes, and those of its company.
  FlagList flags{};
  // Those of every mode's flags that have an effect here only together with another.
  FlagList conditional{};
  Company company = Company::kReplica;
  bool runs_on_ranks = false;  // Whether all that it measures has a Spread.
  Presets in_checkup{};
  std::unique_ptr<Strategy> (*make)(const Arguments& arguments);  // Throws UsageError.

  std::string_view paced{};  // If a headline gives its pace: what it does, such as "created".
  // What each of its rows shows, and what they show together.
  void (*conclude_row)(const Row& row, Conclusions& conclusions) = nullptr;
  void (*conclude_all)(const std::vector<const Row*>& rows, Conclusions& conclusions) = nullptr;
  const Metric* scales = nullptr;  // The time whose growth with the catalog it reports.
};

// In the order of --help.
const std::vector<Mode>& Modes();
// In any letter case. Null if there is none.
const Mode* FindMode(std::string_view name);

// For the rows of a whole run, whatever their modes.
Conclusions Conclude(const Rows& rows);

// Each is defined in the file or the folder of its name, or else in ddl.cc or load.cc.
Mode CreateMode();
Mode DropMode();
Mode LifecycleMode();
Mode FsyncMode();
Mode AccessMode();
Mode TrafficMode();
Mode CapacityMode();
Mode TuneMode();
Mode CacheMode();
Mode PingMode();
Mode MetadataMode();
Mode AlterMode();
Mode GrowthMode();
Mode RecoveryMode();
Mode BackupMode();
Mode UpgradeMode();
Mode MoveMode();
Mode ResetMode();

template <typename Implementation>
std::unique_ptr<Strategy> Make(const Arguments& arguments) {
  return std::make_unique<Implementation>(arguments);
}

}  // namespace mtbench
