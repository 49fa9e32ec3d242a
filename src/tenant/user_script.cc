#include "mtbench/tenant/user_script.h"

#include <boost/crc.hpp>

#include "mtbench/base/units.h"
#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"
#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

constexpr size_t kMostSchemas = 100;
constexpr size_t kMostMistakes = 1000;
constexpr uint64_t kMostBesidesRows = 64 * kMiB;

// Of statements' words, with one space for any gap between them.
class Digest {
 public:
  void Add(std::string_view sql, std::string_view rows) {
    Add(JoinTokens(TokenizeSql(sql)));
    for (size_t length = 0; !rows.empty(); rows.remove_prefix(length)) {
      if (StartsWithQuote(rows)) {
        const std::string_view text = rows.substr(0, length = QuotedLength(rows));
        Contains(text, "{") ? Add(EscapeTemplate(text)) : Add(text);
      } else {
        const size_t gap = std::ranges::find_if_not(rows, isspace) - rows.begin();
        crc_.process_byte(gap > 0 ? ' ' : rows[0]);
        length = std::max<size_t>(gap, 1);
      }
    }
    Add(";");
  }

  std::string Text() const { return fmt::format("{:016x}", crc_.checksum()); }

 private:
  void Add(std::string_view text) { crc_.process_bytes(text.data(), text.size()); }

  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> crc_;
};

// Only a tenant's rows stay apart from their statement.
void ForEachStatement(const ScriptSource& source, ScriptUse use, const CommentTest& runs,
                      const StatementSink& take) {
  source.ForEachStatement(runs, [&](ScriptStatement statement) {
    if (use != ScriptUse::kTenant) statement.sql += std::exchange(statement.rows, {});
    take(std::move(statement));
  });
}

// All but the statements that add rows.
std::vector<ScriptStatement> OutlineOf(const ScriptSource& source) {
  std::vector<ScriptStatement> outline;
  uint64_t bytes = 0;
  source.ForEachStatement(AnyServerRuns, [&](ScriptStatement statement) {
    if (AddsRows(statement.sql)) return;
    bytes += sizeof statement + statement.sql.size();
    if (bytes > kMostBesidesRows)
      throw UsageError("it has over {} of statements besides its INSERTs; load it, and dump that",
                       FormatBytes(kMostBesidesRows));
    outline.push_back(std::move(statement));
  });
  return outline;
}

// Rows may hold any bytes, but the server would garble a definition.
bool IsMisencoded(const std::string& sql, Connection& session) {
  return Contains(Printable(ReplaceAll(sql, "\uFFFD", "")), "\uFFFD") &&
         Subject::Of(Statement(sql)) &&
         session.Value("SELECT @@character_set_client").value().starts_with("utf8");
}

// The session in which a user's script runs.
class ScriptSession {
 public:
  ScriptSession(const UserScript& script, const ScratchSchema& scratch)
      : origin_(script.origin()),
        scratch_(scratch),
        client_(scratch.server.WithTimeFor(script.bytes())),
        session_(client_, scratch.admin),
        loaded_(session_.admin().connection()),
        longest_(connection().Number("SELECT @@max_allowed_packet")) {
    session_.Run("USE " + scratch.schema);
  }

  Connection& connection() { return client_.connection(); }

  // Throws Refusal.
  void Send(const ScriptStatement& statement) {
    loaded_.RefuseIn(statement, origin_);
    const std::string head = InSchema(statement.sql, scratch_.schema);
    const auto refusal = [&](const std::string& reason) {
      return Refusal("cannot use {}: {}: {}", origin_, statement.Place(), reason);
    };
    if (!AddsRows(head) && IsMisencoded(head, connection()))
      throw refusal(
          "it is not UTF-8 text; save it as that, or start it with SET NAMES and its character "
          "set");
    if (const uint64_t bytes = head.size() + statement.rows.size(); bytes >= longest_)
      throw refusal(fmt::format(
          "it has {}, and the server's max_allowed_packet is {}. Raise that, in a sandbox with "
          "--server-option max_allowed_packet=1G",
          FormatBytes(bytes), FormatBytes(longest_)));
    try {
      ShareTransaction(statement);
      session_.Run(head + statement.rows);
    } catch (const ServerError& error) {
      constexpr unsigned kUnknownColumn = 1054;
      if (error.is_fatal()) throw;
      if (error.code() == kUnknownColumn && !statement.rows.empty())
        throw refusal("it names a column that the table lacks, or has a text without its quotes");
      throw Refusal("{} rejects {} of {}: {}", scratch_.dialect.Name(), statement.Place(), origin_,
                    error.what());
    }
  }

  void EndSharedTransaction() {
    if (std::exchange(shared_bytes_, 0) > 0) session_.Run("COMMIT");
  }

 private:
  // A dump with an INSERT for each row would otherwise wait for as many syncs.
  void ShareTransaction(const ScriptStatement& statement) {
    const bool continues = std::exchange(last_sql_, statement.sql) == statement.sql;
    if (!continues || shared_bytes_ > 4 * kMiB) EndSharedTransaction();
    if (!continues || statement.rows.empty()) return;
    if (shared_bytes_ == 0) {
      if (connection().is_in_transaction()) return;
      session_.Run("BEGIN");
    }
    shared_bytes_ += statement.rows.size();
  }

  const std::string& origin_;
  const ScratchSchema& scratch_;
  Client client_;
  TenantSession session_;
  LoadedFunctions loaded_;
  uint64_t longest_;
  std::string last_sql_;
  uint64_t shared_bytes_ = 0;
};

}  // namespace

UserScript::UserScript(std::string text, const std::string& origin, ScriptUse use,
                       const std::optional<fs::path>& folder)
    : UserScript(
          Scan([&] { return ScriptSource::OfText(std::move(text), folder); }, origin, use).at(0)) {}

std::vector<UserScript> UserScript::OfTenants(const fs::path& path) {
  return Scan([&] { return ScriptSource::At(path); }, path.string(), ScriptUse::kTenant);
}

// A first pass finds the schemas, and a second fits each statement to them.
std::vector<UserScript> UserScript::Scan(const std::function<ScriptSource()>& open,
                                         const std::string& origin, ScriptUse use) try {
  const ScriptSource source = open();
  Strings left_out;
  std::vector<UserScript> scripts;
  std::vector<Adapter> adapters;
  for (const OwnSchema& schema : FindOwnSchemas(OutlineOf(source), use, left_out)) {
    scripts.push_back({source, origin, use, schema});
    adapters.emplace_back(schema, use);
  }
  if (scripts.size() > kMostSchemas)
    throw UsageError("it has {} schemas, and the limit is {}; dump one of each size",
                     scripts.size(), kMostSchemas);

  std::vector<Digest> digests(scripts.size());
  Mistakes mistakes;
  ForEachStatement(source, use, AnyServerRuns, [&](const ScriptStatement& statement) {
    for (size_t i = 0; i < scripts.size(); ++i) {
      if (std::optional<std::string> sql = adapters[i].Fit(statement, mistakes)) {
        digests[i].Add(*sql, statement.rows);
        scripts[i].Note(statement, std::move(*sql));
      }
    }
    if (mistakes.size() >= kMostMistakes) throw UsageError("{}", mistakes.Text());
  });
  if (!mistakes.empty()) throw UsageError("{}", mistakes.Text());
  for (size_t i = 0; i < scripts.size(); ++i) {
    scripts[i].digest_ = digests[i].Text();
    scripts[i].preview_.notes = adapters[i].notes();
    Extend(scripts[i].preview_.notes, left_out);
  }
  return scripts;
} catch (const UsageError& error) {
  throw UsageError("cannot use {}: {}", origin, error.what());
}

void UserScript::Note(const ScriptStatement& source, std::string sql) {
  const uint64_t bytes = sql.size() + source.rows.size();
  bytes_ += bytes;
  if (use_ != ScriptUse::kTenant || !AddsRows(sql)) {
    preview_.statements.emplace_back(source).sql = std::move(sql);
    return;
  }
  AddedRows& added = added_rows_[Insertion::Of(Statement(source.sql)).value().table];
  added.count += std::max<uint64_t>(source.row_count, 1);
  added.bytes += bytes;
}

void UserScript::Run(const ScratchSchema& scratch, const std::optional<std::string>& engine,
                     const AfterEach& after_each) const try {
  ScriptSession session(*this, scratch);
  Connection& connection = session.connection();
  // A lone table comes without its parents, and without the settings around it.
  connection.Execute(use_ == ScriptUse::kTable ? "SET foreign_key_checks=0" : kEnterClientSession);
  if (engine) connection.Execute("SET default_storage_engine=" + QuoteText(*engine));

  Adapter adapter(schema_, use_, engine);
  uint64_t done = 0;
  const auto run = [&](ScriptStatement statement) {
    Mistakes mistakes;
    std::optional<std::string> sql = adapter.Fit(statement, mistakes);
    if (!mistakes.empty()) throw UsageError("{}", mistakes.Text());
    if (!sql) return;
    statement.sql = std::move(*sql);
    session.Send(statement);
    if (after_each) after_each(statement, connection);
    done += statement.sql.size() + statement.rows.size();
    if (scratch.watch) scratch.watch(done, bytes_);
  };
  ForEachStatement(source_, use_, std::bind_front(&Dialect::RunsComment, scratch.dialect), run);
  session.EndSharedTransaction();
  if (use_ == ScriptUse::kTimed && connection.is_in_transaction())
    throw Refusal("{} leaves a transaction open, whose changes would be lost; end it with COMMIT",
                  origin_);
} catch (const UsageError& error) {
  throw UsageError("cannot use {}: {}", origin_, error.what());
}

std::string LeaveClientSession() {
  return fmt::format(
      "SET autocommit=1, foreign_key_checks=1, unique_checks=1, time_zone=DEFAULT, sql_mode='{}', "
      "character_set_client=utf8mb4, character_set_connection=utf8mb4, "
      "character_set_results=utf8mb4",
      kSqlMode);
}

Strings InFile(const std::string& origin, Strings notes) {
  for (std::string& note : notes) note.insert(0, origin + ", ");
  return notes;
}

// Not every server has both lists, and not every account may look.
LoadedFunctions::LoadedFunctions(Connection& admin) {
  for (const char* sql : {"SELECT name FROM mysql.func",
                          "SELECT udf_name FROM performance_schema.user_defined_functions"})
    admin.ForEachRowUnless({}, sql, [&](Connection::Row row) { names_.insert(ToLower(row[0])); });
}

std::optional<std::string> LoadedFunctions::CalledIn(std::string_view sql) const {
  if (names_.empty()) return std::nullopt;
  const Statement statement(sql);
  for (size_t at = 0; at < statement.size(); ++at) {
    if (statement[at + 1].Is("(") && names_.contains(ToLower(statement[at].Unquoted())))
      return std::string(statement[at].text);
  }
  return std::nullopt;
}

void LoadedFunctions::RefuseIn(const ScriptStatement& source, const std::string& origin) const {
  if (const auto name = CalledIn(source.sql))
    throw Refusal(
        "cannot use {}: {}: {} was loaded into the server, and could do anything; take it out",
        origin, source.Place(), *name);
}

WorkloadScript::WorkloadScript(std::string text, std::string origin)
    : text_(std::move(text)), origin_(std::move(origin)), preview_(Parsed(AnyServerRuns)) {}

WorkloadFile WorkloadScript::Parsed(const CommentTest& runs) const {
  try {
    return WorkloadFile::Parse(text_, runs);
  } catch (const UsageError& error) {
    throw UsageError("cannot use {}: {}", origin_, error.what());
  }
}

WorkloadFile WorkloadScript::For(Connection& admin, const Dialect& dialect) const {
  WorkloadFile file = Parsed(std::bind_front(&Dialect::RunsComment, dialect));
  const LoadedFunctions loaded(admin);
  for (const ScriptStatement& statement : file.Sources()) loaded.RefuseIn(statement, origin_);
  return file;
}

bool TenantSession::RunUnless(std::optional<ErrorKind> expected, std::string_view sql) {
  constexpr unsigned kNeedsSuperWithBinaryLog = 1419;
  Client* sender = &client_;
  unsigned error = sender->connection().Send(sql).error;
  std::optional<std::string> for_admin;
  if (error == kNeedsSuperWithBinaryLog) for_admin = ReadyAdminFor(sql);
  if (for_admin) {
    sender = &admin();
    sql = *for_admin;
    error = sender->connection().Send(sql).error;
  }
  if (error == 0) return true;
  if (sender->connection().LastError(sql).kind() == expected) return false;
  sender->Recover(sql, error);
  return true;
}

Client& TenantSession::admin() {
  if (!admin_) admin_ = std::make_shared<Client>(admin_login_);
  return *admin_;
}

// The head is written anew. The server takes nothing after it for more than this one object.
std::optional<std::string> TenantSession::ReadyAdminFor(std::string_view sql) {
  const Statement statement(sql);
  const std::optional<Subject> subject = Subject::Of(statement);
  if (!subject || !statement[0].IsAny({"CREATE", "DROP"})) return std::nullopt;
  const auto& [kind, name] = subject->object;
  if (kind != ObjectKind::kTrigger && kind != ObjectKind::kFunction) return std::nullopt;

  Connection& session = client_.connection();
  const Strings state =
      session.Rows("SELECT DATABASE(), @@sql_mode, @@character_set_client, @@collation_connection")
          .at(0);
  const std::string& schema = state[0];
  if (subject->schema.value_or(schema) != schema)
    throw Failure("{}.{} is outside the tenant's schema; take it out", *subject->schema, name);

  std::string head = "DROP";
  if (statement[0].Is("CREATE"))
    head = fmt::format("CREATE {}DEFINER={}", statement[1].Is("OR") ? "OR REPLACE " : "",
                       Account::Of(session).Sql());
  admin().Run("USE " + QuoteName(schema));
  admin().Run(fmt::format("SET sql_mode={}, character_set_client={}, collation_connection={}",
                          QuoteText(state[1]), QuoteText(state[2]), QuoteText(state[3])));
  const char* condition = statement[0].Is("DROP") ? "IF EXISTS " : "IF NOT EXISTS ";
  return fmt::format("{} {} {}{}.{} {}", head, kObjectKinds.Name(kind),
                     statement[subject->name - 1].Is("EXISTS") ? condition : "", QuoteName(schema),
                     QuoteName(name), statement.Text(subject->name_end, statement.size()));
}

}  // namespace mtbench
