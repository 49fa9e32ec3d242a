#pragma once

#include <deque>

#include "mtbench/base/files.h"
#include "mtbench/results/finding.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {

// In order, as they stand in a row's name: {"tables", "1000"} is "/tables:1000".
using Label = std::pair<std::string, std::string>;
using Labels = std::vector<Label>;

std::string FindLabel(const Labels& labels, std::string_view key);  // Empty if there is none.
// With the values that `shortened` has for some of their keys.
Labels InShort(Labels labels, const Labels& shortened);

// Such as "layout:file threads:4".
std::string Spell(const Labels& labels, std::string_view separator = " ");

struct RowName {
  // Such as "lifecycle/insert/tables:1000/layout:file/threads:4".
  std::string Text() const { return Kind() + "/" + Spell(labels, "/"); }
  // Such as "lifecycle/insert".
  std::string Kind() const { return phase.empty() ? mode : mode + "/" + phase; }
  std::string Label(std::string_view key) const { return FindLabel(labels, key); }

  std::string mode;
  std::string phase;  // If the mode has several rows.
  Labels labels;
  Labels shortened{};   // What to show for those that are paths.
  Labels options{};     // Those that are settings of the server.
  std::string apart{};  // Its case's.
};

// What the rows of one case have in common.
struct CaseName {
  RowName Row(const std::string& phase = "", const Labels& of_phase = {}) const;
  std::string Text() const { return Row().Text(); }
  std::string Apart() const { return Spell(InShort(varied, shortened)); }
  std::string Short() const { return varied.empty() ? mode : mode + " " + Apart(); }

  std::string mode;
  Labels own;     // Those of its catalog, its parts and its replica.
  Labels varied;  // What sets it apart from the other cases of a sweep, as that was typed.
  size_t threads = 1;
  Labels shortened{};
  Labels options{};  // Those of `varied` that are settings of the server.
};

// What is known of the statements that have one fingerprint: in all, and for each class.
struct StatementFacts {
  std::vector<Fact> facts;
  std::vector<std::vector<Fact>> classes;
};

// One row of output.
struct Result {
  const std::string& phase() const { return name.phase; }
  void Add(Finding finding) { findings.push_back(std::move(finding)); }
  void AddFirst(Finding finding) { findings.insert(findings.begin(), std::move(finding)); }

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
  std::vector<StatementFacts> statements;  // The costliest first.
  Findings doubts;  // Reasons not to trust its figures. Each is given as a warning.
  Findings trust;   // Of an answer: whole sentences on how far it holds.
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
  Strings follow_ups{};                // The modes that its evidence points to.
};

// A case that a sweep goes without.
struct Skip {
  std::string name;
  std::string reason;
};

// The repetitions of one row.
struct Row {
  const Result& first() const { return *results.front(); }
  const RowName& name() const { return first().name; }

  // From the repetitions that are whole measurements: the figures, and their median.
  std::vector<double> Values(const Metric& metric, std::string_view member = "") const;
  std::optional<double> Typical(const Metric& metric, std::string_view member = "") const;
  // That median as a fact, which is empty if there is none.
  Fact::Value Usual(const Metric& metric, std::string_view member = "") const;
  // Whether a flag is set in any repetition.
  bool Flags(const Metric& metric) const;
  bool is_measured() const { return !whole.empty(); }
  bool is_busy() const { return Flags(metric::kMachineBusy); }

  std::vector<const Result*> results;  // Borrowed from the reports.
  std::vector<Figures> whole;
};

using Rows = std::vector<Row>;

// In the order in which the names first appear.
Rows GroupRows(const std::deque<TrialReport>& reports);

// How far a phase has come.
struct Progress {
  static constexpr std::string_view kByte = "byte";  // A unit that is shown as a size.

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

// Whoever follows a run. All that trials have to say goes through here, from the main thread.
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
