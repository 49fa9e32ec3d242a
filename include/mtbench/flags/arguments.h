#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/error.h"
#include "mtbench/flags/flag.h"

namespace mtbench {

// The flags that were given, as text, and the one place where that becomes a checked value.
class Arguments {
 public:
  using Texts = std::vector<std::string>;

  void Set(const AnyFlag& flag, Texts texts) { texts_[flag.name] = std::move(texts); }
  bool Has(const AnyFlag& flag) const { return texts_.contains(flag.name); }
  Texts All(const AnyFlag& flag) const;

  // What was given. Throws UsageError if that is not of the flag's type.
  template <typename Value>
  std::optional<Value> Find(const Flag<Value>& flag) const {
    if (!Has(flag)) return std::nullopt;
    if (auto value = flag.type.parse(All(flag).back())) return value;
    throw Wrong(flag, flag.type.expected);
  }

  // The same, or else the default, which the flag must have.
  template <typename Value>
  Value Get(const Flag<Value>& flag) const {
    return Find(flag).value_or(flag.default_value.value());
  }

  bool IsOn(const Flag<bool>& flag) const { return Find(flag).value_or(false); }

  UsageError Wrong(const AnyFlag& flag, std::string_view expected) const;

 private:
  std::map<std::string, Texts> texts_;
};

}  // namespace mtbench
