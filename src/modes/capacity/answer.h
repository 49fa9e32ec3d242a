#pragma once

#include "modes/capacity/prober.h"

namespace mtbench {

// What gave out first at a number of tenants.
struct Cause {
  std::string name;  // "CPU", "the buffer pool"
  Finding finding;
  // If so, the server itself may hold more.
  bool is_of_measuring = false;
};

// The further probes, of the same load, that tell causes apart.
struct Controls {
  std::function<Reading(StateCounts&)> watch_alone;
  std::function<Reading()> concentrate{};  // On `few` tenants. Empty if there are hardly more.
  uint64_t few = 0;
};

struct Circumstances {
  Goal goal;
  size_t connections = 0;
  std::string chores{};     // Empty if there are none.
  bool can_restart = true;  // Whether a probe's memory is its own.
};

Cause FindCause(const Reading& failed, const Circumstances& circumstances,
                const Controls& controls);

// How a search ended.
struct Answer {
  uint64_t tenants() const { return passed ? passed->tenants : 0; }
  // The probe whose figures the answer's row has.
  const Reading& shown() const { return passed ? *passed : failed.value(); }
  bool is_lower_bound() const {
    return !cause || cause->is_of_measuring || was_disturbed() || is_wide_open();
  }
  // The time ended with the limit somewhere in a bracket of over a quarter.
  bool is_wide_open() const {
    return is_unconfirmed && failed && 4 * failed->tenants > 5 * tenants();
  }
  bool was_disturbed() const {
    return failed && failed->machine_busy && !failed->FailsAtAnyPace(goal);
  }

  Goal goal;
  std::vector<Reading> probes{};    // In their order, with those that found the cause.
  std::optional<Reading> passed{};  // The confirmation of the most that did.
  std::optional<Reading> failed{};  // The latest failure of the least that did.
  std::optional<Cause> cause{};     // Of that.
  bool is_at_bound = false;         // If none failed: at the user's, or else at the disk's,
  bool is_out_of_time = false;      // or where the time ended.
  bool is_unconfirmed = false;
  std::optional<double> data_bytes{};
};

std::string DescribeGoal(const Goal& goal);
// One probe in words, for the progress display.
std::string DescribeProbe(const Reading& reading, const Goal& goal);

void ReportAnswer(const Answer& answer, Result& row);
std::optional<Action> AdviseOnCapacity(const Answer& answer, bool is_tuned);
// What tuned settings did to it.
Finding CompareAnswers(const Answer& before, const Answer& after);
void ConcludeCapacity(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
