#include "mtbench/db/server_error.h"

#include "mtbench/base/text.h"
#include "mtbench/db/redaction.h"

namespace mtbench {
namespace {

constexpr unsigned kAccessDenied = 1045;  // Of a login, and of a statement about accounts or files.
constexpr unsigned kAmbiguousColumn = 1052;
constexpr unsigned kSyntaxError = 1064;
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
  if (IsSignal(code, sqlstate)) return RedactSignal(message, sql);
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
             "Log in less often with --rate, connect through a socket, or widen "
             "net.ipv4.ip_local_port_range and set net.ipv4.tcp_tw_reuse=1. If no login worked, "
             "this machine has no address of that kind, such as IPv6.";
    case ErrorKind::kTlsRefused:
      return "Check --ssl-mode and --ssl-ca against the server's certificate.";
    case ErrorKind::kConnectionLost:
      return "The connection was killed, or the server stopped or gave no answer within --timeout. "
             "The statement's outcome is unknown; the next run checks the catalog before it goes "
             "on.";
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

ServerError ServerError::AtLogin(unsigned code, std::string_view message,
                                 std::string_view address) {
  ErrorKind kind = code == kTlsError ? ErrorKind::kTlsRefused : Classify(code, message);
  if (code == kAccessDenied) kind = ErrorKind::kLoginRefused;
  if (kind == ErrorKind::kUnreachable && message.ends_with(fmt::format("({})", EADDRNOTAVAIL)))
    kind = ErrorKind::kOutOfPorts;
  return {code, kind, message, fmt::format("connecting to {}", address)};
}

}  // namespace mtbench
