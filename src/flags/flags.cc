#include "mtbench/flags/flags.h"

namespace mtbench {

namespace takes {

ValueType<bool> Nothing() {
  return {"", "true or false", ParseSwitch, [](bool on) { return fmt::format("{}", on); },
          {}, Arity::kSwitch};
}

ValueType<std::string> Text(std::string placeholder) {
  return {std::move(placeholder), "text", std::identity(), std::identity()};
}

ValueType<fs::path> Path(std::string placeholder) {
  const auto parse = [](const std::string& text) -> std::optional<fs::path> {
    if (text.empty()) return std::nullopt;
    // No shell expands the tilde in --flag=~/x, or in a --config file.
    const auto home = Environment("HOME");
    return home && text.starts_with("~/") ? *home + text.substr(1) : text;
  };
  return {std::move(placeholder), "a path", parse,
          [](const fs::path& path) { return path.string(); }};
}

ValueType<fs::path> InputFile(Arity arity) {
  ValueType<fs::path> type = Path("FILE");
  type.arity = arity;
  type.names_input = true;
  return type;
}

ValueType<uint64_t> Count(uint64_t least, uint64_t most) {
  const auto format = [](uint64_t count) { return std::to_string(count); };
  return Only<uint64_t>(
      {"N", "", ParseCount, format},
      [=](uint64_t count) { return count >= least && count <= most; },
      fmt::format("a whole number from {} to {}, written like 500, 250k, 1M or 1_000_000", least,
                  most));
}

ValueType<uint64_t> Bytes(uint64_t least) {
  const auto format = [](uint64_t bytes) { return fmt::format("{}k", Ratio(bytes, kKiB)); };
  return Only<uint64_t>(
      {"BYTES", "", ParseBytes, format}, [=](uint64_t bytes) { return bytes >= least; },
      least < kMiB ? "a size such as 4096, 16k or 2G" : "a size with its unit, such as 512M or 2G");
}

ValueType<double> Real(std::string placeholder, double least, double most) {
  const auto parse = [](const std::string& text) {
    const std::optional<uint64_t> count = ParseCount(text);
    return count ? static_cast<double>(*count) : ParseNumber<double>(Trim(text));
  };
  const auto format = [](double number) { return fmt::format("{}", number); };
  return Only<double>(
      {std::move(placeholder), "", parse, format},
      [=](double number) { return number >= least && number <= most; },
      fmt::format("a number from {} to {}", least, most));
}

ValueType<double> Percent(double least) {
  ValueType<double> type = Real("PERCENT", least, 100);
  type.parse = [parse = type.parse](const std::string& text) {
    return parse(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
  };
  return type;
}

ValueType<Duration> Time(Duration least) {
  constexpr std::chrono::days kLongest(30);
  const auto format = [](Duration time) {
    const bool in_minutes = time > 2min;
    return fmt::format("{}{}", Seconds(time) / (in_minutes ? 60 : 1), in_minutes ? 'm' : 's');
  };
  return Only<Duration>(
      {"DURATION", "", ParseDuration, format},
      [=](Duration time) { return time >= least && time <= kLongest; },
      fmt::format("a duration such as 90, 90s, 5m or 250ms, from {} ms to 30 days",
                  Micros(least) / 1000));
}

ValueType<Duration> TimeWithUnit(Duration least) {
  ValueType<Duration> type = Time(least);
  type.expected =
      fmt::format("a duration with its unit, such as 20ms, 90s or 15m, from {} ms to 30 days",
                  Micros(least) / 1000);
  type.parse = [parse = type.parse](const std::string& text) {
    return text.find_first_of("smhSMH") == std::string::npos ? std::nullopt : parse(text);
  };
  return type;
}

ValueType<CpuList> Cpus() {
  const CpuList allowed = AllowedCpus();
  const auto is_allowed = [allowed](const CpuList& cpus) {
    return std::includes(allowed.begin(), allowed.end(), cpus.begin(), cpus.end());
  };
  return Only<CpuList>({"CPULIST", "", ParseCpuList}, is_allowed,
                       fmt::format("a list of CPUs from those that this process may use ({})",
                                   FormatCpuList(allowed)));
}

}  // namespace takes

Strings Arguments::All(const AnyFlag& flag) const {
  const auto found = texts_.find(flag.name);
  return found == texts_.end() ? Strings{} : found->second;
}

UsageError Arguments::Wrong(const AnyFlag& flag, std::string_view expected) const {
  std::string text = Has(flag) ? All(flag).back() : "";
  // An address in the form of a URL may have a password.
  if (const size_t at = text.rfind('@'); at != std::string::npos && text.find(':') < at)
    text.replace(0, at, "...");
  return UsageError("--{} takes {}, not '{}'", flag.name, expected, text);
}

}  // namespace mtbench
