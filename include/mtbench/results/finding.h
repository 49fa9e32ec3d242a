#pragma once

#include <variant>

#include "mtbench/base/units.h"
#include "mtbench/results/metric.h"

namespace mtbench {

// A number that knows its unit, and how people should read it.
struct Quantity {
  std::string Text() const { return format(value); }

  double value;
  Unit unit;
  std::string (*format)(double value);
};

namespace as {

Quantity Count(double count);    // 1,000,000
Quantity Number(double number);  // 12.5
Quantity Fine(double number);    // 0.001
Quantity Factor(double factor);  // 1.77
Quantity Rate(double per_second);
Quantity Bytes(double bytes);
Quantity Share(double share);
Quantity Time(Duration time);
Quantity Micros(double micros);
Quantity Usual(Unit unit, double value);  // The one of these that goes with the unit.

// For an extrapolation, which knows no more than two digits.
Quantity RoughNumber(double number);
Quantity RoughBytes(double bytes);
Quantity RoughSeconds(double seconds);

}  // namespace as

enum class Severity {
  kInfo,
  kCaveat,   // Something is unknown, or limits what the figures show.
  kProblem,  // A case gave no whole result, or the server fell short.
};

inline constexpr Choices<Severity, 3> kSeverities{{"info", "caveat", "problem"}};

// One kind of thing that a run can find. Each is declared once, beside the code that finds it. The
// wording and the action name facts in braces, as fmt does: "{tables} tables", "{name:<10}".
struct FindingKind {
  std::string_view id;     // Stays as it is, for programs.
  std::string_view topic;  // Empty for a headline, and for a detail of another finding.
  std::string_view wording;
  Severity severity = Severity::kInfo;
  std::string_view action{};  // What the user can do about it.
  bool is_setup = false;      // Whether it says what was tested, and not what came of it.
  bool is_carried = false;    // Whether an answer that rests on its row gets it too.
};

constexpr FindingKind SetupKind(std::string_view id, std::string_view topic,
                                std::string_view wording) {
  return {.id = id, .topic = topic, .wording = wording, .is_setup = true};
}

// For a warning, and for a doubt about a row's figures.
constexpr FindingKind WarningKind(std::string_view id, std::string_view wording,
                                  std::string_view action = "") {
  return {.id = id, .wording = wording, .severity = Severity::kCaveat, .action = action};
}

struct Fact {
  using Value = std::variant<Quantity, std::string>;

  std::string_view name;
  Value value;
};

inline Fact::Value IfKnown(std::optional<double> number, Quantity (*as)(double),
                           std::string otherwise = "unknown") {
  return number ? Fact::Value(as(*number)) : std::move(otherwise);
}

// Something that a run found, as data. Word makes a sentence of it.
struct Finding {
  // `its_kind` must outlive this.
  Finding(const FindingKind& its_kind, std::vector<Fact> its_facts = {})
      : kind(&its_kind), facts(std::move(its_facts)) {}

  Finding& With(Finding detail);
  Finding& MarkedIf(bool busy);

  // Of a fact that it has.
  double Number(std::string_view name) const;
  std::string Text(std::string_view name) const;

  const FindingKind* kind;
  std::vector<Fact> facts;
  std::vector<Finding> details;  // A line each.
  bool machine_busy = false;     // While its figures were measured.
};

using Findings = std::vector<Finding>;

// For a kind whose one fact is a {reason} that a lower part has worded.
inline Finding Because(const FindingKind& kind, std::string reason) {
  return {kind, {{"reason", std::move(reason)}}};
}

// The one place where a finding becomes words: its sentence and its action, then its details.
std::string Word(const Finding& finding);
std::string WordAction(const Finding& finding);  // Empty if it has none.

// To stand right after a figure.
inline std::string_view BusyMark(bool machine_busy) {
  return machine_busy ? " (busy machine)" : "";
}

// Something for the user to do, with the evidence for it.
struct Action {
  Finding finding;                      // Whole sentences.
  std::vector<std::string> settings{};  // Lines for my.cnf.
  std::optional<double> gain{};         // The factor by which the whole load was measured to gain.
  std::string apart{};                  // What tells its case from the others of a sweep.
};

// Puts the largest gain first. Settings that were not tried yield to those that were.
void Rank(std::vector<Action>& actions);

}  // namespace mtbench
