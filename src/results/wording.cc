#include "mtbench/results/wording.h"

#include <fmt/args.h>
#include <fmt/format.h>

namespace mtbench {
namespace {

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

}  // namespace mtbench
