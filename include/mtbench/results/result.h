#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "mtbench/base/error_tally.h"
#include "mtbench/base/files.h"
#include "mtbench/results/action.h"
#include "mtbench/results/common_metrics.h"
#include "mtbench/results/row_name.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {

// One row of output.
struct Result {
  // Those that follow from the measurement, and the row's own.
  Figures AllFigures() const;
  // The operations that `total` is spread over.
  double PerOperation(double total) const { return Ratio(total, measurement.operations); }
  // Whether other work took enough of the CPUs to bear on the figures.
  bool machine_busy() const { return figures.Has(metric::kMachineBusy); }
  // For an answer: takes the first doubt of each kind that it lacks from a row that it rests on.
  void InheritDoubts(const Result& basis);

  RowName name;
  std::string unit;  // What an operation is, in the singular.
  size_t threads = 1;
  Measurement measurement;
  ErrorTally errors;
  Figures figures;
  Findings findings;
  Findings doubts;  // Reasons not to trust its figures. Each is given as a warning.
  std::optional<std::string> error;  // Why the figures are partial, or no measurement at all.
  std::vector<fs::path> profiles;    // The folders with its captures, one for each round.
  const Metric* judged_by = &metric::kRate;  // What to set beside other rows of its kind.
  bool summarised = true;                    // False if a finding of its trial already shows it.
  bool is_probe = false;  // One step of a search. Its doubts matter only if the answer rests on it.
};

// Settings and circumstances that bear on figures, as text.
using Context = std::map<std::string, std::string>;

// Server settings that are numbers, by their names.
using Settings = std::map<std::string, uint64_t>;

// How an option file of mtbench's own begins.
inline constexpr std::string_view kOptionFileMark = "# Written by mtbench";

// Everything that one run of one case produced.
struct TrialReport {
  std::string name;
  size_t repetition = 0;
  Context context;
  std::deque<Result> results;
  Findings findings;
  std::vector<Action> actions{};
  Findings warnings{};                       // Those given while it ran.
  std::optional<std::string> option_file{};  // With the settings that it found to help.

  // For the trials that follow it.
  std::optional<uint64_t> grown_to{};  // The catalog's tables, if no plan could know that.
  Settings tuned_settings{};           // Those of `option_file`.
};

// A case that a sweep goes without.
struct Skip {
  std::string name;
  std::string reason;
};

}  // namespace mtbench
