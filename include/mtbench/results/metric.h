#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "mtbench/base/choices.h"

namespace mtbench {

enum class Unit { kCount, kNumber, kPerSecond, kMicros, kSeconds, kBytes, kShare, kFlag };
inline constexpr Choices<Unit, 8> kUnits{
    {"count", "number", "per_second", "us", "s", "bytes", "share", "flag"}};

enum class Better { kNeither, kHigher, kLower };
inline constexpr Choices<Better, 3> kBetters{{"neither", "higher", "lower"}};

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
  void SetAll(const Figures& more);
  // The same, but `blend` decides where both have a figure.
  void Merge(const Figures& more,
             const std::function<double(const Metric&, double own, double other)>& blend);

  std::optional<double> Find(const Metric& metric, std::string_view member = "") const;
  bool Has(const Metric& metric) const { return Find(metric).has_value(); }

  const std::map<std::string, Figure>& by_name() const { return by_name_; }

 private:
  std::map<std::string, Figure> by_name_;
};

}  // namespace mtbench
