#include "mtbench/results/finding.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <cmath>
#include <set>

namespace mtbench {
namespace {

const Fact& FactNamed(std::string_view name, const std::vector<Fact>& facts) {
  const auto is_it = [&](const Fact& fact) { return fact.name == name; };
  return facts.at(std::ranges::find_if(facts, is_it) - facts.begin());
}

std::string TextOf(const Fact& fact) {
  const auto* quantity = std::get_if<Quantity>(&fact.value);
  return quantity != nullptr ? quantity->Text() : std::get<std::string>(fact.value);
}

std::string Fill(std::string_view wording, const std::vector<Fact>& facts) {
  fmt::dynamic_format_arg_store<fmt::format_context> texts;
  for (const Fact& fact : facts)
    texts.push_back(fmt::arg(std::string(fact.name).c_str(), TextOf(fact)));
  return fmt::vformat(wording, texts);
}

}  // namespace

namespace as {

Quantity Count(double count) {
  return {count, Unit::kCount, [](double value) { return FormatCount(std::llround(value)); }};
}

Quantity Number(double number) { return {number, Unit::kNumber, FormatNumber}; }

Quantity Fine(double number) {
  return {number, Unit::kNumber, [](double value) { return fmt::format("{:.3f}", value); }};
}

Quantity Factor(double factor) {
  return {factor, Unit::kNumber, [](double value) { return fmt::format("{:.2f}", value); }};
}

Quantity Rate(double per_second) { return {per_second, Unit::kPerSecond, FormatNumber}; }
Quantity Bytes(double bytes) { return {bytes, Unit::kBytes, FormatBytes}; }
Quantity Share(double share) { return {share, Unit::kShare, FormatPercent}; }
Quantity Time(Duration time) { return Micros(mtbench::Micros(time)); }
Quantity Micros(double micros) { return {micros, Unit::kMicros, FormatMicros}; }

Quantity Usual(Unit unit, double value) {
  if (unit == Unit::kCount) return Count(value);
  if (unit == Unit::kMicros) return Micros(value);
  if (unit == Unit::kBytes) return Bytes(value);
  if (unit == Unit::kShare) return Share(value);
  return {value, unit, FormatNumber};
}

Quantity RoughNumber(double number) { return {number, Unit::kNumber, FormatRoughNumber}; }
Quantity RoughBytes(double bytes) { return {bytes, Unit::kBytes, FormatRoughBytes}; }
Quantity RoughSeconds(double seconds) { return {seconds, Unit::kSeconds, FormatRoughSeconds}; }

}  // namespace as

Finding& Finding::With(Finding detail) {
  details.push_back(std::move(detail));
  return *this;
}

Finding& Finding::MarkedIf(bool busy) {
  machine_busy = busy;
  return *this;
}

double Finding::Number(std::string_view name) const {
  return std::get<Quantity>(FactNamed(name, facts).value).value;
}

std::string Finding::Text(std::string_view name) const {
  return std::get<std::string>(FactNamed(name, facts).value);
}

std::string Word(const Finding& finding) {
  std::string text = Fill(finding.kind->wording, finding.facts);
  text += BusyMark(finding.machine_busy);
  const auto append = [&](std::string_view separator, const std::string& more) {
    if (!text.empty() && !more.empty()) text += separator;
    text += more;
  };
  append("; ", WordAction(finding));
  for (const Finding& detail : finding.details) append("\n", Word(detail));
  return text;
}

std::string WordAction(const Finding& finding) { return Fill(finding.kind->action, finding.facts); }

void Rank(std::vector<Action>& actions) {
  std::set<std::string> tried;
  for (const Action& action : actions) {
    if (action.gain) tried.insert(action.apart);
  }
  std::erase_if(actions, [&](const Action& action) {
    return !action.gain && !action.settings.empty() && tried.contains(action.apart);
  });
  std::ranges::stable_sort(actions, std::greater(), &Action::gain);
}

}  // namespace mtbench
