#include "mtbench/db/server_error.h"

#include <cctype>

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Lexeme {
  enum class Kind { kGap, kString, kNumber, kOther };

  Kind kind;
  std::string_view text;
};

// Takes the first from `sql`. Unlike a token, it may be a quote or a comment that is left open.
Lexeme TakeLexeme(std::string_view& sql) {
  using enum Lexeme::Kind;
  const auto take = [&](Lexeme::Kind kind, size_t length) {
    const std::string_view text = sql.substr(0, length);
    sql.remove_prefix(text.size());
    return Lexeme{kind, text};
  };
  if (const size_t gap = GapLength(sql)) return take(kGap, gap);
  if (sql[0] == '\'' || sql[0] == '"') return take(kString, QuotedLength(sql));
  if (sql[0] == '`') return take(kOther, QuotedLength(sql));
  if (sql.starts_with("/*"))
    return take(kOther, sql.find_first_not_of("0123456789", sql.find('!') + 1));
  const size_t word = std::find_if_not(sql.begin(), sql.end(), IsWordByte) - sql.begin();
  if (std::isdigit(static_cast<unsigned char>(sql[0])) != 0) {
    const size_t number = sql.starts_with("0x") ? word : sql.find_first_not_of("0123456789.beE");
    if (number >= word) return take(kNumber, number);
  }
  return take(kOther, std::max<size_t>(word, 1));
}

std::string_view FirstWordOf(std::string_view sql) {
  while (!sql.empty()) {
    const Lexeme lexeme = TakeLexeme(sql);
    if (lexeme.kind == Lexeme::Kind::kOther && IsWordByte(lexeme.text[0])) return lexeme.text;
  }
  return "";
}

// Whether it runs SQL that it may have put together from rows.
bool RunsText(std::string_view sql) {
  return IsOneOf(FirstWordOf(sql), {"EXECUTE", "PREPARE", "CALL"});
}

// Which literals of a statement are no data.
struct Shown {
  static Shown In(std::string_view sql) {
    const std::string_view verb = FirstWordOf(sql);
    const bool is_setting = IsOneOf(verb, {"SET"}) && !Contains(ReplaceAll(sql, "@@", ""), "@") &&
                            !Contains(ToLower(sql), "password") &&
                            !Contains(ToLower(sql), "statement ");
    if (is_setting || IsOneOf(verb, {"SHOW", "KILL"})) return {true, true};
    return {.numbers = IsOneOf(verb, {"CREATE", "ALTER", "DROP"})};
  }

  bool strings = false;
  bool numbers = false;
};

// Where the rows or the credentials of a statement begin. One stray quote among them would turn
// the values that follow into words, so nothing of them is shown.
size_t StartOfData(std::string_view sql) {
  for (std::string_view rest = sql; !rest.empty();) {
    const std::string_view word = TakeLexeme(rest).text;
    const bool has_rows = IsOneOf(word, {"VALUES", "VALUE"}) && Trim(rest).starts_with('(');
    if (has_rows || IsOneOf(word, {"IDENTIFIED"})) return sql.size() - rest.size();
  }
  return kNowhere;
}

std::string WithoutLiterals(std::string_view sql, Shown shown) {
  using enum Lexeme::Kind;
  constexpr size_t kLongest = 300;
  std::string text;
  while (!sql.empty() && text.size() <= kLongest) {
    const auto [kind, piece] = TakeLexeme(sql);
    if (kind == kGap) {
      if (!text.empty() && !text.ends_with(' ')) text += ' ';
    } else {
      const bool is_data =
          (kind == kString && !shown.strings) || (kind == kNumber && !shown.numbers);
      text += is_data ? "?" : piece;
    }
  }
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

// The last word, or the @ of an account.
std::string_view LastWordOf(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" :(") + 1);
  return text.ends_with('@') ? "@" : text.substr(text.rfind(' ') + 1);
}

bool IntroducesName(std::string_view word) {
  return IsOneOf(
      word,
      {"table",    "tables",     "column",    "field",     "key",     "index",    "constraint",
       "database", "schema",     "view",      "trigger",   "event",   "function", "procedure",
       "routine",  "tablespace", "file",      "directory", "engine",  "variable", "collation",
       "set",      "plugin",     "partition", "user",      "definer", "host",     "for",
       "rmdir",    "operation",  "@"});
}

// The server does not escape the quotes in a value, so only what follows it shows where it ends.
size_t EndOfValue(std::string_view rest) {
  for (const char* sequel : {"' for key ", "' for column ", "' for function ", "' at line "}) {
    if (const size_t end = rest.rfind(sequel); end != kNowhere) return end;
  }
  return rest.rfind('\'');
}

constexpr unsigned kAccessDenied = 1045;  // Of a login, and of a statement about accounts or files.
constexpr unsigned kAmbiguousColumn = 1052;
constexpr unsigned kUnknownColumn = 1054;
constexpr unsigned kSyntaxError = 1064;
constexpr unsigned kWrongValueForSetting = 1231;
constexpr unsigned kSignalled = 1644;
constexpr unsigned kTlsError = 2026;
constexpr unsigned kPreventedByOption = 1290;

// Storage engines wrap the operating system's error in a general code, and word it in many ways.
bool MentionsErrno(std::string_view message, int number) {
  const std::string text = ReplaceAll(ToLower(message), ":", "") + " ";
  for (const char* word : {"errno", "error", "errcode"}) {
    for (const char end : {' ', ')'}) {
      if (Contains(text, fmt::format("{} {}{}", word, number, end))) return true;
    }
  }
  return false;
}

bool IsSignal(unsigned code, std::string_view sqlstate) {
  return code == kSignalled || sqlstate.starts_with("45");
}

// The classes of SQLSTATE for bad data, a broken constraint and a view's CHECK OPTION.
bool IsAboutRow(unsigned code, std::string_view sqlstate) {
  return sqlstate.starts_with("22") || sqlstate.starts_with("44") ||
         (sqlstate.starts_with("23") && code != kAmbiguousColumn);
}

std::string WithoutValues(unsigned code, std::string_view message, std::string_view sql,
                          std::string_view sqlstate) {
  // A program can build that text from any row.
  if (IsSignal(code, sqlstate)) return fmt::format("SIGNAL SQLSTATE '{}'", sqlstate);
  if (code == kUnknownColumn && RunsText(sql) && !IsOneOf(FirstWordOf(sql), {"CALL"}))
    return "Unknown column '...'";
  if (code == kWrongValueForSetting &&
      (!Shown::In(sql).strings || Contains(ToLower(sql), "select")))
    return RedactMessage(message, sql);
  const ErrorKind kind = Classify(code, message, sqlstate);
  const bool is_about_names = sqlstate.starts_with("42") || code == kAmbiguousColumn;
  const bool is_about_server = kind != ErrorKind::kRowRejected && kind != ErrorKind::kOther;
  const bool has_no_value = code != kSyntaxError && (is_about_names || is_about_server);
  return has_no_value ? std::string(message) : RedactMessage(message, sql);
}

std::string_view Advice(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kTransient:
      return "It kept failing on retry; look for other sessions that hold locks.";
    case ErrorKind::kDiskFull:
      return "The server's disk is full. Free some space, then resume with the same command or "
             "clean up with --mode drop.";
    case ErrorKind::kOutOfDescriptors:
      return "The server ran out of file descriptors; raise its open_files_limit.";
    case ErrorKind::kDenied:
      return "The account lacks a privilege. SQL of your own may reach only the catalog's schemas; "
             "docs/own-server.md lists what mtbench itself needs.";
    case ErrorKind::kReadOnly:
      return "The server does not take writes; point mtbench at one that does.";
    case ErrorKind::kLoginRefused:
      return "Check --user and the password (a bare -p prompts for it).";
    case ErrorKind::kTooManyConnections:
      return "Use fewer --threads or --connections, or raise the server's limit on connections.";
    case ErrorKind::kUnreachable:
      return "Check that the server is running, and its address.";
    case ErrorKind::kOutOfPorts:
      return "This machine ran out of local ports (errno 99): each logout holds one for a minute. "
             "Log in less often with --rate, connect through a socket, start more machines with "
             "mpirun, or widen "
             "net.ipv4.ip_local_port_range and set net.ipv4.tcp_tw_reuse=1. If no login worked, "
             "this machine has no address of that kind, such as IPv6.";
    case ErrorKind::kTlsRefused:
      return "Check --ssl-mode and --ssl-ca against the server's certificate.";
    case ErrorKind::kConnectionLost:
      return "The connection was killed, or the server stopped or gave no answer within --timeout. "
             "The statement's outcome is unknown; the next run checks the catalog before it goes "
             "on.";
    case ErrorKind::kUnavailable:
      return "Check that the proxy has a server, or that this node is part of its cluster.";
    default:
      return "";
  }
}

std::string Explain(unsigned code, ErrorKind kind, std::string_view message,
                    std::string_view action) {
  const std::string_view advice = Advice(kind);
  return fmt::format("error {}: {}\n  in: {}{}{}", code, message, action,
                     advice.empty() ? "" : "\n  ", advice);
}

}  // namespace

std::string RedactStatement(std::string_view sql) {
  const size_t data = StartOfData(sql);
  const std::string text = WithoutLiterals(sql.substr(0, data), Shown::In(sql));
  return data == kNowhere || text.ends_with("...") ? text : text + " ...";
}

// Whatever is in quotes is taken for a value, unless the word before it says that it is a name.
std::string RedactMessage(std::string_view message, std::string_view sql) {
  constexpr std::string_view kUnquotedValue = "no partition for value ";
  if (const size_t at = message.find(kUnquotedValue); at != kNowhere)
    return std::string(message.substr(0, at + kUnquotedValue.size())) + "?";

  std::string text;
  for (size_t quote = 0; (quote = message.find('\'')) != kNowhere;) {
    text += message.substr(0, quote);
    message.remove_prefix(quote + 1);
    const bool is_apostrophe = !text.empty() && IsWordByte(text.back());
    const std::string word(LastWordOf(text));
    text += '\'';
    if (is_apostrophe) continue;
    const bool is_name = IntroducesName(word);
    const size_t end = is_name ? message.find('\'') : EndOfValue(message);
    if (is_name) {
      text += message.substr(0, end);
    } else if (word == "near" && !sql.empty() && StartOfData(sql) == kNowhere && !RunsText(sql)) {
      text += WithoutLiterals(message.substr(0, end), Shown::In(sql));
    } else {
      text += "...";
    }
    if (end == kNowhere) return text;
    text += '\'';
    message.remove_prefix(end + 1);
  }
  return text.append(message);
}

ErrorKind Classify(unsigned code, std::string_view message, std::string_view sqlstate) {
  if (IsSignal(code, sqlstate)) return ErrorKind::kRowRejected;
  // clang-format off
  switch (code) {
    case 1020: case 1205: case 1213: case 1412: case 3572:
    case kNeedsReprepare: case kColumnsChanged:            return ErrorKind::kTransient;
    case 1007: case 1050: case 1304: case 1359: case 1537:
    case 1813:                                             return ErrorKind::kAlreadyExists;
    case 1062: case 1216: case 1217: case 1264: case 1265:
    case 1366: case 1369: case 1451: case 1452: case 1526:
    case 1586: case 1690: case 3819: case 4025:            return ErrorKind::kRowRejected;
    case 1008: case 1049: case 1051: case 1091: case 1146: return ErrorKind::kMissing;
    case 1010: case 3120:                                  return ErrorKind::kNotEmpty;
    case 1021: case 1114: case 3675:                       return ErrorKind::kDiskFull;
    case 1044: case 1142: case 1143: case 1227: case 1370:
    case 1410: case 1419: case kAccessDenied:              return ErrorKind::kDenied;
    case 1792: case 1836:                                  return ErrorKind::kReadOnly;
    case 1698:                                             return ErrorKind::kLoginRefused;
    case 1040: case 1203: case 1226:                       return ErrorKind::kTooManyConnections;
    case 2002: case 2003: case 2005:                       return ErrorKind::kUnreachable;
    case 1047: case 9001: case 9002: case 9501:            return ErrorKind::kUnavailable;
    case 1053: case 1927: case 2006: case 2013: case 2055:
    case kTlsError:                                        return ErrorKind::kConnectionLost;
    default: break;
  }
  // clang-format on
  if (IsAboutRow(code, sqlstate)) return ErrorKind::kRowRejected;
  if (sqlstate == "40001") return ErrorKind::kTransient;
  if (code == kPreventedByOption) {
    // The message names the option, in any language.
    if (Contains(message, "read-only")) return ErrorKind::kReadOnly;
    if (Contains(message, "skip-grant-tables")) return ErrorKind::kNoGrantTables;
  }
  constexpr int kEngineFileFull = 135;
  if (MentionsErrno(message, ENOSPC) || MentionsErrno(message, kEngineFileFull))
    return ErrorKind::kDiskFull;
  if (MentionsErrno(message, EMFILE)) return ErrorKind::kOutOfDescriptors;
  return ErrorKind::kOther;
}

ServerError::ServerError(unsigned code, std::string_view message, std::string_view sql,
                         std::string_view sqlstate)
    : ServerError(code, Classify(code, message, sqlstate),
                  WithoutValues(code, message, sql, sqlstate), RedactStatement(sql)) {}

ServerError::ServerError(unsigned code, ErrorKind kind, std::string_view message,
                         std::string_view action)
    : Error(kExitFailed, Explain(code, kind, message, action)),
      code_(code),
      kind_(kind),
      message_(std::make_shared<std::string>(message)) {}

bool ServerError::is_outage() const {
  using enum ErrorKind;
  // The connectors' for a login that breaks off: in the handshake, in a packet, or in a plugin.
  constexpr std::array kBrokenLogin = {2012U, 2027U, 2061U};
  // The old primary may turn read-only.
  constexpr std::array kKinds = {kConnectionLost, kUnavailable, kUnreachable, kTlsRefused,
                                 kReadOnly};
  return Includes(kKinds, kind_) || Includes(kBrokenLogin, code_);
}

ServerError ServerError::At(std::string_view place) const {
  ServerError placed = *this;
  static_cast<Error&>(placed) = Failure("{}: {}", place, what());
  return placed;
}

ServerError ServerError::AtLogin(unsigned code, std::string_view message,
                                 std::string_view address) {
  ErrorKind kind = code == kTlsError ? ErrorKind::kTlsRefused : Classify(code, message);
  if (code == kAccessDenied) kind = ErrorKind::kLoginRefused;
  if (kind == ErrorKind::kUnreachable && message.ends_with(fmt::format("({})", EADDRNOTAVAIL)))
    kind = ErrorKind::kOutOfPorts;
  return {code, kind, message, fmt::format("connecting to {}", address)};
}

}  // namespace mtbench
