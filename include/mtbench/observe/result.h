#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mtbench/db/client.h"
#include "mtbench/engine/engine.h"

namespace mtbench {

// In order, as they stand in a row's name: {"tables", "1000"} is "/tables:1000".
using Labels = std::vector<std::pair<std::string, std::string>>;
using Counters = std::map<std::string, double>;

// A statement for people, such as {"Syncs", "4.1 per table, by Innodb_data_fsyncs"}.
struct Finding {
  std::string topic;
  std::string text;  // May have several lines.
};

// One row of output. A figure that could not be had is absent, never zero.
struct Result {
  // The operations that `total` is spread over.
  double PerOperation(double total) const { return Ratio(total, measurement.operations); }
  std::string Label(std::string_view key) const;
  // Whether other work took enough of the CPUs to bear on the figures.
  bool machine_busy() const { return counters.contains("machine_busy"); }

  std::string name;
  std::string phase;
  Labels labels;
  std::string unit;  // What an operation is, in the singular.
  size_t threads = 1;
  Measurement measurement;
  ErrorTally errors;
  Counters counters;
  std::vector<Finding> findings;
  std::optional<std::string> error;  // Why the figures are partial, or no measurement at all.
  bool summarised = true;            // False if a finding of its case already shows it.
};

// To stand right after a figure from such a result.
inline std::string_view BusyMark(bool machine_busy) {
  return machine_busy ? " (busy machine)" : "";
}

// Everything that one run of one case produced.
struct CaseReport {
  std::string name;
  size_t repetition = 0;
  std::map<std::string, std::string> context;
  std::deque<Result> results;
  std::vector<Finding> findings;
};

}  // namespace mtbench
