#include "mtbench/server/tool_login.h"
#include "mtbench/steps/migrating.h"

namespace mtbench {
namespace {

constexpr Metric kOnlineChanges{"online_changes", kCount, kNeither, "changes by pt-osc"};
constexpr Metric kPlainChanges{"plain_changes", kCount, kNeither, "changes by the server"};

constexpr FindingKind kAlteredOnline{"alter_tool", "Tool",
                                     "pt-online-schema-change made {changes}"};
constexpr auto kAlteredPlainly = CaveatKind(
    "alter_tool_unfit", "",
    "the server made {count} more, which that tool refuses or is unfit for, as for a table without "
    "a unique key or with a foreign key to itself");

// What the tool calls the copy, and the original once the two have been swapped.
std::string NewNameOf(const std::string& table) { return "_" + table + "_new"; }
std::string OldNameOf(const std::string& table) { return "_" + table + "_old"; }

bool HasTable(Connection& session, const std::string& schema, const std::string& table) {
  return session.Number(
             fmt::format("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema={} AND "
                         "table_name={}",
                         QuoteText(schema), QuoteText(table))) > 0;
}

// The tool's triggers could give such a column no value.
bool AddsRequiredColumn(const Statement& alter, size_t first) {
  for (size_t end = 0; first < alter.size(); first = end + 1) {
    end = alter.Find(first, {","});
    const size_t negation = alter.Find(first, {"NOT"});
    if (alter[first].Is("ADD") && negation < end && alter[negation + 1].Is("NULL") &&
        alter.Find(first, {"DEFAULT", "AUTO_INCREMENT", "AS"}) >= end)
      return true;
  }
  return false;
}

// The tool refuses what might lose rows or columns, gives foreign keys other names, and encodes
// its arguments twice.
bool IsFitChange(const Statement& alter, size_t first) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (!std::ranges::all_of(alter.Text(0, alter.size()), is_ascii) ||
      AddsRequiredColumn(alter, first))
    return false;
  for (size_t at = first; at < alter.size(); ++at) {
    if (alter.IsKeyword(
            at, {"UNIQUE", "PRIMARY", "CHANGE", "RENAME", "PARTITION", "TABLESPACE", "KEYS"}) ||
        (alter[at].Is("DROP") && alter[at + 1].IsAny({"FOREIGN", "CONSTRAINT"})))
      return false;
  }
  return first < alter.size();
}

bool IsFitTable(Connection& session, const std::string& schema, const std::string& table) {
  constexpr size_t kLongestName = 59;  // The names of its copies would be cut short.
  const auto has = [&](std::string_view list, std::string_view condition) {
    return session.Number(fmt::format(
               "SELECT COUNT(*) FROM information_schema.{} WHERE table_schema={} AND table_name={} "
               "AND {}",
               list, QuoteText(schema), QuoteText(table), condition)) > 0;
  };
  return table.size() <= kLongestName && has("statistics", "non_unique=0") &&
         !has("key_column_usage", "referenced_table_name=table_name") &&
         !HasTable(session, schema, NewNameOf(table)) &&
         !HasTable(session, schema, OldNameOf(table));
}

// The tool's own way of naming a login and a table.
std::string DataSourceName(const Endpoint& login, const PrivateOptionFile& secrets,
                           const std::string& schema, const std::string& table) {
  Labels parts = {{"F", secrets.path()}, {"u", login.user}, {"D", schema}, {"t", table}};
  parts.emplace_back("h", login.is_tcp() ? login.host : "localhost");
  if (login.is_tcp()) parts.emplace_back("P", std::to_string(login.port));
  if (!login.socket.empty()) parts.emplace_back("S", login.socket);
  return Join(
      Map(parts,
          [](const Label& part) { return part.first + "=" + ReplaceAll(part.second, ",", "\\,"); }),
      ",");
}

// After the swap, the children of a table refer to the original until the tool has gone through
// them. These steps make all of them refer to the copy, under the table's own name.
void FinishSwap(Connection& session, const std::string& table) {
  const std::string name = QuoteName(table);
  session.Execute(fmt::format("RENAME TABLE {0} TO {1}, {2} TO {0}", name,
                              QuoteName(NewNameOf(table)), QuoteName(OldNameOf(table))));
  session.Execute("DROP TABLE " + name);
}

}  // namespace

fs::path FindPtOsc() {
  if (const auto program = FindProgram("pt-online-schema-change")) return *program;
  throw Refusal(
      "--alter-tool pt-osc needs pt-online-schema-change on PATH; install the package "
      "percona-toolkit");
}

OnlineAlter::OnlineAlter(Trial& trial, std::shared_ptr<MigrationJournal> journal)
    : trial_(trial), journal_(std::move(journal)) {
  Server& server = trial.server();
  if (server.endpoint().ssl_mode >= SslMode::kRequired)
    throw Refusal(
        "pt-online-schema-change cannot be held to --ssl-mode {}; connect through the server's "
        "socket, or use a sandbox",
        kSslModes.Name(server.endpoint().ssl_mode));
  // Otherwise only an administrator could make its triggers.
  if (server.info().settings.IsOn("log_bin"))
    server.globals().Set("log_bin_trust_function_creators", 1);
}

bool OnlineAlter::Run(Client& client, std::string_view sql) {
  const Statement alter(sql);
  const std::optional<Subject> subject = Subject::Of(alter);
  if (!alter[0].Is("ALTER") || !subject || subject->object.kind != ObjectKind::kTable) return false;
  Connection& session = client.connection();
  const std::string& table = subject->object.name;
  const std::string schema =
      subject->schema ? *subject->schema : session.Value("SELECT DATABASE()").value();
  const std::optional<uint64_t> tenant = trial_.spec().SchemaNumber(schema);
  // The tool would wait for this session's own transaction.
  if (!tenant || session.is_in_transaction() || !IsFitChange(alter, subject->name_end) ||
      !IsFitTable(session, schema, table)) {
    ++left_;
    return false;
  }

  const PrivateOptionFile secrets("client", {"password=" + session.endpoint().password});
  // By default it reads the user's option files, logs in to replicas, and calls its maker.
  const Command command{
      .arguments = {program_, "--config", "/dev/null", "--no-version-check",
                    "--recursion-method=none", "--no-check-replication-filters",
                    "--alter-foreign-keys-method=rebuild_constraints", "--preserve-triggers",
                    "--charset=utf8mb4", "--execute", "--alter",
                    std::string(alter.Text(subject->name_end, alter.size())),
                    DataSourceName(session.endpoint(), secrets, schema, table)},
      .environment = {"MYSQL_PWD=", "PTDEBUG="}};
  journal_->BeginOnlineChange(*tenant, table);
  RunTool(command, trial_.server());
  journal_->EndOnlineChange(*tenant, table);
  ++taken_;
  return true;
}

void OnlineAlter::Report(Result& result) {
  result.figures.Set(kOnlineChanges, taken_);
  result.figures.Set(kPlainChanges, left_);
  result.Add(kAlteredOnline("changes"_a = FormatCountOf(taken_, "change")));
  if (left_ > 0) result.findings.back().With(kAlteredPlainly("count"_a = left_.load()));
}

void RemoveLeftoversOfOnlineAlter(Catalog& catalog) {
  if (!catalog.stored()) return;
  MigrationJournal::ForEachBrokenOff(catalog, [&](uint64_t tenant, const std::string& table) {
    if (!catalog.inventory().schemas.Contains(tenant)) return;
    // The table's own triggers may have gone over to the copy, and are then made again.
    catalog.BeginChange();
    const std::string schema = catalog.stored()->SchemaName(tenant);
    Connection session(catalog.admin().endpoint());
    session.CheckForeignKeys(false);
    session.Execute("USE " + schema);
    for (const std::string& trigger :
         session.Column(fmt::format("SELECT trigger_name FROM information_schema.triggers WHERE "
                                    "event_object_schema={} AND "
                                    "event_object_table={} AND LEFT(trigger_name, 7)='pt_osc_'",
                                    QuoteText(schema), QuoteText(table))))
      session.Execute("DROP TRIGGER " + QuoteName(trigger));

    if (HasTable(session, schema, OldNameOf(table))) FinishSwap(session, table);
    const std::string copy = QuoteName(NewNameOf(table));
    if (!HasTable(session, schema, NewNameOf(table))) return;
    session.Execute(HasTable(session, schema, table)
                        ? "DROP TABLE " + copy
                        : fmt::format("RENAME TABLE {} TO {}", copy, QuoteName(table)));
  });
}

}  // namespace mtbench
