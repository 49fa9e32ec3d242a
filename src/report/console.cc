#include "mtbench/report/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace mtbench {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

size_t TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string DescribeProgress(const Progress& progress) {
  std::string text = fmt::format("{} {}s, {}/s", FormatCount(progress.operations), progress.unit,
                                 FormatNumber(progress.per_second));
  if (!progress.server_state.empty()) {
    return fmt::format("{}; after {} the server is: {}", text, FormatDuration(progress.elapsed),
                       progress.server_state);
  }
  if (!(progress.share > 0)) return text;
  const double seconds_left = Seconds(progress.elapsed) * (1 / *progress.share - 1);
  return fmt::format("{:.0f}%  {}, {} left", *progress.share * 100, text,
                     FormatMicros(std::ceil(seconds_left) * 1e6));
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
  if (std::count(warnings_.begin(), warnings_.end(), text) > 0) return;
  warnings_.push_back(text);
  Print("warning: ", text);
}

void Console::Fail(std::string_view text) { Print("mtbench: ", text); }

void Console::Show(const Progress& progress) {
  constexpr std::chrono::seconds kBetweenLines(5);
  if (quiet_) return;
  if (terminal_) {
    const std::string bar =
        progress.share && progress.server_state.empty() ? Bar(*progress.share) : "";
    const std::string line =
        fmt::format("{} {}{}", progress.activity, bar, DescribeProgress(progress));
    std::cerr << fmt::format("{}{}", kClearLine, Printable(line.substr(0, TerminalWidth() - 1)));
    bar_is_drawn_ = true;
  } else if (progress.elapsed >=
             (last_line_ ? *last_line_ + kBetweenLines : std::chrono::seconds(1))) {
    Print("", fmt::format("{}: {}", progress.activity, DescribeProgress(progress)));
    last_line_ = progress.elapsed;
  }
}

void Console::EndProgress() {
  if (std::exchange(bar_is_drawn_, false)) std::cerr << kClearLine;
  last_line_.reset();
}

void Console::Print(std::string_view prefix, std::string_view text) {
  std::cerr << fmt::format("{}{}{}\n", std::exchange(bar_is_drawn_, false) ? kClearLine : "",
                           prefix, Printable(text));
}

}  // namespace mtbench
