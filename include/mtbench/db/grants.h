#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

// The privileges of the current account, from the lines of SHOW GRANTS. A plain value.
class Grants {
 public:
  explicit Grants(const std::vector<std::string>& lines);

  // Privileges are named as in GRANT. Grants on single tables do not count.
  bool HasGlobal(std::string_view privilege) const;
  bool HasOnSchema(std::string_view privilege, std::string_view schema) const;

 private:
  struct Entry {
    bool Names(std::string_view privilege) const;

    bool revokes;
    std::vector<std::string> privileges;
    std::string schema_pattern;  // Empty for *.*
  };

  std::vector<Entry> entries_;
};

}  // namespace mtbench
