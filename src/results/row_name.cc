#include "mtbench/results/row_name.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

bool HasKey(const Labels& labels, std::string_view key) {
  return std::any_of(labels.begin(), labels.end(),
                     [&](const auto& label) { return label.first == key; });
}

}  // namespace

std::string FindLabel(const Labels& labels, std::string_view key) {
  for (const auto& [name, value] : labels) {
    if (name == key) return value;
  }
  return "";
}

Labels InShort(Labels labels, const Labels& shortened) {
  for (auto& [key, value] : labels) {
    if (HasKey(shortened, key)) value = FindLabel(shortened, key);
  }
  return labels;
}

std::string Spell(const Labels& labels) {
  std::vector<std::string> words;
  for (const auto& [key, value] : labels) words.push_back(fmt::format("{}:{}", key, value));
  return Join(words, " ");
}

std::string RowName::Text() const {
  std::string text = Kind();
  for (const auto& [key, value] : labels) text += fmt::format("/{}:{}", key, value);
  return text;
}

std::string RowName::Kind() const { return phase.empty() ? mode : mode + "/" + phase; }

RowName CaseName::Row(const std::string& phase, const Labels& of_phase) const {
  RowName row{mode, phase, own, shortened, options, Apart()};
  row.labels.insert(row.labels.end(), of_phase.begin(), of_phase.end());
  for (const auto& [key, value] : varied) {
    if (key == "threads" || HasKey(own, key)) continue;
    // A phase can use the key for something of its own, and the cases must still differ.
    row.labels.emplace_back(HasKey(of_phase, key) ? "for_" + key : key, value);
  }
  row.labels.emplace_back("threads", std::to_string(threads));
  return row;
}

}  // namespace mtbench
