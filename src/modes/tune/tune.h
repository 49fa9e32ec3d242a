#pragma once

#include "mtbench/modes/shared_flags.h"
#include "mtbench/stats/pairs.h"

namespace mtbench {

// Here, Settings are changes to those that a server starts with.

// As a server takes them: NAME=VALUE.
Strings AsOptions(const Settings& settings);

// What a warm server showed under the load.
struct Observation {
  ServerInfo server;
  Measurement measured{};
  TrafficOutcome outcome{};
  // Resident, and what has been added to the pool and is not filled yet.
  uint64_t memory = 0;
  bool is_steady = true;
  CacheRates caches{};
  double redo_bytes_per_second = 0;
  double new_threads = 0;  // For each transaction.
  Result row{};            // Of its latest round, for the doubts.
};

// One round of a paired comparison.
struct PairedRound {
  std::array<Observation, 2> sides;
  RoundRatio ratio{};  // Of the rates.
};

// Where settings are tried. Each try begins with the same data and a new start.
class Testbed {
 public:
  virtual ~Testbed() = default;

  // With the starting settings.
  virtual Observation Look() = 0;
  // Nothing if `other` takes more than `memory`, which is found out before `base` is started if
  // the round's number is even.
  virtual std::optional<PairedRound> Play(const Settings& base, const Settings& other, size_t round,
                                          std::optional<uint64_t> memory) = 0;
  virtual Duration Spent() const = 0;
};

// What the load asks of a server, and what the machine allows.
struct Demand {
  uint64_t tables = 0;
  uint64_t schemas = 0;
  uint64_t routines = 0;  // Of all tenants, if the load may call any.
  uint64_t data_bytes = 0;
  uint64_t connections = 0;
  uint64_t cpus = 0;
  uint64_t descriptors = 0;  // The most that a server can get.
  uint64_t memory = 0;       // The same.
  uint64_t redo_bytes = 0;   // As the server starts.
};

// A change that the evidence speaks for.
struct Candidate {
  std::string name{};
  std::string evidence{};
  std::vector<Settings> sizes{};  // From generous to cheap, for where memory is short.
};

// For a server that showed this. The most promising comes first. None weakens durability.
std::vector<Candidate> Propose(const Observation& seen, const Demand& demand);

// What it would propose, were it not for one `limit` of the demand.
std::vector<Settings> BeyondLimit(const Observation& seen, const Demand& demand,
                                  uint64_t Demand::*limit);

// What a server with these settings asks for as it starts.
uint64_t DescriptorsOf(const ServerInfo& server);

// Two settings, compared in one round or more.
struct PairedTest {
  // Whether the second is shown to be faster, by enough to matter.
  bool shows_gain() const;
  // Whether it is not, and yet the interval has room for a gain that nobody would want to miss.
  bool is_inconclusive() const;
  Estimate gain() const { return EstimateOverRounds(ratios); }
  double AddedMemory() const;
  void Add(const PairedRound& played);

  std::vector<RoundRatio> ratios;
  // Each with the measurements of all rounds, and the most memory of any.
  std::vector<Observation> sides;
};

// One thing that was tried.
struct Attempt {
  enum class Result { kHelps, kNoClearGain, kInconclusive, kTooMuchMemory, kNeeded, kRodeAlong };

  Settings change;
  Result result;
  std::string evidence{};
  std::optional<PairedTest> test{};
};

struct Tuning {
  Observation start;
  std::vector<Attempt> attempts{};
  std::vector<Settings> untried{};  // For lack of time.
  // What the evidence spoke for, and a limit cut down or ruled out.
  std::vector<Settings> beyond_descriptors{};
  std::vector<Settings> beyond_memory{};
  // If it shows a gain, `kept` holds. Nothing if there was nothing to confirm.
  std::optional<PairedTest> confirmation{};
  Settings kept{};
  // For each of those: all the others, against all.
  std::map<std::string, PairedTest> merits{};
  std::optional<PairedTest> relaxed{};  // What weaker durability would add.
};

struct TuningPlan {
  Demand demand;
  Duration budget;
  WorkGoal work{};
  Settings relaxation{};  // Empty if there is none to try.
  std::function<void(const Attempt&)> on_attempt = [](const Attempt&) {};
};

// Tries what the evidence speaks for, one change at a time, and keeps those that help. Then takes
// each away again, and measures what is left afresh. It begins no try that would take it past the
// budget, going by the rounds so far, and none at all if the load does not do its work.
Tuning Tune(Testbed& testbed, const TuningPlan& plan);

// With the settings that were kept.
const Observation& BestOf(const Tuning& tuning);

Finding DescribeAttempt(const Attempt& attempt);
void ReportTuning(const Tuning& tuning, const TuningPlan& plan, Result& row);
std::vector<Action> AdviseOnTuning(const Tuning& tuning, const TuningPlan& plan);
void ConcludeTuning(const Row& row, Conclusions& conclusions);

// The content of tuned.cnf.
std::string WriteOptionFile(const Tuning& tuning, const Demand& demand);

}  // namespace mtbench
