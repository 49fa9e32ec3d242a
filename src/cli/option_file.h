#pragma once

#include "mtbench/base/files.h"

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

  // The last mention of any of `keys`.
  const FileOption* Find(std::initializer_list<std::string_view> keys) const;

  std::vector<FileOption> options;

 private:
  void Include(std::string_view directive, const std::string& where);
  bool is_for_server() const { return reader_ == Reader::kServer; }

  Reader reader_;
  int depth_ = 0;
  int files_ = 0;
};

}  // namespace mtbench
