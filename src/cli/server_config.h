#pragma once

#include "cli/option_file.h"
#include "cli/options.h"

namespace mtbench {

// The settings in the text of a mysqld-auto.cnf, where MySQL keeps those of SET PERSIST. Throws
// UsageError if it is no such file.
std::vector<FileOption> ParsePersistedSettings(std::string_view json, const fs::path& origin);

// What a production server's option files come to for the sandbox of one server program. Pure.
class ServerConfig {
 public:
  // Throws UsageError if they have nothing for that program, or a value is missing or wrong. The
  // `persisted` settings win over those of the files.
  ServerConfig(const OptionFiles& files, const ServerVocabulary& vocabulary,
               const std::vector<FileOption>& persisted = {});

  const ServerOptions& options() const { return options_; }
  const std::vector<ConfigLine>& lines() const { return lines_; }
  std::optional<uint64_t> page_size() const { return page_size_; }

  // Notes that something else has happened to `name` than that the server got it as written.
  void List(std::string_view change, const std::string& name);
  // A line for each kind of change. It shows no value, since any may be a secret.
  std::string Describe() const;

 private:
  // False if the server does not know the option.
  bool Take(const FileOption& line, const ServerVocabulary& vocabulary);
  void TakeKnown(const FileOption& line, const KnownOption& known);

  std::string server_;
  ServerOptions options_;
  std::vector<ConfigLine> lines_;
  std::optional<uint64_t> page_size_;
  std::vector<std::string> files_;
  std::map<std::string, std::vector<std::string>> names_by_change_;
};

// Gives each case's sandbox the settings of --server-config, if that is given, and adds a warning
// for each server program that lists what differs from the file. Throws UsageError, or Refusal if
// the settings are too large for this machine.
void ApplyServerConfig(const Arguments& arguments, Options& options);

}  // namespace mtbench
