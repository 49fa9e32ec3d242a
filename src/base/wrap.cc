#include "mtbench/base/wrap.h"

#include <sys/ioctl.h>

#include <algorithm>

#include "mtbench/base/files.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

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

std::string Wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines = Split(text, '\n');
  for (std::string& line : lines) line = WrapLine(line, width);
  return Join(lines, "\n");
}

std::optional<size_t> WidthOf(int descriptor) {
  constexpr size_t kNarrowest = 40;
  if (const auto columns = ParseNumber<size_t>(Environment("COLUMNS").value_or("")))
    return std::max(*columns, kNarrowest);
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col == 0 ? kUsualWidth : std::max<size_t>(size.ws_col, kNarrowest);
}

std::string WrapFor(int descriptor, std::string_view text) {
  const std::optional<size_t> width = WidthOf(descriptor);
  return width ? Wrap(text, *width) : std::string(text);
}

}  // namespace mtbench
