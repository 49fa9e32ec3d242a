#pragma once

#include <map>

#include "mtbench/base/text.h"

namespace mtbench {

enum class Unit { kCount, kNumber, kPerSecond, kMicros, kSeconds, kBytes, kShare, kFlag };
inline constexpr Choices<Unit, 8> kUnits{
    {"count", "number", "per_second", "us", "s", "bytes", "share", "flag"}};

enum class Better { kNeither, kHigher, kLower };
inline constexpr Choices<Better, 3> kBetters{{"neither", "higher", "lower"}};

using enum Unit;
using enum Better;

// Something that a row can have a figure for. Each is declared once, beside the code that measures
// it. A "{}" in the name and the title makes it a family, such as "errors_{}".
struct Metric {
  std::string_view name;  // Its key in JSON.
  Unit unit;
  Better better;
  std::string_view title;
  bool is_carried = false;  // Whether an answer that rests on its row gets it too.
};

// Which one of a family of metrics.
struct Member {
  std::string_view key;
  std::string_view title = key;
};

// The figures of one row. One that could not be had is absent, never zero.
class Figures {
 public:
  struct Figure {
    const Metric* metric;
    std::string title;
    double value;
  };

  // `metric` must outlive this. A value that is not finite counts as one that could not be had.
  void Set(const Metric& metric, std::optional<double> value, const Member& member = {});
  void SetAll(const Figures& more) {
    for (const auto& [name, figure] : more.by_name_) by_name_[name] = figure;
  }

  // The same, but `blend` decides where both have a figure.
  void Merge(const Figures& more,
             const std::function<double(const Metric&, double own, double other)>& blend);

  std::optional<double> Find(const Metric& metric, std::string_view member = "") const;
  bool Has(const Metric& metric) const { return Find(metric).has_value(); }

  const std::map<std::string, Figure>& by_name() const { return by_name_; }

 private:
  std::map<std::string, Figure> by_name_;
};

// The metrics that rows of several modes have.
namespace metric {

inline constexpr Metric kOperations{"iterations", kCount, kNeither, "operations"};
inline constexpr Metric kWallTime{"real_time", kMicros, kLower, "time/op"};
inline constexpr Metric kClientTime{"cpu_time", kMicros, kLower, "client CPU/op"};
inline constexpr Metric kRate{"items_per_second", kPerSecond, kHigher, "per second"};

inline constexpr Metric kTenantRate{"tenants_per_second", kPerSecond, kHigher, "tenants a second"};
inline constexpr Metric kP50{"p50_us", kMicros, kLower, "p50"};
inline constexpr Metric kP95{"p95_us", kMicros, kLower, "p95"};
inline constexpr Metric kP99{"p99_us", kMicros, kLower, "p99"};
inline constexpr Metric kP999{"p999_us", kMicros, kLower, "p99.9"};
inline constexpr Metric kMax{"max_us", kMicros, kLower, "longest latency"};
inline constexpr Metric kMean{"mean_us", kMicros, kLower, "mean latency"};

inline constexpr Metric kErrors{"errors", kCount, kLower, "errors"};
inline constexpr Metric kErrorsByCode{"errors_{}", kCount, kLower, "errors {}"};
inline constexpr Metric kRetries{"retries", kCount, kLower, "retries"};
inline constexpr Metric kEmptyShare{"empty_share", kShare, kLower, "lookups that found no row"};
inline constexpr Metric kFailedShare{"failed_share", kShare, kLower, "transactions that failed"};

inline constexpr Metric kClientRanks{"client_ranks", kCount, kNeither, "ranks"};
inline constexpr Metric kClientCpu{"client_cpu_share", kShare, kLower, "client CPU"};
inline constexpr Metric kClientLimited{"client_limited", kFlag, kLower, "limited by the client"};
inline constexpr Metric kForeignCpu{"foreign_cpu_share", kShare, kLower,
                                    "other work's share of CPU"};
inline constexpr Metric kMachineBusy{"machine_busy", kFlag, kLower, "busy machine"};

inline constexpr Metric kDataSize{"data_bytes", kBytes, kNeither, "data"};
inline constexpr Metric kTargetRate{"target_per_second", kPerSecond, kNeither, "fixed rate"};
inline constexpr Metric kOverloaded{"overloaded", kFlag, kLower, "overloaded"};
inline constexpr Metric kLowerBound{"capacity_is_lower_bound", kFlag, kNeither, "a lower bound"};
inline constexpr Metric kBudget{"budget_us", kMicros, kNeither, "cancelled after"};

}  // namespace metric

}  // namespace mtbench
