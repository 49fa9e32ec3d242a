#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/server/server_program.h"

namespace mtbench {

// An option under its full name, with underscores.
struct KnownOption {
  std::string modifier;  // Such as "skip_", or empty.
  std::string name;
  bool takes_text = false;  // Rather than a number or a switch.
  bool needs_value = false;
};

// The groups that a server program reads in an option file, and the options that it knows without
// any plugin. They differ by version and by build, so they come from the program itself.
class ServerVocabulary {
 public:
  // Asks the program, which starts no server for it. Throws Refusal if it does not tell.
  static ServerVocabulary Of(const ServerProgram& program);
  // From what `mysqld --verbose --help` prints.
  ServerVocabulary(const Dialect& dialect, std::string_view help);

  const Dialect& dialect() const { return dialect_; }
  const std::vector<std::string>& groups() const { return groups_; }
  bool Reads(std::string_view group) const;

  // What the server would take a name in an option file for.
  std::optional<KnownOption> Find(std::string_view written) const;

 private:
  void Learn(std::string_view synopsis);
  std::optional<KnownOption> Complete(const std::string& name) const;

  Dialect dialect_;
  std::vector<std::string> groups_;
  std::map<std::string, KnownOption> options_;
};

}  // namespace mtbench
