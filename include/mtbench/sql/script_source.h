#pragma once

#include "mtbench/sql/script.h"

namespace mtbench {

// Where a user's statements come from: a text, a file of any size, or a folder that mydumper wrote.
// It holds one statement at a time. Copies share the file. Not thread-safe.
class ScriptSource {
 public:
  // The text may source the files below `folder`.
  static ScriptSource OfText(std::string text, const std::optional<fs::path>& folder = {});
  // A file may source those below its own folder. Throws UsageError.
  static ScriptSource At(const fs::path& path);

  // Gives each statement by itself, and its plain `rows` apart. Throws UsageError, also at the end
  // of a file that was cut short.
  void ForEachStatement(const CommentTest& runs, const StatementSink& take) const;

 private:
  // One of a folder's files, with the schema that it is about.
  struct Part {
    fs::path file;
    std::string schema;
    size_t stage;
  };

  static std::vector<Part> ListParts(const fs::path& folder);
  void ReadParts(const CommentTest& runs, const StatementSink& take) const;

  std::shared_ptr<const std::string> text_;
  std::optional<TextFile> file_;
  std::vector<Part> parts_;
  std::optional<fs::path> folder_;
};

// Whether a statement is an INSERT or a REPLACE. It reads only the first word.
bool AddsRows(std::string_view sql);

// Where such a statement puts its rows. Places are those of tokens.
struct Insertion {
  // Nothing for another statement.
  static std::optional<Insertion> Of(const Statement& statement);

  std::string table;
  Strings columns{};  // Empty if it lists none.
  size_t rest = 0;    // What follows those: VALUES, SET or a SELECT.
};

}  // namespace mtbench
