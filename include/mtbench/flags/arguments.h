#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/choices.h"
#include "mtbench/base/error.h"
#include "mtbench/base/files.h"
#include "mtbench/base/units.h"
#include "mtbench/flags/flag.h"

namespace mtbench {

// The flags that were given, as text, and the one place where text becomes a checked value.
// Each getter gives nothing if the flag is absent, and throws UsageError if its value is wrong.
class Arguments {
 public:
  using Values = std::vector<std::string>;

  void Set(const Flag& flag, Values values) { values_[std::string(flag.name)] = std::move(values); }

  bool Has(const Flag& flag) const { return values_.contains(flag.name); }
  Values All(const Flag& flag) const;

  bool IsOn(const Flag& flag) const;
  std::optional<std::string> Text(const Flag& flag) const;
  std::optional<fs::path> Path(const Flag& flag) const;
  std::optional<uint64_t> Count(const Flag& flag, uint64_t least, uint64_t most) const;
  std::optional<uint64_t> Bytes(const Flag& flag) const;
  std::optional<double> Real(const Flag& flag, double least, double most) const;
  std::optional<Duration> Time(const Flag& flag,
                               Duration least = std::chrono::milliseconds(1)) const;

  template <typename Enum, size_t kCount>
  std::optional<Enum> Choice(const Flag& flag, const Choices<Enum, kCount>& choices) const {
    if (!Has(flag)) return std::nullopt;
    if (const auto choice = choices.Find(Trim(*Text(flag)))) return choice;
    throw Wrong(flag, "one of " + choices.List());
  }

  UsageError Wrong(const Flag& flag, std::string_view expected) const;

 private:
  std::map<std::string, Values, std::less<>> values_;
};

}  // namespace mtbench
