#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string_view>

#include "mtbench/base/lists.h"

namespace mtbench {

std::string_view Trim(std::string_view text);
std::string ToLower(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words);  // In any case.
bool Contains(std::string_view text, std::string_view part);
bool IsMadeOf(std::string_view text, std::string_view characters);
bool IsPlainName(std::string_view name);  // Letters, digits and underscores.
Strings Split(std::string_view text, char separator);
std::string Join(const Strings& parts, std::string_view separator);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

std::string WithUnixLineEnds(std::string_view text);

bool IsUtf8(std::string_view bytes);

// Valid UTF-8 with no control characters but newline and tab: safe for JSON and for a terminal.
std::string Printable(std::string_view text);

// One word for a POSIX shell, quoted only if it has to be.
std::string ShellQuote(std::string_view word);

// The whole of `text` as a number, or nothing.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// For text that a server or the kernel wrote. Zero if it is no whole number.
inline uint64_t NumberIn(std::string_view text) { return ParseNumber<uint64_t>(text).value_or(0); }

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

// The name that was most likely meant by a word that is none. Nothing if all are far from it.
std::optional<std::string> Nearest(std::string_view word, const Strings& names);

inline constexpr size_t kUsualWidth = 80;

// Breaks each line that is too long at a space, or else behind a slash. The rest hangs under the
// line's last column, which is what follows two spaces. A word without either stays whole.
std::string Wrap(std::string_view text, size_t width);

// $COLUMNS, or the terminal's. Nothing for a pipe or a file, whose lines stay whole for grep;
// and for a terminal without a size, such as the one through which mpirun passes output on.
std::optional<size_t> WidthOf(int descriptor);
std::string WrapFor(int descriptor, std::string_view text);

}  // namespace mtbench
