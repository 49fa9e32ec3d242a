#include "mtbench/base/text.h"

#include <fmt/format.h>
#include <strings.h>
#include <utf8.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cctype>

namespace mtbench {
std::string_view Trim(std::string_view text) {
  const auto trimmed =
      boost::trim_copy_if(boost::make_iterator_range(text), boost::is_any_of(" \t\r\n\f\v"));
  return {trimmed.begin(), trimmed.end()};
}

std::string ToLower(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [&](char c) { return c == separator; });
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

std::string WithUnixLineEnds(std::string_view text) {
  return ReplaceAll(ReplaceAll(text, "\r\n", "\n"), "\r", "\n");
}

std::string Printable(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::string clean;
  for (const char c : valid) {
    const bool is_control =
        std::iscntrl(static_cast<unsigned char>(c)) != 0 && c != '\n' && c != '\t';
    is_control ? clean += "\uFFFD" : clean += c;
  }
  return clean;
}

std::string ShellQuote(std::string_view word) {
  const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || Contains("_-+=./:,@%", std::string(1, static_cast<char>(c)));
  });
  return plain ? std::string(word) : "'" + ReplaceAll(word, "'", R"('\'')") + "'";
}

}  // namespace mtbench
