#include "mtbench/base/units.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <initializer_list>
#include <limits>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

struct Unit {
  std::string_view suffix;
  uint64_t factor;
};

// Works in integers, so that "0.1s" and "9007199254740993" are exact.
std::optional<uint64_t> ParseScaled(std::string_view text, std::initializer_list<Unit> units) {
  text = Trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789_."));
  const std::string suffix = ToLower(Trim(text.substr(number.size())));
  const Unit* unit = FirstWith(units, &Unit::suffix, suffix);
  if (unit == nullptr || number.starts_with('_') || number.ends_with('_')) return std::nullopt;

  const Strings parts = Split(ReplaceAll(number, "_", ""), '.');
  const std::string fraction = parts.size() == 2 ? parts[1] : "";
  const std::optional<uint64_t> digits = ParseNumber<uint64_t>(parts[0] + fraction);
  if (parts.size() > 2 || !digits) return std::nullopt;

  __uint128_t value = static_cast<__uint128_t>(*digits) * unit->factor;
  for (size_t place = 0; place < fraction.size(); ++place) {
    if (value % 10 != 0) return std::nullopt;
    value /= 10;
  }
  if (value > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return static_cast<uint64_t>(value);
}

std::string InByteUnits(double bytes, std::string (*format)(double)) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (std::abs(bytes) < 1024) return fmt::format("{} {}", format(bytes), unit);
    bytes /= 1024;
  }
  return format(bytes) + " TiB";
}

}  // namespace

std::optional<uint64_t> ParseCount(std::string_view text) {
  return ParseScaled(text, {{"", 1}, {"k", 1'000}, {"m", 1'000'000}, {"g", 1'000'000'000}});
}

std::optional<uint64_t> ParseBytes(std::string_view text) {
  return ParseScaled(text, {{"", 1},
                            {"k", kKiB},
                            {"kb", kKiB},
                            {"kib", kKiB},
                            {"m", kMiB},
                            {"mb", kMiB},
                            {"mib", kMiB},
                            {"g", kGiB},
                            {"gb", kGiB},
                            {"gib", kGiB},
                            {"t", kKiB * kGiB}});
}

std::optional<bool> ParseSwitch(std::string_view text) {
  if (IsOneOf(Trim(text), {"true", "on", "yes", "1"})) return true;
  if (IsOneOf(Trim(text), {"false", "off", "no", "0"})) return false;
  return std::nullopt;
}

std::optional<Duration> ParseDuration(std::string_view text) {
  constexpr uint64_t kSecond = 1'000'000'000;
  const auto nanos = ParseScaled(text, {{"", kSecond},
                                        {"us", 1'000},
                                        {"ms", 1'000'000},
                                        {"s", kSecond},
                                        {"m", 60 * kSecond},
                                        {"min", 60 * kSecond},
                                        {"h", 3600 * kSecond}});
  if (!nanos) return std::nullopt;
  return Duration(*nanos);
}

std::string FormatCount(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t digits = text.size(); digits > 3; digits -= 3) text.insert(digits - 3, ",");
  return text;
}

std::string FormatCountOf(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatNumber(double number) {
  if (number < 0) return "-" + FormatNumber(-number);
  if (number >= 99.95) return FormatCount(static_cast<uint64_t>(std::llround(number)));
  return fmt::format("{:.{}f}", number, number >= 9.995 ? 1 : 2);
}

std::string FormatBytes(double bytes) { return InByteUnits(bytes, FormatNumber); }

std::string FormatDuration(Duration time) { return FormatMicros(Micros(time)); }

std::string FormatMicros(double micros) {
  if (micros < 1e3) return FormatNumber(micros) + " us";
  if (micros < 1e6) return FormatNumber(micros / 1e3) + " ms";
  if (micros < 120e6) return FormatNumber(micros / 1e6) + " s";
  const int64_t seconds = std::llround(micros / 1e6);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
}

std::string FormatPercent(double share) {
  return fmt::format("{:.{}f}%", share * 100, std::abs(share) < 0.1 ? 1 : 0);
}

std::string FormatRoughNumber(double number) {
  const double rounded = ParseNumber<double>(fmt::format("{:.1e}", number)).value_or(0);
  return rounded >= 100 ? FormatNumber(rounded) : fmt::format("{:.2g}", rounded);
}

std::string FormatRoughBytes(double bytes) { return InByteUnits(bytes, FormatRoughNumber); }

std::string FormatRoughSeconds(double seconds) {
  if (seconds < 100) return FormatRoughNumber(seconds) + " s";
  if (seconds < 6000) return FormatRoughNumber(seconds / 60) + " min";
  return FormatRoughNumber(seconds / 3600) + " h";
}

std::string FormatRoughDuration(Duration time) {
  const double seconds = Seconds(time);
  if (seconds < 90) return fmt::format("{:.0f} s", 5 * std::max(1.0, std::ceil(seconds / 5)));
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return FormatRoughNumber(seconds / 3600) + " h";
}

}  // namespace mtbench
