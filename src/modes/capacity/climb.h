#pragma once

#include "modes/capacity/search.h"

namespace mtbench {

// A change of settings for a limit.
struct Cure {
  std::string lifts;  // The limit, in words.
  std::string evidence;
  Settings change;
};

// One cure, tried at a size that had just failed without it.
struct CureTrial {
  // For an optional part of a sentence.
  Fact::Value P99Without() const { return p99_without ? Fact::Value(as::Time(*p99_without)) : ""; }

  Cure cure;
  uint64_t tenants = 0;
  // A run that took too much memory has no p99.
  std::optional<Duration> p99_without{};
  std::optional<Duration> p99{};
  Duration p50{};
  bool helps = false;
};

// How many tenants fit with the present settings, and with each cure that let more fit.
struct Staircase {
  struct Step {
    Answer answer;
    std::optional<CureTrial> proof{};  // Nothing for the first.
    Settings settings{};               // All changes up to here.
  };

  // Those for the last limit were all timed, and none lacked the memory for that.
  bool RulesOutItsCures() const {
    return untried.empty() &&
           std::ranges::all_of(passed_over, [](auto& trial) { return trial.p99.has_value(); });
  }

  std::vector<Step> steps;
  // The cures for the last limit.
  std::vector<CureTrial> passed_over{};
  std::vector<Cure> untried{};  // For lack of time, or of a quiet machine.
};

// Finds the limit and tries its cure. If more tenants then fit, keeps the cure and goes on to the
// next limit. Each step's cause is in the end what its cure has shown it to be.
Staircase Climb(ProvingGround& ground);

Findings DescribeStaircase(const Staircase& staircase);
// The figures of `tune`, with tenants in place of a rate.
void ReportGain(const Staircase& staircase, Result& row);
// Nothing unless it has news of the settings.
std::optional<Action> AdviseOnSettings(const Staircase& staircase,
                                       std::optional<uint64_t> tenants_today = {});
// The content of tuned.cnf.
std::string WriteOptionFile(const Staircase& staircase, const Dialect& dialect);

}  // namespace mtbench
