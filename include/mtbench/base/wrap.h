#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mtbench {

inline constexpr size_t kUsualWidth = 80;

// Breaks each line that is too long at a space, or else behind a slash. The rest hangs under the
// line's last column, which is what follows two spaces. A word without either stays whole.
std::string Wrap(std::string_view text, size_t width);

// $COLUMNS, or the terminal's. Nothing for a pipe or a file, whose lines stay whole for grep.
std::optional<size_t> WidthOf(int descriptor);
std::string WrapFor(int descriptor, std::string_view text);

}  // namespace mtbench
