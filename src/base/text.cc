#include "mtbench/base/text.h"

#include <strings.h>
#include <sys/ioctl.h>
#include <utf8.h>

#include <boost/algorithm/string.hpp>
#include <cctype>
#include <numeric>

#include "mtbench/base/files.h"

namespace mtbench {
namespace {

// How many letters must be added, removed or replaced.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replacing = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replacing, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

constexpr size_t kNowhere = std::string::npos;

size_t HangOf(std::string_view line, size_t width) {
  const size_t deepest = width * 2 / 3;
  const size_t gap = line.substr(0, deepest).rfind("  ");
  return gap == kNowhere ? 0 : gap + 2;
}

// Where the first piece of a line that is too long ends.
size_t FindBreak(std::string_view line, size_t hang, size_t width) {
  const size_t first_word = line.find_first_not_of(' ', hang);
  const auto is_useful = [&](size_t place) { return place != kNowhere && place > first_word; };
  if (const size_t space = line.rfind(' ', width); is_useful(space)) return space;
  if (const size_t slash = line.rfind('/', width - 1); is_useful(slash)) return slash + 1;
  return line.find(' ', first_word);
}

std::string WrapLine(std::string line, size_t width) {
  const size_t hang = HangOf(line, width);
  std::string wrapped;
  while (line.size() > width) {
    const size_t end = FindBreak(line, hang, width);
    const size_t rest = line.find_first_not_of(' ', end);
    if (rest == kNowhere) break;
    wrapped += line.substr(0, line.find_last_not_of(' ', end - 1) + 1) + "\n";
    line = std::string(hang, ' ') + line.substr(rest);
  }
  return wrapped + line;
}

}  // namespace

std::string_view Trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, std::bind_front(EqualsIgnoreCase, word));
}

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool IsMadeOf(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

Strings Split(std::string_view text, char separator) {
  Strings parts;
  return boost::split(parts, text, [&](char c) { return c == separator; });
}

std::string Join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

std::string WithUnixLineEnds(std::string_view text) {
  return ReplaceAll(ReplaceAll(text, "\r\n", "\n"), "\r", "\n");
}

bool IsUtf8(std::string_view bytes) { return utf8::is_valid(bytes.begin(), bytes.end()); }

std::string Printable(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::string clean;
  for (const char c : valid) {
    const bool is_control =
        std::iscntrl(static_cast<unsigned char>(c)) != 0 && c != '\n' && c != '\t';
    is_control ? clean += "\uFFFD" : clean += c;
  }
  return clean;
}

std::string ShellQuote(std::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || Contains("_-+=./:,@%", std::string(1, static_cast<char>(c)));
  });
  return plain ? std::string(word) : "'" + ReplaceAll(word, "'", R"('\'')") + "'";
}

std::optional<std::string> Nearest(std::string_view word, const Strings& names) {
  constexpr size_t kShortestPart = 4;
  const size_t most_slips = (word.size() + 1) / 3;
  std::optional<std::pair<size_t, std::string>> best;
  for (const std::string& name : names) {
    const std::pair candidate(EditDistance(word, name), name);
    const bool is_near =
        candidate.first <= most_slips || (word.size() >= kShortestPart && Contains(name, word));
    if (is_near && (!best || candidate < *best)) best = candidate;
  }
  return best ? std::optional(best->second) : std::nullopt;
}

std::string Wrap(std::string_view text, size_t width) {
  Strings lines = Split(text, '\n');
  for (std::string& line : lines) line = WrapLine(line, width);
  return Join(lines, "\n");
}

std::optional<size_t> WidthOf(int descriptor) {
  constexpr size_t kNarrowest = 40;
  if (const auto columns = ParseNumber<size_t>(Environment("COLUMNS").value_or("")))
    return std::max(*columns, kNarrowest);
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return std::max<size_t>(size.ws_col, kNarrowest);
}

std::string WrapFor(int descriptor, std::string_view text) {
  const std::optional<size_t> width = WidthOf(descriptor);
  return width ? Wrap(text, *width) : std::string(text);
}

}  // namespace mtbench
