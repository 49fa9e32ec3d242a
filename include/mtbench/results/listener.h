#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mtbench/results/result.h"

namespace mtbench {

// How far a phase has come.
struct Progress {
  std::string_view activity;
  std::string_view unit;
  Duration elapsed{};
  uint64_t operations = 0;
  std::optional<double> share;  // From 0 to 1, if the end is known.
  double per_second = 0;        // Of late.
  std::string server_state;     // Only while statements take long.
};

// One trial of a run, or one paired comparison, with the times that are expected.
struct RunStep {
  size_t number = 1;
  size_t count = 1;
  std::string name;
  Duration own{};
  Duration later{};  // Of all steps after it.
};

// Whoever follows a run. All that trials and experiments have to say goes through here, from the
// main thread.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void Begin(const RunStep& step) = 0;
  virtual void Note(std::string_view text) = 0;
  virtual void Warn(const Finding& warning) = 0;
  virtual void Show(const std::optional<Progress>& progress) = 0;  // Nothing once a phase is over.

  // What happened in a row's timed phase between two snapshots.
  virtual void AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                           const Snapshot& to, const Figures& more) = 0;
  // A new folder for the captures of one row.
  virtual fs::path MakeProfileFolder(const std::string& row, size_t repetition) = 0;

  virtual void Add(TrialReport report) = 0;
  virtual void Add(Skip skip) = 0;
};

}  // namespace mtbench
