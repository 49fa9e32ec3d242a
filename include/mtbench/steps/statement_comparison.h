#pragma once

#include "mtbench/steps/load.h"

namespace mtbench {

// What one run of a statement gave on one server.
struct StatementRun {
  std::optional<ServerError> error{};
  uint64_t rows = 0;      // Returned, or else changed.
  uint64_t values = 0;    // A hash of those that were returned, in any order.
  uint64_t sequence = 0;  // And in their order.
  Duration time{};
};

enum class Likeness {
  kSame,
  kUnknown,  // It fails on the older server too, or its result varies there by itself.
  kFails,
  kOtherRows,
  kOtherOrder,
};

// From runs with the same values, in which the two servers took turns. Pure.
Likeness CompareRuns(const std::vector<StatementRun>& older, const std::vector<StatementRun>& newer,
                     bool asks_for_order);

// What became of the statements that have one fingerprint.
struct ComparedStatement {
  bool is_slower() const;

  std::string fingerprint;
  std::string abridged;
  size_t line = 0;               // In a workload file.
  bool has_run = false;          // On the older server.
  bool has_same_result = false;  // At least once.
  std::optional<ServerError> failure{};
  Likeness result = Likeness::kSame;
  // These are of the older server and of the newer, where they differ.
  std::array<uint64_t, 2> rows{};
  std::optional<std::array<std::string, 2>> plans{};
  // The fastest run of each statement, summed over so many.
  std::array<Duration, 2> time{};
  uint64_t timed = 0;
};

struct TrafficPlan;

// Runs a workload's statements on two servers that have copies of a trial's catalog. Borrows the
// trial's topology and the workload.
class StatementComparison : Uncopyable {
 public:
  struct Side {
    const Server& server;
    Endpoint login;  // The tenant login.
  };

  // The trial's server must be running for this, and need not be afterwards.
  StatementComparison(Trial& trial, const Workload& workload);
  ~StatementComparison();

  // What a statement commits by itself stays, on both.
  std::vector<ComparedStatement> Run(const Side& older, const Side& newer);

 private:
  std::unique_ptr<TrafficPlan> plan_;
};

}  // namespace mtbench
