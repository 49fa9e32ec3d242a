#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mtbench {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace): 5s, 20ms

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

inline double Seconds(Duration d) { return std::chrono::duration<double>(d).count(); }
inline double Micros(Duration d) { return std::chrono::duration<double, std::micro>(d).count(); }
inline Duration FromSeconds(double s) { return Duration(static_cast<int64_t>(s * 1e9)); }

// `part / whole` as a real number, and 0 where there is no whole.
template <typename Part, typename Whole>
double Ratio(Part part, Whole whole) {
  return whole == 0 ? 0.0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline double Ratio(Duration part, Duration whole) { return Ratio(part.count(), whole.count()); }

// `whole - part`, and 0 where that would be negative.
inline uint64_t Less(uint64_t whole, uint64_t part) { return whole - std::min(whole, part); }

// Each parser gives nothing for text that is malformed, not whole in the base unit, or too large.
std::optional<uint64_t> ParseCount(std::string_view text);  // 1000000, 1M, 2.5k, 1_000_000
std::optional<uint64_t> ParseBytes(std::string_view text);  // 4096, 4k, 16KiB, 2G
std::optional<bool> ParseSwitch(std::string_view text);     // true, on, yes, 1, and their opposites
std::optional<Duration> ParseDuration(std::string_view text);  // 90, 90s, 5m, 250ms, 1h

std::string FormatCount(uint64_t count);                           // 1,000,000
std::string FormatCountOf(uint64_t count, std::string_view noun);  // 1 table, 2 tables
std::string FormatNumber(double number);                           // 0.25, 12.5, 5,270
std::string FormatBytes(double bytes);                             // 15.2 KiB
std::string FormatDuration(Duration time);                         // 850 us, 12.5 ms, 3 min 10 s
std::string FormatMicros(double micros);
std::string FormatPercent(double share);  // 0.125 is 12.5%

// For an extrapolation, which knows no more than two digits.
std::string FormatRoughNumber(double number);    // 8.5, 1,400,000
std::string FormatRoughBytes(double bytes);      // 140 GiB
std::string FormatRoughSeconds(double seconds);  // 42 min, 1.4 h
std::string FormatRoughDuration(Duration time);  // For a forecast: 40 s, 3 min, 1.4 h

// Time that runs from now on, and may be unlimited.
class TimeBudget {
 public:
  explicit TimeBudget(std::optional<Duration> time) : time_(time) {}

  std::optional<Duration> left() const {
    if (!time_) return std::nullopt;
    return std::max(Duration(), *time_ - (Clock::now() - began_));
  }
  bool is_over() const { return left() == Duration(); }

  // What is left, but no more than `most`.
  TimeBudget AtMost(std::optional<Duration> most) const {
    const std::optional<Duration> rest = left();
    return TimeBudget(rest && most ? std::min(rest, most) : std::max(rest, most));
  }
  // A share of what is left.
  TimeBudget Part(double share) const {
    const std::optional<Duration> rest = left();
    return TimeBudget(rest ? std::optional(FromSeconds(share * Seconds(*rest))) : std::nullopt);
  }

 private:
  std::optional<Duration> time_;
  Clock::time_point began_ = Clock::now();
};

}  // namespace mtbench
