#pragma once

#include <fmt/format.h>

#include <cmath>
#include <variant>

#include "mtbench/base/units.h"
#include "mtbench/results/metric.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {

// A number that knows its unit, and how people should read it.
struct Quantity {
  std::string Text() const { return format(value); }

  double value;
  Unit unit;
  std::string (*format)(double value);
};

namespace as {

inline std::string Whole(double count) { return FormatCount(std::llround(count)); }
template <int kDigits>
std::string Fixed(double number) {
  return fmt::format("{:.{}f}", number, kDigits);
}

inline Quantity Count(double count) { return {count, Unit::kCount, Whole}; }
inline Quantity Number(double number) { return {number, Unit::kNumber, FormatNumber}; }
inline Quantity Fine(double number) { return {number, Unit::kNumber, Fixed<3>}; }
inline Quantity Factor(double factor) { return {factor, Unit::kNumber, Fixed<2>}; }
inline Quantity Rate(double per_second) { return {per_second, Unit::kPerSecond, FormatNumber}; }
inline Quantity Bytes(double bytes) { return {bytes, Unit::kBytes, FormatBytes}; }
inline Quantity Share(double share) { return {share, Unit::kShare, FormatPercent}; }
inline Quantity Micros(double micros) { return {micros, Unit::kMicros, FormatMicros}; }
inline Quantity Time(Duration time) { return Micros(mtbench::Micros(time)); }
Quantity Usual(Unit unit, double value);  // The one of these that goes with the unit.

// For an extrapolation, which knows no more than two digits.
inline Quantity RoughNumber(double number) { return {number, Unit::kNumber, FormatRoughNumber}; }
inline Quantity RoughBytes(double bytes) { return {bytes, Unit::kBytes, FormatRoughBytes}; }
inline Quantity RoughSeconds(double time) { return {time, Unit::kSeconds, FormatRoughSeconds}; }

}  // namespace as

enum class Severity {
  kInfo,
  kCaveat,   // Something is unknown, or limits what the figures show.
  kProblem,  // A case gave no whole result, or the server fell short.
};

inline constexpr Choices<Severity, 3> kSeverities{{"info", "caveat", "problem"}};

struct Finding;

// One kind of thing that a run can find. Each is declared once, beside the code that finds it. The
// wording and the action name facts in braces, as fmt does: "{tables} tables", "{name:<10}". A part
// in square brackets is left out unless all the facts in it are known.
struct FindingKind {
  // A finding of this kind: kCopied("tables"_a = 5, "into"_a = name).
  template <typename... Facts>
  Finding operator()(const Facts&... facts) const;

  std::string_view id;     // Stays as it is, for programs.
  std::string_view topic;  // Empty for a headline, and for a detail of another finding.
  std::string_view wording;
  Severity severity = Severity::kInfo;
  std::string_view action{};  // What the user can do about it.
  bool is_setup = false;      // Whether it says what was tested, and not what came of it.
  bool is_carried = false;    // Whether an answer that rests on its row gets it too.
};

constexpr FindingKind SetupKind(const char* id, const char* topic, const char* wording) {
  return {.id = id, .topic = topic, .wording = wording, .is_setup = true};
}

constexpr FindingKind CaveatKind(std::string_view id, std::string_view topic,
                                 std::string_view wording, std::string_view action = "") {
  return {id, topic, wording, Severity::kCaveat, action};
}

constexpr FindingKind ProblemKind(std::string_view id, std::string_view topic,
                                  std::string_view wording, std::string_view action = "") {
  return {id, topic, wording, Severity::kProblem, action};
}

// For a warning, and for a doubt about a row's figures.
constexpr FindingKind WarningKind(std::string_view id, std::string_view wording,
                                  std::string_view action = "") {
  return CaveatKind(id, "", wording, action);
}

struct Fact {
  using Value = std::variant<Quantity, std::string>;

  std::string_view name;
  Value value;
};

// Makes a fact, as with fmt's named arguments. A whole number is a count.
// NOLINTBEGIN(*-assign-operator,*-assignment-signature)
struct FactName {
  Fact operator=(const Quantity& quantity) const { return {name, quantity}; }
  Fact operator=(std::integral auto count) const { return {name, as::Count(count)}; }
  Fact operator=(Duration time) const { return {name, as::Micros(Micros(time))}; }
  Fact operator=(std::string_view text) const { return {name, std::string(text)}; }
  Fact operator=(std::same_as<Fact::Value> auto value) const { return {name, std::move(value)}; }

  std::string_view name;
};
// NOLINTEND(*-assign-operator,*-assignment-signature)
constexpr FactName operator""_a(const char* name, size_t size) { return {{name, size}}; }

// The number, or else `otherwise`. An empty text makes a part in square brackets drop out.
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
  // Adds an estimate with an interval, as the facts `name`, "low" and "high".
  Finding& With(std::string_view name, const Estimate& estimate, Quantity (*as)(double));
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

template <typename... Facts>
Finding FindingKind::operator()(const Facts&... facts) const {
  return {*this, {facts...}};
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
  Finding finding;               // Whole sentences.
  Strings settings{};            // Lines for my.cnf.
  std::optional<double> gain{};  // The factor by which the whole load was measured to gain.
  std::string apart{};           // What tells its case from the others of a sweep.
};

// Puts the largest gain first. Settings that were not tried yield to those that were.
void Rank(std::vector<Action>& actions);

}  // namespace mtbench
