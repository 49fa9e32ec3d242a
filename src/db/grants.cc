#include "mtbench/db/grants.h"

#include <fnmatch.h>

#include <algorithm>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// `pattern` is as in LIKE, and `name` holds nothing that a shell pattern treats specially.
bool Matches(std::string_view pattern, std::string_view name) {
  std::string glob;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      glob += pattern[i] == '%' ? '*' : '?';
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    glob += {'\\', pattern[i]};
  }
  return fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0;
}

}  // namespace

Grants::Grants(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    const size_t verb_end = line.find(' ');
    const size_t on = line.find(" ON ");
    const size_t scope_end = line.find(".* ", on);
    if (scope_end == std::string::npos) continue;  // A role, a proxy, a table or a routine.

    Entry entry{.revokes = line.starts_with("REVOKE"), .privileges = {}, .schema_pattern = ""};
    for (const std::string& privilege : Split(line.substr(verb_end, on - verb_end), ',')) {
      entry.privileges.emplace_back(Trim(privilege));
    }
    const std::string scope = line.substr(on + 4, scope_end - on - 4);
    if (scope.size() > 2) entry.schema_pattern = scope.substr(1, scope.size() - 2);
    entries_.push_back(std::move(entry));
  }
}

bool Grants::Entry::Names(std::string_view privilege) const {
  return std::any_of(privileges.begin(), privileges.end(), [&](const std::string& named) {
    return named == privilege || named == "ALL PRIVILEGES";
  });
}

bool Grants::HasGlobal(std::string_view privilege) const {
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.schema_pattern.empty() && entry.Names(privilege);
  });
}

bool Grants::HasOnSchema(std::string_view privilege, std::string_view schema) const {
  bool granted = HasGlobal(privilege);
  for (const Entry& entry : entries_) {
    if (!entry.Names(privilege) || !Matches(entry.schema_pattern, schema)) continue;
    if (entry.revokes) return false;
    granted = true;
  }
  return granted;
}

}  // namespace mtbench
