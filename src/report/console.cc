#include "mtbench/report/console.h"

#include <unistd.h>

#include <cmath>
#include <iostream>

namespace mtbench {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

Duration TimeLeft(const Progress& progress) {
  if (!(progress.share > 0)) return {};
  return FromSeconds(std::ceil(Seconds(progress.elapsed) * (1 / *progress.share - 1)));
}

std::string DescribeProgress(const Progress& progress) {
  std::string text = fmt::format("{} {}s, {}/s", FormatCount(progress.operations), progress.unit,
                                 FormatNumber(progress.per_second));
  if (!progress.server_state.empty())
    return fmt::format("{}; after {} the server is: {}", text, FormatDuration(progress.elapsed),
                       progress.server_state);
  if (!(progress.share > 0)) return text;
  return fmt::format("{:.0f}%  {}, {} left", *progress.share * 100, text,
                     FormatDuration(TimeLeft(progress)));
}

std::string Bar(double share) {
  constexpr size_t kWidth = 16;
  return fmt::format("[{:<{}}] ", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth);
}

}  // namespace

Console::Console(bool quiet)
    : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0 && Environment("TERM") != "dumb") {}

void Console::Note(std::string_view text) {
  if (!quiet_) Print("", text);
}

void Console::Warn(const std::string& text) {
  if (std::ranges::count(warnings_, text) > 0) return;
  warnings_.push_back(text);
  Print("warning: ", text);
}

void Console::Fail(std::string_view text) { Print("mtbench: ", text); }

void Console::Begin(const RunStep& step) {
  step_ = step;
  step_began_ = Clock::now();
  if (step.count == 1) return;
  Note(fmt::format("\nStep {} of {}: {} (about {} left in all)", step.number, step.count, step.name,
                   FormatRoughDuration(step.own + step.later)));
}

std::string Console::DescribePlace(const Progress& progress) const {
  if (step_.count == 1) return "";
  const Duration of_step =
      std::max<Duration>(step_.own - (Clock::now() - step_began_), TimeLeft(progress));
  return fmt::format("[{}/{}, {} in all] ", step_.number, step_.count,
                     FormatRoughDuration(of_step + step_.later));
}

void Console::Show(const Progress& progress) {
  constexpr std::chrono::seconds kBetweenLines(5);
  if (quiet_) return;
  if (terminal_) {
    const size_t width = WidthOf(STDERR_FILENO).value_or(kUsualWidth) - 1;
    const auto line_with = [&](std::string_view bar) {
      return fmt::format("{}{} {}{}", DescribePlace(progress), progress.activity, bar,
                         DescribeProgress(progress));
    };
    const bool has_bar =
        progress.share && progress.server_state.empty() && line_with(Bar(0)).size() <= width;
    const std::string line = line_with(has_bar ? Bar(*progress.share) : "");
    std::cerr << fmt::format("{}{}", kClearLine, Printable(line.substr(0, width)));
    bar_is_drawn_ = true;
  } else if (progress.elapsed >=
             (last_line_ ? *last_line_ + kBetweenLines : std::chrono::seconds(1))) {
    Print("", fmt::format("{}{}: {}", DescribePlace(progress), progress.activity,
                          DescribeProgress(progress)));
    last_line_ = progress.elapsed;
  }
}

void Console::EndProgress() {
  if (std::exchange(bar_is_drawn_, false)) std::cerr << kClearLine;
  last_line_.reset();
}

void Console::Print(std::string_view prefix, std::string_view text) {
  std::vector<std::string> lines = Split(std::string(prefix) + Printable(text), '\n');
  // An indented line is a command, a statement or from a log, and must survive being copied.
  for (std::string& line : lines) {
    if (!line.starts_with(' ')) line = WrapFor(STDERR_FILENO, line);
  }
  std::cerr << fmt::format("{}{}\n", std::exchange(bar_is_drawn_, false) ? kClearLine : "",
                           Join(lines, "\n"));
}

}  // namespace mtbench
