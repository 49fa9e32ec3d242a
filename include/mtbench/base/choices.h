#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "mtbench/base/text.h"

namespace mtbench {

// The names that users type for an enum, listed in the order of its values.
template <typename Enum, size_t kCount>
struct Choices {
  std::array<std::string_view, kCount> names;

  std::string Name(Enum value) const { return std::string(names.at(static_cast<size_t>(value))); }

  std::optional<Enum> Find(std::string_view name) const {
    for (size_t i = 0; i < kCount; ++i) {
      if (EqualsIgnoreCase(names[i], name)) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }

  std::string List() const { return Join({names.begin(), names.end()}, ", "); }
};

}  // namespace mtbench
