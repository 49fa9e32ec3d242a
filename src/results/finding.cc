#include "mtbench/results/finding.h"

#include <fmt/args.h>

#include <set>

namespace mtbench {
namespace {

const Fact& FactNamed(std::string_view name, const std::vector<Fact>& facts) {
  return facts.at(std::ranges::find(facts, name, &Fact::name) - facts.begin());
}

std::string TextOf(const Fact& fact) {
  const auto* quantity = std::get_if<Quantity>(&fact.value);
  return quantity != nullptr ? quantity->Text() : std::get<std::string>(fact.value);
}

// Nothing if it names a fact that is missing or empty, and `is_optional`.
std::string Fill(std::string_view wording, const std::vector<Fact>& facts,
                 bool is_optional = false) {
  if (const size_t open = wording.find('['); open != std::string_view::npos) {
    const size_t close = wording.find(']', open);
    return Fill(wording.substr(0, open), facts) +
           Fill(wording.substr(open + 1, close - open - 1), facts, true) +
           Fill(wording.substr(close + 1), facts);
  }
  fmt::dynamic_format_arg_store<fmt::format_context> texts;
  for (const Fact& fact : facts) {
    if (const std::string text = TextOf(fact); !is_optional || !text.empty())
      texts.push_back(fmt::arg(std::string(fact.name).c_str(), text));
  }
  try {
    return fmt::vformat(wording, texts);
  } catch (const fmt::format_error&) {
    if (is_optional) return "";
    throw;
  }
}

}  // namespace

Quantity as::Usual(Unit unit, double value) {
  if (unit == Unit::kCount) return Count(value);
  if (unit == Unit::kMicros) return Micros(value);
  if (unit == Unit::kBytes) return Bytes(value);
  return unit == Unit::kShare ? Share(value) : Quantity{value, unit, FormatNumber};
}

Finding& Finding::With(Finding detail) {
  details.push_back(std::move(detail));
  return *this;
}

Finding& Finding::With(std::string_view name, const Estimate& estimate, Quantity (*as)(double)) {
  Extend(facts,
         {{name, as(estimate.value)}, {"low", as(estimate.low())}, {"high", as(estimate.high())}});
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
