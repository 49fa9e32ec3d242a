#include "mtbench/sql/script.h"

namespace mtbench {
namespace {

// The part of a stream that is being split. It ends with a line, so only a quoted text or a
// comment can go on beyond it.
class Window {
 public:
  explicit Window(Blocks blocks) : blocks_(std::move(blocks)) {}

  // Adds at least a line to `rest`. False at the end of the stream.
  bool Widen() {
    const size_t had = rest.size();
    text_.erase(0, end_ - had);
    end_ = had;
    // What was too short is read again from its start, so the steps must grow.
    while (!has_ended_ && end_ <= 2 * had && (end_ == had || text_.size() <= kLongestStatement)) {
      if (text_.size() > kLongestStatement) throw TooLong();
      const std::string_view block = blocks_();
      has_ended_ = block.empty();
      // A CR at the end of a block may be half of a CRLF.
      size_t last = std::string_view::npos;
      if (Contains(block, "\r")) last = block.rfind('\r', block.size() - 2);
      if (Contains(block, "\n")) last = block.rfind('\n');
      if (last != std::string_view::npos) end_ = text_.size() + last + 1;
      text_ += block;
    }
    if (has_ended_) end_ = text_.size();
    rest = std::string_view(text_).substr(0, end_);
    return end_ > had;
  }

  UsageError TooLong() const {
    return UsageError(
        "line {}: a statement or a line is over the limit of {}; dump it with a smaller "
        "--net-buffer-length",
        line, FormatBytes(kLongestStatement));
  }

  std::string_view rest;
  size_t line = 1;

 private:
  Blocks blocks_;
  std::string text_;
  size_t end_ = 0;
  bool has_ended_ = false;
};

// Whether a dump's tool has got to its end. It says so in a comment, and by restoring a setting.
class DumpEnds {
 public:
  void SeeComment(std::string_view text) {
    if (text.starts_with("-- MySQL dump ") || text.starts_with("-- MariaDB dump ") ||
        text.starts_with("-- mtbench dump ")) {
      Check();
      is_awaited_ = true;
    }
    if (text.starts_with("-- Dump completed")) is_awaited_ = false;
  }

  void SeeStatement(std::string_view sql) {
    if (sql.starts_with("SET @OLD_SQL_NOTES=")) is_awaited_ = true;
    if (sql.starts_with("SET SQL_NOTES=") && Contains(sql, "@OLD_SQL_NOTES")) is_awaited_ = false;
  }

  // `unended` is what no delimiter has followed.
  void Check(std::string_view unended = "") const {
    if (is_awaited_ || (unended.starts_with("INSERT INTO `") && !unended.ends_with('\n')))
      throw UsageError(
          "it was cut short: the lines that end a dump are missing. Dump it again; if you have "
          "shortened it yourself, end it with the line `-- Dump completed`");
  }

 private:
  bool is_awaited_ = false;
};

class ScriptSplitter {
 public:
  ScriptSplitter(const CommentTest& runs, const StatementSink& take, const SplitOptions& options)
      : runs_(runs), take_(take), options_(options), delimiter_(options.delimiter) {}

  void TakeAll(Blocks text) {
    Window window(std::move(text));
    Window* const outer = std::exchange(window_, &window);
    while (!rest().empty() || window.Widen()) {
      if (!TakeClientCommand() && !TakeEnd() && !TakeGap() && !TakeVersionMark()) TakeCode();
      if (current_.sql.size() > kLongestStatement) throw window.TooLong();
    }
    if (open_mark_) throw NeverClosed(open_mark_->line);
    if (options_.is_dump && outer == nullptr) ends_.Check(current_.sql);
    Finish();
    window_ = outer;
  }

 private:
  struct VersionMark {
    size_t line;
    bool runs;
  };
  struct Sourced {
    std::string name;
    size_t line;  // Of the command.
  };

  UsageError NeverClosed(size_t line) const {
    return UsageError("the quote or comment that opens on line {} is never closed{}", line,
                      options_.is_dump ? "; was the file cut short?" : "");
  }

  void TakeSource(std::string_view argument) {
    constexpr size_t kDeepest = 10;
    if (argument.ends_with(delimiter_)) argument.remove_suffix(delimiter_.size());
    const std::string name(Trim(argument));
    const size_t from = line();
    sourced_.push_back({name, from});
    try {
      if (!options_.read_source)
        throw UsageError("this kind of file cannot include another; paste it in");
      if (sourced_.size() > kDeepest) throw UsageError("files nest deeper than {}", kDeepest);
      TakeAll(options_.read_source(name));
    } catch (const UsageError& error) {
      throw UsageError("line {}: source {}: {}", from, name, error.what());
    }
    sourced_.pop_back();
  }

  std::string_view rest() const { return window_->rest; }
  size_t line() const { return window_->line; }
  bool is_muted() const { return open_mark_ && !open_mark_->runs; }
  std::string_view RestOfLine() const { return rest().substr(0, rest().find_first_of("\r\n")); }

  // The length of what `measure` finds at the start, however far that goes.
  size_t Whole(size_t (*measure)(std::string_view)) {
    size_t length = 0;
    while ((length = measure(rest())) == kOpenEnded) {
      if (!window_->Widen()) throw NeverClosed(line());
    }
    return length;
  }

  std::string_view Take(size_t length) {
    const std::string_view taken = rest().substr(0, length);
    // Few pieces have one, and this finds that out sooner.
    if (taken.find('\n') != std::string_view::npos)
      window_->line += std::ranges::count(taken, '\n');
    window_->rest.remove_prefix(taken.size());
    return taken;
  }

  void KeepWordsApart() {
    if (!current_.sql.empty() && !Trim(current_.sql.substr(current_.sql.size() - 1)).empty())
      current_.sql += ' ';
  }

  void Finish() {
    ScriptStatement statement = std::exchange(current_, {});
    if (Trim(statement.sql).size() < statement.sql.size()) statement.sql = Trim(statement.sql);
    if (statement.sql.empty()) return;
    ends_.SeeStatement(statement.sql);
    if (!sourced_.empty()) {
      statement.sourced = sourced_.back().name + ", " + statement.Place();
      statement.line = sourced_.front().line;
    }
    take_(std::move(statement));
  }

  // The argument of a command that the rest of the line is.
  std::optional<std::string_view> ArgumentOf(std::string_view command) const {
    if (!EqualsIgnoreCase(rest().substr(0, command.size()), command)) return std::nullopt;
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
      if (delimiter_.empty()) throw UsageError("line {}: DELIMITER lacks its value", line());
    } else if (ArgumentOf("use") && !Contains(RestOfLine(), delimiter_)) {
      current_ = {line(), JoinTokens(TokenizeSql(RestOfLine()))};
      Finish();
    } else if (const auto file = ArgumentOf(rest().starts_with('\\') ? "\\." : "source")) {
      TakeSource(*file);
    } else if (!rest().starts_with("--")) {
      return false;
    } else if (options_.is_dump) {
      ends_.SeeComment(RestOfLine());
    }
    Take(RestOfLine().size());
    return true;
  }

  bool TakeEnd() {
    const bool is_go = rest().starts_with("\\g") || rest().starts_with("\\G");
    if (is_muted() || (!is_go && !rest().starts_with(delimiter_))) return false;
    Take(is_go ? 2 : delimiter_.size());
    Finish();
    return true;
  }

  bool TakeGap() {
    // The client drops a backslash that ends a line.
    if (rest().starts_with("\\\n") || rest().starts_with("\\\r")) Take(1);
    if (rest().starts_with("\r\n")) Take(1);
    const size_t length = Whole(GapLength);
    if (length == 0) return false;
    const bool ends_with_line = rest().starts_with("--") || rest().starts_with('#');
    std::string_view gap = Take(ends_with_line ? RestOfLine().size() : length);
    if (gap == "\r") {
      gap = "\n";
      ++window_->line;
    }
    if ((Trim(gap).empty() || gap.starts_with("/*+")) && !current_.sql.empty() && !is_muted()) {
      current_.sql += gap;
    } else if (!rest().starts_with('\n') && !rest().starts_with('\r')) {
      KeepWordsApart();
    }
    return true;
  }

  bool TakeVersionMark() {
    if (open_mark_ && rest().starts_with("*/")) {
      open_mark_.reset();
      Take(2);
    } else if (rest().starts_with("/*")) {
      const bool mariadb_only = Take(rest().find('!') + 1).size() == 4;
      constexpr size_t kMostDigits = 6;
      const std::string_view digits =
          Take(std::min({rest().find_first_not_of("0123456789"), rest().size(), kMostDigits}));
      open_mark_ = {line(), runs_(ParseNumber<int>(digits).value_or(0), mariadb_only)};
    } else {
      return false;
    }
    KeepWordsApart();
    return true;
  }

  void TakeCode() {
    if (current_.sql.empty()) current_.line = line();
    if (!is_muted() && rest().starts_with('\\') && !rest().starts_with("\\N"))
      throw UsageError("line {}: {} is a command of the mysql client, and no SQL; take it out",
                       line(), rest().substr(0, 2));
    const std::string_view code =
        Take(StartsWithQuote(rest()) ? Whole(QuotedLength) : PlainLength());
    if (!is_muted()) current_.sql += code;
  }

  // At least one byte, and all that follow it and can start nothing else.
  size_t PlainLength() const {
    const auto is_plain = [end = delimiter_[0]](char c) {
      return c != end && (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == ',' ||
                          c == '(' || c == ')' || c == '.' || c == '_');
    };
    return std::find_if_not(rest().begin() + 1, rest().end(), is_plain) - rest().begin();
  }

  const CommentTest& runs_;
  const StatementSink& take_;
  const SplitOptions& options_;
  std::string delimiter_;
  Window* window_ = nullptr;
  std::vector<Sourced> sourced_;  // The outermost first.
  DumpEnds ends_;
  std::optional<VersionMark> open_mark_;
  ScriptStatement current_;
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

void SplitScript(Blocks text, const CommentTest& runs, const StatementSink& take,
                 const SplitOptions& options) {
  ScriptSplitter(runs, take, options).TakeAll(std::move(text));
}

std::vector<ScriptStatement> SplitScript(std::string_view text, const CommentTest& runs) {
  std::vector<ScriptStatement> statements;
  SplitScript(BlocksOf(text), runs,
              [&](ScriptStatement statement) { statements.push_back(std::move(statement)); });
  return statements;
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
  return WithSqlLineEnds(ReadUserText(path, what, limit));
}

std::string WithSqlLineEnds(const std::string& text) {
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
