#include "experiment/side_listener.h"

#include "mtbench/results/wording.h"

namespace mtbench {

void SideListener::Note(std::string_view text) {
  if (IsNews(text)) listener_.Note(text);
}

void SideListener::Warn(const Finding& warning) {
  if (IsNews(Word(warning))) listener_.Warn(warning);
}

void SideListener::AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                               const Snapshot& to, const Figures& more) {
  Snapshot start = earlier_[row];
  Snapshot& end = latest_[row] = start;
  listener_.AddInterval(row, repetition, start += from, end += to, more);
}

// Other figures in the same words are not.
bool SideListener::IsNews(std::string_view text) {
  std::string words(text);
  std::erase_if(words, [](char c) { return Contains("0123456789.,", std::string_view(&c, 1)); });
  return said_.insert(words).second;
}

}  // namespace mtbench
