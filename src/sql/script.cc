#include "mtbench/sql/script.h"

#include <span>
#include <tuple>

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

class ScriptSplitter {
 public:
  ScriptSplitter(const CommentTest& runs, const SourceReader& read_source)
      : runs_(runs), read_source_(read_source) {}

  std::vector<ScriptStatement> Split(std::string_view text) && {
    TakeAll(text);
    return std::move(statements_);
  }

 private:
  struct VersionMark {
    size_t line;
    bool runs;
  };

  static UsageError NeverClosed(size_t line) {
    return UsageError("the quote or comment that opens on line {} is never closed", line);
  }

  void TakeAll(std::string_view text) {
    for (rest_ = text, line_ = 1; !rest_.empty();) {
      if (!TakeClientCommand() && !TakeEnd() && !TakeGap() && !TakeVersionMark()) TakeCode();
    }
    if (open_mark_) throw NeverClosed(open_mark_->line);
    Finish();
  }

  void TakeSource(std::string_view argument) {
    constexpr size_t kDeepest = 10;
    if (argument.ends_with(delimiter_)) argument.remove_suffix(delimiter_.size());
    const std::string name(Trim(argument));
    const auto [rest, line, first] = std::tuple(rest_, line_, statements_.size());
    try {
      if (!read_source_) throw UsageError("this kind of file cannot include another; paste it in");
      if (++depth_ > kDeepest) throw UsageError("files nest deeper than {}", kDeepest);
      TakeAll(read_source_(name));
    } catch (const UsageError& error) {
      throw UsageError("line {}: source {}: {}", line, name, error.what());
    }
    for (ScriptStatement& statement : std::span(statements_).subspan(first)) {
      if (statement.sourced.empty()) statement.sourced = name + ", " + statement.Place();
      statement.line = line;
    }
    std::tie(rest_, line_, depth_) = std::tuple(rest, line, depth_ - 1);
  }

  bool is_muted() const { return open_mark_ && !open_mark_->runs; }
  std::string_view RestOfLine() const { return rest_.substr(0, rest_.find('\n')); }

  std::string_view Take(size_t length) {
    if (length == kOpenEnded) throw NeverClosed(line_);
    const std::string_view taken = rest_.substr(0, length);
    line_ += std::ranges::count(taken, '\n');
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void KeepWordsApart() {
    if (!current_.sql.empty() && !Trim(current_.sql.substr(current_.sql.size() - 1)).empty())
      current_.sql += ' ';
  }

  void Finish() {
    current_.sql = Trim(current_.sql);
    if (!current_.sql.empty()) statements_.push_back(std::move(current_));
    current_ = {};
  }

  // The argument of a command that the rest of the line is.
  std::optional<std::string_view> ArgumentOf(std::string_view command) const {
    if (!EqualsIgnoreCase(rest_.substr(0, command.size()), command)) return std::nullopt;
    const std::string_view after = RestOfLine().substr(command.size());
    if (!after.empty() && GapLength(after) == 0) return std::nullopt;
    return Trim(after.substr(after.empty() ? 0 : std::min(GapLength(after), after.size())));
  }

  // These count only between statements, and end with their line.
  bool TakeClientCommand() {
    if (!current_.sql.empty() || is_muted()) return false;
    if (const auto argument = ArgumentOf("delimiter")) {
      delimiter_ = argument->substr(0, argument->find_first_of(" \t"));
      if (delimiter_.size() > 2 && QuotedLength(delimiter_) == delimiter_.size() &&
          StartsWithQuote(delimiter_))
        delimiter_ = delimiter_.substr(1, delimiter_.size() - 2);
      if (delimiter_.empty()) throw UsageError("line {}: DELIMITER lacks its value", line_);
    } else if (ArgumentOf("use") && !Contains(RestOfLine(), delimiter_)) {
      current_ = {line_, JoinTokens(TokenizeSql(RestOfLine()))};
      Finish();
    } else if (const auto file = ArgumentOf(rest_.starts_with('\\') ? "\\." : "source")) {
      TakeSource(*file);
    } else if (!rest_.starts_with("--")) {
      return false;
    }
    Take(RestOfLine().size());
    return true;
  }

  bool TakeEnd() {
    const bool is_go = rest_.starts_with("\\g") || rest_.starts_with("\\G");
    if (is_muted() || (!is_go && !rest_.starts_with(delimiter_))) return false;
    Take(is_go ? 2 : delimiter_.size());
    Finish();
    return true;
  }

  bool TakeGap() {
    if (rest_.starts_with("\\\n")) Take(1);  // The client drops a backslash that ends a line.
    const size_t length = GapLength(rest_);
    if (length == 0) return false;
    const std::string_view gap = Take(length);
    if ((Trim(gap).empty() || gap.starts_with("/*+")) && !current_.sql.empty() && !is_muted()) {
      current_.sql += gap;
    } else if (!rest_.starts_with('\n')) {
      KeepWordsApart();
    }
    return true;
  }

  bool TakeVersionMark() {
    if (open_mark_ && rest_.starts_with("*/")) {
      open_mark_.reset();
      Take(2);
    } else if (rest_.starts_with("/*")) {
      const bool mariadb_only = Take(rest_.find('!') + 1).size() == 4;
      constexpr size_t kMostDigits = 6;
      const std::string_view digits =
          Take(std::min({rest_.find_first_not_of("0123456789"), rest_.size(), kMostDigits}));
      open_mark_ = {line_, runs_(ParseNumber<int>(digits).value_or(0), mariadb_only)};
    } else {
      return false;
    }
    KeepWordsApart();
    return true;
  }

  void TakeCode() {
    if (current_.sql.empty()) current_.line = line_;
    if (!is_muted() && rest_.starts_with('\\') && !rest_.starts_with("\\N"))
      throw UsageError("line {}: {} is a command of the mysql client, and no SQL; take it out",
                       line_, rest_.substr(0, 2));
    const bool is_quoted = StartsWithQuote(rest_);
    const std::string_view code = Take(is_quoted ? QuotedLength(rest_) : 1);
    if (!is_muted()) current_.sql += code;
  }

  const CommentTest& runs_;
  const SourceReader& read_source_;
  std::string_view rest_;
  size_t line_ = 1;
  size_t depth_ = 0;  // Of `source` commands.
  std::string_view delimiter_ = ";";
  std::optional<VersionMark> open_mark_;
  ScriptStatement current_;
  std::vector<ScriptStatement> statements_;
};

// `mysql --batch` prints a value on one line, with its line ends and backslashes escaped.
std::string UndoBatchEscapes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    const char c = text[escaped ? ++i : i];
    plain += escaped && (c == 'n' || c == 't') ? ' ' : c;
  }
  return plain;
}

}  // namespace

bool AnyServerRuns(int version, bool /*mariadb_only*/) {
  constexpr int kForTheClient = 999999;
  return version != kForTheClient;
}

std::string Mistakes::Text() const {
  constexpr size_t kMostListed = 30;
  if (by_line_.size() == 1) return by_line_.begin()->second;
  std::string text = fmt::format("it has {} mistakes:", by_line_.size());
  size_t listed = 0;
  for (const auto& [line, mistake] : by_line_) {
    if (++listed > kMostListed) return text + "\n  - and more";
    text += "\n  - " + ReplaceAll(mistake, "\n", "\n  ");
  }
  return text;
}

std::vector<ScriptStatement> SplitScript(std::string_view text, const CommentTest& runs,
                                         const SourceReader& read_source) {
  return ScriptSplitter(runs, read_source).Split(text);
}

std::string WithoutClientDecoration(std::string_view text) {
  const auto from = [&](std::string_view before) {
    const size_t at = text.find(std::string(before) + "CREATE TABLE ");
    return at == std::string_view::npos ? "" : text.substr(at + before.size());
  };
  if (const auto cell = from("| "); !cell.empty())
    return std::string(cell.substr(0, cell.find(" |\n+-")).substr(0, cell.rfind(" |")));
  if (const auto field = from("Create Table: "); !field.empty())
    return std::string(field.substr(0, field.rfind("\n1 row in set")));
  if (const auto column = from("\t"); Contains(column, "(\\n")) return UndoBatchEscapes(column);
  return std::string(text);
}

std::string ReadSqlFile(const fs::path& path, std::string_view what, SizeLimit limit) {
  const std::string text = ReadUserText(path, what, limit);
  // There a lone CR ends a comment too, and the places are the same.
  const std::string lines = ReplaceAll(text, "\r", "\n");
  std::string sql;
  size_t copied = 0;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    const std::string_view rest = std::string_view(lines).substr(at);
    const bool is_quoted = StartsWithQuote(rest);
    length = std::max<size_t>(1, is_quoted ? QuotedLength(rest) : GapLength(rest));
    if (length == kOpenEnded) break;
    if (!is_quoted) continue;
    sql += WithUnixLineEnds(text.substr(copied, at - copied)) + text.substr(at, length);
    copied = at + length;
  }
  return sql + WithUnixLineEnds(text.substr(copied));
}

}  // namespace mtbench
