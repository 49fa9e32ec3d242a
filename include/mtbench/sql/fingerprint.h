#pragma once

#include <string>
#include <string_view>

namespace mtbench {

// What statements have in common that differ only in their values: the text in lower case, without
// comments and without the name of its schema, with ? for each literal and (?+) for a list of them.
struct Fingerprint {
  Fingerprint() = default;
  explicit Fingerprint(std::string_view sql) { Assign(sql); }

  // Takes any bytes. Where quotes do not pair up, no value can be told from a word, and `text` is
  // then only the first word.
  void Assign(std::string_view sql);

  std::string text;
  std::string schema;  // That of its first table, if it names that.
  bool names_table = false;
  bool is_well_quoted = true;
};

// Whether it is one that comes with the server, such as `mysql`.
bool IsSystemSchema(std::string_view schema);

}  // namespace mtbench
