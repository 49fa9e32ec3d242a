#pragma once

#include "mtbench/base/files.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// The absolute path of the program that a user named with `flag`. Throws UsageError.
fs::path ResolveServerProgram(const fs::path& name, std::string_view flag);

// A mysqld or mariadbd on this machine.
struct ServerProgram {
  // The program at `path`; without one, the first that is installed, MariaDB before MySQL.
  // Throws Refusal if there is none, or if it is no such server.
  static ServerProgram Find(const std::optional<fs::path>& path);

  // The folder above the program's own, with its share/ and bin/.
  fs::path base_folder() const { return fs::canonical(path).parent_path().parent_path(); }

  // One that was installed or built with it. Throws Refusal if there is none.
  fs::path FindTool(Tool tool) const;

  fs::path path;
  Dialect dialect;
};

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
  const Strings& groups() const { return groups_; }
  bool Reads(std::string_view group) const;

  // What the server would take a name in an option file for.
  std::optional<KnownOption> Find(std::string_view written) const;

 private:
  void Learn(std::string_view synopsis);
  std::optional<KnownOption> Complete(const std::string& name) const;

  Dialect dialect_;
  Strings groups_;
  std::map<std::string, KnownOption> options_;
};

// What becomes of an option that was written for a production server.
struct Confined {
  std::optional<std::string> option;  // What the sandbox gets: NAME=VALUE or NAME.
  std::string_view change{};          // How and why that differs. Empty if it does not.
};

// Keeps the option from making a sandbox write, listen or connect outside its folder, or lock
// mtbench out. Pure.
Confined Confine(const KnownOption& known, const std::optional<std::string>& value);

}  // namespace mtbench
