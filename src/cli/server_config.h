#pragma once

#include "cli/options.h"

namespace mtbench {

// One line of a group, with its quotes, escapes and comment resolved.
struct FileOption {
  // The name in lower case with dashes, and without "loose-", "skip-" and the like.
  std::string Key() const;
  // For a switch, in any of its spellings. Throws UsageError if it has another value.
  bool IsOn() const;
  std::string Where() const;  // "line 3 of my.cnf"

  std::string name;  // As written.
  std::optional<std::string> value;
  std::string group{};
  fs::path file{};
  int line = 0;
};

struct OptionFiles {
  // A client gets the options of its own groups. A server gets all, since its groups depend on its
  // version, and nothing is passed over for it.
  enum class Reader { kClient, kServer };
  explicit OptionFiles(Reader reader = Reader::kClient) : reader_(reader) {}

  // Reads a file as the mysql programs would, with what it includes, and adds its options.
  // Throws UsageError if it is missing or malformed, or includes too deeply or too much.
  void Read(const fs::path& path);
  // The same for text that is already in memory. `origin` is for messages.
  void Parse(std::string_view text, const fs::path& origin);

  // The same for the scrambled file of mysql_config_editor.
  void ReadLogins(const fs::path& path);

  // The last mention of any of `keys`.
  const FileOption* Find(std::initializer_list<std::string_view> keys) const;

  std::string login_path;  // A further group that a client reads.
  std::vector<FileOption> options;

 private:
  void Include(std::string_view directive, const std::string& where);
  bool is_for_server() const { return reader_ == Reader::kServer; }

  Reader reader_;
  int depth_ = 0;
  int files_ = 0;
};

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
  Strings files_;
  std::map<std::string, Strings> names_by_change_;
};

// Gives each case's sandbox the settings of --server-config, if that is given, and adds a warning
// for each server program that lists what differs from the file. Throws UsageError, or Refusal if
// the settings are too large for this machine.
void ApplyServerConfig(const Arguments& arguments, Options& options);

}  // namespace mtbench
