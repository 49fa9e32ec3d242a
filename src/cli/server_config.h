#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/server/server_vocabulary.h"

#include "cli/option_file.h"

namespace mtbench {

// What a production server's option files come to for the sandbox of one server program. Pure.
class ServerConfig {
 public:
  // Throws UsageError if they have nothing for that program, or a value is missing or wrong.
  ServerConfig(const OptionFiles& files, const ServerVocabulary& vocabulary);

  // In the form of SandboxSettings::options.
  const std::vector<std::string>& options() const { return options_; }
  std::optional<uint64_t> page_size() const { return page_size_; }

  // Notes that something else has happened to `name` than that the server got it as written.
  void List(std::string_view change, const std::string& name);
  // A line for each kind of change. It shows no value, since any may be a secret.
  std::string Describe() const;

 private:
  void Take(const FileOption& line, const KnownOption& known);

  std::string server_;
  std::vector<std::string> options_;
  std::optional<uint64_t> page_size_;
  std::vector<std::string> files_;
  std::map<std::string, std::vector<std::string>> names_by_change_;
};

}  // namespace mtbench
