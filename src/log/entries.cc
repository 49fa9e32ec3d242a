#include "mtbench/log/entries.h"

#include <unordered_map>

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// With its line end.
std::string_view FirstLine(std::string_view text) {
  return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = FirstLine(text);
  text.remove_prefix(line.size());
  return Trim(line);
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

template <typename Number>
Number LeadingNumber(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// The first of the three lines with which a server opens its log.
bool StartsBanner(std::string_view text) {
  constexpr size_t kLongest = 1000;
  const std::string_view line = Trim(FirstLine(text.substr(0, kLongest)));
  return line.ends_with("started with:") && Contains(line, ", Version: ");
}

void SkipBanner(std::string_view& text) {
  TakeLine(text);
  if (text.starts_with("Tcp port:") || text.starts_with("TCP Port:")) TakeLine(text);
  if (text.starts_with("Time")) TakeLine(text);
}

// From "2024-11-06T09:57:35.187996+08:00", or from the older "241106  9:57:35".
void ReadTime(std::string_view text, LogEntry& entry) {
  const auto number = [&](size_t at, size_t digits = 2) {
    return LeadingNumber<int>(text.substr(std::min(at, text.size()), digits));
  };
  entry.is_time_exact = text.size() >= 26 && text[10] == 'T';
  const bool is_long = entry.is_time_exact;
  const size_t clock = is_long ? 11 : 7;
  const std::chrono::sys_days day = std::chrono::year(is_long ? number(0, 4) : 2000 + number(0)) /
                                    number(is_long ? 5 : 2) / number(is_long ? 8 : 4);
  double seconds = 86'400.0 * static_cast<double>(day.time_since_epoch().count()) +
                   3600 * number(clock) + 60 * number(clock + 3) + number(clock + 6);
  if (is_long) {
    const int offset = 3600 * number(27) + 60 * number(30);
    seconds += 1e-6 * number(20, 6) + (text.substr(26).starts_with('-') ? offset : -offset);
  }
  entry.time = seconds;
}

using StartTest = bool (*)(std::string_view text);

// Where the first line after the start of `text` is that passes the test.
size_t FindLine(std::string_view text, StartTest starts_entry) {
  for (size_t at = 0; (at = text.find('\n', at)) != kNowhere;) {
    if (starts_entry(text.substr(++at))) return at;
  }
  return kNowhere;
}

struct StatementEnd {
  size_t at;  // Nowhere, if the text ends first.
  bool is_well_quoted;
};

// A literal may hold what looks like the next entry, so this follows the quotes. But a server also
// logs statements with a stray quote. That shows in a quote which is never closed, or which seems
// to close right before the next value; and then the entry that was passed over was a real one.
StatementEnd FindEndOfStatement(std::string_view text, StartTest starts_entry) {
  size_t passed = kNowhere;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c != '\n' && c != '\'' && c != '"' && c != '`' && c != '#' && c != '-' && c != '/')
        [[likely]] {
      ++at;
      continue;
    }
    const std::string_view rest = text.substr(at);
    if (c == '\n' && starts_entry(rest.substr(1))) return {at + 1, true};
    const bool is_quote = StartsWithQuote(rest);
    const size_t length = std::max<size_t>(1, is_quote ? QuotedLength(rest) : GapLength(rest));
    if (const size_t line = passed == kNowhere && length > 1
                                ? FindLine(rest.substr(0, length), starts_entry)
                                : kNowhere;
        line != kNowhere)
      passed = at + line;
    if (length == kOpenEnded) return {passed, false};
    at += length;
    if (passed != kNowhere && is_quote && at < text.size() && IsWordByte(text[at]))
      return {passed, false};
  }
  return {kNowhere, true};
}

// A stream with room for the longest entry ahead.
class Window {
 public:
  explicit Window(Blocks blocks) : blocks_(std::move(blocks)) {}

  // Valid until the next call.
  std::string_view Ahead() {
    if (!has_ended_ && text_.size() - done_ <= LogEntry::kLongest) {
      text_.erase(0, std::exchange(done_, 0));
      while (!has_ended_ && text_.size() < 2 * LogEntry::kLongest) {
        const std::string_view block = blocks_();
        has_ended_ = block.empty();
        text_ += block;
      }
    }
    return std::string_view(text_).substr(done_, LogEntry::kLongest);
  }

  bool IsLast(std::string_view ahead) const { return has_ended_ && ahead.end() == End(); }
  void PassTo(const char* place) { done_ = place - text_.data(); }

  // Gives how many bytes that took.
  uint64_t PassToNextEntry(StartTest starts_entry) {
    constexpr size_t kLongestStart = 1000;
    for (uint64_t passed = 0;;) {
      const std::string_view ahead = Ahead();
      const size_t line = FindLine(ahead, starts_entry);
      const bool is_there = line != kNowhere || IsLast(ahead);
      const size_t step = is_there ? std::min(line, ahead.size()) : ahead.size() - kLongestStart;
      done_ += step;
      passed += step;
      if (is_there) return passed;
    }
  }

 private:
  const char* End() const { return text_.data() + text_.size(); }

  Blocks blocks_;
  std::string text_;
  size_t done_ = 0;
  bool has_ended_ = false;
};

class SlowLog {
 public:
  static constexpr std::string_view kEndOfStatement = ";";

  static bool StartsEntry(std::string_view text) {
    return text.starts_with("# Time: ") || text.starts_with("# User@Host: ");
  }

  // Takes all that precedes the entry's statement. A command has none.
  void ReadHead(std::string_view& text, LogEntry& entry) {
    Head head{entry};
    while (IsHeadLine(text, head)) ReadHeadLine(text, head);
    // It holds for all later entries of the file. A client's own USE is the last line of its entry.
    if (std::string_view rest = text; TakePrefix(rest, "use ")) {
      const std::string_view name = TakeLine(rest);
      if (name.ends_with(';') && !rest.empty() && !StartsEntry(rest) && !StartsBanner(rest)) {
        last_used_ = Unquoted(name.substr(0, name.size() - 1));
        text = rest;
      }
    }
    if (const std::string_view line = text.starts_with("SET ") ? FirstLine(text) : "";
        line.size() < kLongestSetLine && Contains(line, "timestamp=")) {
      if (!entry.is_time_exact)
        entry.time = LeadingNumber<uint32_t>(line.substr(line.rfind('=') + 1));
      text.remove_prefix(line.size());
    }
    if (!head.has_schema) entry.schema = last_used_;
    if (text.starts_with(kCommand)) entry.kind = LogEntry::Kind::kCommand;
    // Percona Server writes these whatever its rate limit.
    if (entry.seconds > kAlwaysWritten) entry.stands_for = 1;
  }

  void Finish(LogEntry& /*entry*/) {}

 private:
  static constexpr std::string_view kCommand = "# administrator command: ";
  static constexpr std::string_view kExplain = "# explain: ";
  static constexpr size_t kLongestSetLine = 100;
  static constexpr double kAlwaysWritten = 10;

  struct Head {
    LogEntry& entry;
    bool has_user = false;
    bool has_schema = false;
  };

  static std::string Unquoted(std::string_view name) {
    const bool is_quoted = StartsWithQuote(name) && QuotedLength(name) == name.size();
    return SqlToken{is_quoted ? SqlToken::Kind::kQuotedName : SqlToken::Kind::kWord, name, false}
        .Unquoted();
  }

  static bool IsHeadLine(std::string_view text, const Head& head) {
    return text.starts_with('#') && !text.starts_with(kCommand) &&
           !(head.has_user && StartsEntry(text));
  }

  static void ReadHeadLine(std::string_view& text, Head& head) {
    LogEntry& entry = head.entry;
    std::string_view line = TakeLine(text);
    if (line.starts_with(kExplain)) {
      entry.plan = {entry.plan.empty() ? line.data() : entry.plan.data(), text.data()};
      return;
    }
    if (TakePrefix(line, "# Time: ")) {
      ReadTime(line, entry);
      line.remove_prefix(std::min(line.find('#'), line.size()));
    }
    if (line.starts_with("# User@Host: ")) {
      head.has_user = true;
      entry.is_replicated = Contains(line, "@  []");  // It has no client.
      line.remove_prefix(line.rfind(']') + 1);
    }
    for (size_t colon = 0; (colon = line.find(": ")) != kNowhere; line.remove_prefix(colon + 2))
      ReadPair(line.substr(0, colon).substr(line.rfind(' ', colon) + 1), line.substr(colon + 2),
               head);
  }

  // Servers differ in which pairs they write, and where.
  static void ReadPair(std::string_view key, std::string_view value, Head& head) {
    LogEntry& entry = head.entry;
    const auto count = [&] { return LeadingNumber<uint64_t>(value); };
    if (key == "Id" || key == "Thread_id") entry.connection = count();
    if (key == "Query_time") entry.seconds = std::clamp(LeadingNumber<double>(value), 0.0, 1e9);
    if (key == "Rows_sent") entry.rows_returned = count();
    if (key == "Rows_examined") entry.rows_examined = count();
    if (key == "Rows_affected") entry.rows_changed = count();
    if (key == "Last_errno" || key == "Errno") entry.has_failed = count() != 0;
    if (key == "Log_slow_rate_limit") entry.stands_for = std::max<uint64_t>(1, count());
    if (key == "Log_slow_rate_type") entry.is_sampled_alone = value.starts_with("query");
    if (key == "Schema") {
      entry.schema = value.substr(0, value.find("  "));
      head.has_schema = true;
    }
  }

  std::string last_used_;
};

class GeneralLog {
 public:
  static constexpr std::string_view kEndOfStatement{};

  static bool StartsEntry(std::string_view text) { return Head::Of(text).has_value(); }

  void ReadHead(std::string_view& text, LogEntry& entry) {
    const Head head = Head::Of(text).value();
    text = head.rest;
    command_ = head.command;
    if (!head.time.empty()) ReadTime(head.time, latest_);
    entry.time = latest_.time;
    entry.connection = head.connection;
    if (command_ != "Query" && command_ != "Execute")
      entry.kind = command_ == "Connect" ? LogEntry::Kind::kConnect : LogEntry::Kind::kCommand;
  }

  // Follows each connection's schema.
  void Finish(LogEntry& entry) {
    const std::string_view argument = entry.sql;
    const std::string_view verb = argument.substr(0, argument.find_first_of(" \t\n`"));
    if (schemas_.size() > kMostConnections) schemas_.clear();
    std::string& schema = schemas_[entry.connection];
    if (command_ == "Connect" || command_ == "Change user") {
      const size_t on = argument.rfind(" on ");
      const std::string_view rest = on == kNowhere ? "" : argument.substr(on + 4);
      schema = Trim(rest.substr(0, rest.rfind(" using ")));
    } else if (command_ == "Init DB") {
      schema = argument;
    } else if (entry.kind == LogEntry::Kind::kStatement && EqualsIgnoreCase(verb, "USE")) {
      schema = ReplaceAll(Trim(argument.substr(verb.size())), "`", "");
    }
    // What these run has an entry of its own, with its values.
    if (command_ == "Query" && IsOneOf(verb, {"PREPARE", "EXECUTE", "DEALLOCATE"}))
      entry.kind = LogEntry::Kind::kCommand;
    if (command_ == "Quit") {
      schemas_.erase(entry.connection);
    } else {
      entry.schema = schema;
    }
  }

 private:
  // Of those that never say that they quit.
  static constexpr size_t kMostConnections = 200'000;

  // Such as "2024-11-06T09:57:35.187996Z\t    7 Query\t". Older logs leave out a time that repeats.
  struct Head {
    static std::optional<Head> Of(std::string_view text) {
      constexpr size_t kLongestTime = 33;
      const size_t tab = text.substr(0, kLongestTime).find_first_not_of("0123456789-:.+TZ ");
      if (tab == kNowhere || text[tab] != '\t' || (tab == 0 ? !text.starts_with("\t\t") : tab < 15))
        return std::nullopt;
      std::string_view rest =
          text.substr(std::min(text.find_first_not_of("\t ", tab), text.size()));
      const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
      const auto connection = ParseNumber<uint64_t>(rest.substr(0, digits));
      rest.remove_prefix(digits);
      if (!connection || !TakePrefix(rest, " ")) return std::nullopt;
      // A tab follows the command, or in the oldest logs some spaces.
      const std::string_view words = rest.substr(0, kLongestTime);
      const std::string_view command =
          words.substr(0, std::min(words.find_first_of("\t\r\n"), words.find("  ")));
      if (command.empty() || command[0] < 'A' || command[0] > 'Z' || command.size() == kLongestTime)
        return std::nullopt;
      return Head{text.substr(0, tab), *connection, Trim(command), rest.substr(command.size())};
    }

    std::string_view time;
    uint64_t connection;
    std::string_view command;
    std::string_view rest;
  };

  LogEntry latest_;
  std::string_view command_;
  std::unordered_map<uint64_t, std::string> schemas_;
};

template <typename Log>
bool StartsEntryOrBanner(std::string_view text) {
  return Log::StartsEntry(text) || StartsBanner(text);
}

template <typename Log>
uint64_t ReadAll(Window& window, const std::function<void(const LogEntry&)>& take) {
  constexpr StartTest kStarts = StartsEntryOrBanner<Log>;
  Log log;
  uint64_t stray_bytes = 0;
  bool follows_banner = true;
  for (std::string_view text; !(text = window.Ahead()).empty();) {
    if (!Log::StartsEntry(text)) {
      if (!StartsBanner(text)) {
        stray_bytes += window.PassToNextEntry(kStarts);
        continue;
      }
      SkipBanner(text);
      window.PassTo(text.data());
      follows_banner = true;
      continue;
    }
    LogEntry entry{.follows_banner = std::exchange(follows_banner, false)};
    log.ReadHead(text, entry);
    const bool is_statement = entry.kind == LogEntry::Kind::kStatement;
    StatementEnd end{0, true};
    if (!kStarts(text)) end = FindEndOfStatement(text, kStarts);
    const bool has_end = end.at != kNowhere || window.IsLast(text);
    const std::string_view body = text.substr(0, end.at);
    entry.sql = Trim(body);
    const bool is_ended = Log::kEndOfStatement.empty() ? body.ends_with('\n')
                                                       : entry.sql.ends_with(Log::kEndOfStatement);
    if (is_ended) entry.sql.remove_suffix(Log::kEndOfStatement.size());
    if (is_statement && !(has_end && is_ended && end.is_well_quoted))
      entry.kind = LogEntry::Kind::kBroken;
    log.Finish(entry);
    take(entry);
    window.PassTo(has_end ? body.data() + body.size() : body.data());
    if (!has_end) window.PassToNextEntry(kStarts);
  }
  return stray_bytes;
}

}  // namespace

std::optional<LogFormat> RecogniseLog(std::string_view start) {
  bool follows_user = false;
  bool has_banner = false;
  for (; !start.empty(); TakeLine(start)) {
    // A workload file may quote a log in its comments.
    if (start.starts_with("-- name:")) break;
    if (follows_user && start.starts_with("# Query_time: ")) return LogFormat::kSlow;
    if (GeneralLog::StartsEntry(start)) return LogFormat::kGeneral;
    follows_user =
        start.starts_with('#') && (follows_user || Contains(FirstLine(start), "User@Host: "));
    has_banner = has_banner || StartsBanner(start);
  }
  return has_banner ? std::optional(LogFormat::kSlow) : std::nullopt;
}

uint64_t ReadLogEntries(Blocks blocks, LogFormat format,
                        const std::function<void(const LogEntry&)>& take) {
  Window window(std::move(blocks));
  return format == LogFormat::kSlow ? ReadAll<SlowLog>(window, take)
                                    : ReadAll<GeneralLog>(window, take);
}

}  // namespace mtbench
