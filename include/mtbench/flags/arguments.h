#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/error.h"
#include "mtbench/flags/flag.h"

namespace mtbench {

// A value that stands for a flag unless the user gives that.
struct Preset {
  template <typename Value>
  Preset(const Flag<Value>& flag, const std::type_identity_t<Value>& its_value)
      : name(flag.name), value(its_value), text(flag.type.format(its_value)) {}

  std::string name;
  std::any value;
  std::string text;  // For --help.
};

using Presets = std::vector<Preset>;

// The flags that were given, as text, and the one place where that becomes a checked value.
class Arguments {
 public:
  using Texts = std::vector<std::string>;

  void Set(const AnyFlag& flag, Texts texts) { texts_[flag.name] = std::move(texts); }
  void Erase(const AnyFlag& flag) { texts_.erase(flag.name); }
  void Add(const Presets& presets);

  // Whether it was given.
  bool Has(const AnyFlag& flag) const { return texts_.contains(flag.name); }
  Texts All(const AnyFlag& flag) const;

  // What was given, or else preset. Throws UsageError if that is not of the flag's type.
  template <typename Value>
  std::optional<Value> Find(const Flag<Value>& flag) const {
    if (!Has(flag)) {
      const auto preset = presets_.find(flag.name);
      if (preset == presets_.end()) return std::nullopt;
      return std::any_cast<Value>(preset->second);
    }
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
  std::map<std::string, std::any> presets_;
};

}  // namespace mtbench
