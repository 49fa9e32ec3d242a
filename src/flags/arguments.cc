#include "mtbench/flags/arguments.h"

namespace mtbench {

Arguments::Values Arguments::All(const Flag& flag) const {
  const auto found = values_.find(flag.name);
  return found == values_.end() ? Values{} : found->second;
}

bool Arguments::IsOn(const Flag& flag) const {
  if (const auto on = ParseSwitch(Text(flag).value_or("false"))) return *on;
  throw Wrong(flag, "true or false");
}

std::optional<std::string> Arguments::Text(const Flag& flag) const {
  const Values values = All(flag);
  if (values.empty()) return std::nullopt;
  return values.back();
}

std::optional<fs::path> Arguments::Path(const Flag& flag) const {
  const std::optional<std::string> text = Text(flag);
  if (!text) return std::nullopt;
  if (text->empty()) throw Wrong(flag, "a path");
  // No shell expands the tilde in --flag=~/x, or in a --config file.
  const auto home = Environment("HOME");
  return home && text->starts_with("~/") ? *home + text->substr(1) : *text;
}

std::optional<uint64_t> Arguments::Count(const Flag& flag, uint64_t least, uint64_t most) const {
  if (!Has(flag)) return std::nullopt;
  const std::optional<uint64_t> count = ParseCount(*Text(flag));
  if (count && *count >= least && *count <= most) return count;
  throw Wrong(flag,
              fmt::format("a whole number from {} to {}, written like 500, 250k, 1M or 1_000_000",
                          least, most));
}

std::optional<uint64_t> Arguments::Bytes(const Flag& flag) const {
  if (!Has(flag)) return std::nullopt;
  if (const auto bytes = ParseBytes(*Text(flag)); bytes > 0) return bytes;
  throw Wrong(flag, "a size such as 4096, 16k or 2G");
}

std::optional<double> Arguments::Real(const Flag& flag, double least, double most) const {
  if (!Has(flag)) return std::nullopt;
  std::optional<double> number = ParseNumber<double>(Trim(*Text(flag)));
  if (const auto count = ParseCount(*Text(flag))) number = static_cast<double>(*count);
  if (number && *number >= least && *number <= most) return number;
  throw Wrong(flag, fmt::format("a number from {} to {}", least, most));
}

std::optional<Duration> Arguments::Time(const Flag& flag, Duration least) const {
  if (!Has(flag)) return std::nullopt;
  constexpr std::chrono::days kLongest(30);
  const std::optional<Duration> time = ParseDuration(*Text(flag));
  if (time && *time >= least && *time <= kLongest) return time;
  throw Wrong(flag, fmt::format("a duration such as 90, 90s, 5m or 250ms, from {} ms to 30 days",
                                Micros(least) / 1000));
}

UsageError Arguments::Wrong(const Flag& flag, std::string_view expected) const {
  return UsageError("--{} takes {}, not '{}'", flag.name, expected, Text(flag).value_or(""));
}

}  // namespace mtbench
