#include "mtbench/tenant/table_model.h"

#include <algorithm>
#include <charconv>

namespace mtbench {
namespace {

constexpr size_t kLongestNumber = 20;

}  // namespace

Values Values::OneOf(std::vector<std::string> choices) {
  const uint64_t count = choices.size();
  return {.count = count, .choices = std::move(choices), .spread = count};
}

size_t Values::max_size() const {
  size_t middle = std::max(letters, kLongestNumber);
  for (const std::string& choice : choices) middle = std::max(middle, choice.size());
  return before.size() + middle + after.size();
}

char* Values::Write(char* out, uint64_t number) const {
  out = std::copy(before.begin(), before.end(), out);
  if (!choices.empty()) {
    out = std::copy(choices[number].begin(), choices[number].end(), out);
  } else if (letters > 0) {
    // In one case only, so that they differ under every collation.
    for (size_t place = letters; place-- > 0; number /= 26)
      out[place] = static_cast<char>('a' + number % 26);
    out += letters;
  } else {
    out = std::to_chars(out, out + kLongestNumber, first + number).ptr;
  }
  return std::copy(after.begin(), after.end(), out);
}

std::string Values::For(uint64_t number) const {
  std::string text(max_size(), ' ');
  text.resize(Write(text.data(), number) - text.data());
  return text;
}

}  // namespace mtbench
