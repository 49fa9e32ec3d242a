#include "mtbench/tenant/user_script.h"

#include <boost/crc.hpp>

#include "mtbench/base/units.h"
#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"
#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

std::string DigestOf(const AdaptedScript& script) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> crc;
  for (const ScriptStatement& statement : script.statements) {
    const std::string words = JoinTokens(TokenizeSql(statement.sql)) + ";";
    crc.process_bytes(words.data(), words.size());
  }
  return fmt::format("{:016x}", crc.checksum());
}

// Rows may hold any bytes, but the server would garble a definition.
bool IsMisencoded(const std::string& sql, Connection& session) {
  return Contains(Printable(ReplaceAll(sql, "\uFFFD", "")), "\uFFFD") &&
         Subject::Of(Statement(sql)) &&
         session.Value("SELECT @@character_set_client").value().starts_with("utf8");
}

// Any account may call a function that somebody has loaded into the server, and it can do anything.
// Throws Refusal, with the line, if one of the statements names one that `admin` can see.
void RefuseLoadedFunctions(Connection& admin, const std::vector<ScriptStatement>& statements,
                           const std::string& origin) {
  std::set<std::string> loaded;
  // Not every server has both, and not every account may look.
  for (const char* sql : {"SELECT name FROM mysql.func",
                          "SELECT udf_name FROM performance_schema.user_defined_functions"})
    admin.ForEachRowUnless({}, sql, [&](Connection::Row row) { loaded.insert(ToLower(row[0])); });
  if (loaded.empty()) return;
  for (const ScriptStatement& source : statements) {
    const Statement statement(source.sql);
    for (size_t at = 0; at < statement.size(); ++at) {
      if (!statement[at + 1].Is("(") || !loaded.contains(ToLower(statement[at].Unquoted())))
        continue;
      throw Refusal(
          "cannot use {}: {}: {} was loaded into the server, and could do anything; take it out",
          origin, source.Place(), statement[at].text);
    }
  }
}

}  // namespace

UserScript::UserScript(std::string text, std::string origin, ScriptUse use,
                       const std::optional<fs::path>& folder)
    : text_(std::move(text)), origin_(std::move(origin)), use_(use) {
  SourceReader read_source;
  if (folder) read_source = [&](const std::string& name) { return ReadSource(name, *folder); };
  preview_ = Adapted(AnyServerRuns, read_source, std::nullopt);
  digest_ = DigestOf(preview_);
}

std::string_view UserScript::ReadSource(const std::string& name, const fs::path& folder) {
  std::error_code missing;
  const fs::path base = fs::canonical("." / folder, missing);
  const fs::path file = fs::canonical(base / name, missing);
  if (missing || *file.lexically_relative(base).begin() == "..")
    throw UsageError("there is no such file below the script's own folder, {}; put it there",
                     base.string());

  constexpr SizeLimit kAllSources{16, "source fewer or smaller files"};
  const std::string& text =
      sources_.emplace(name, ReadSqlFile(file, "file", kAllSources)).first->second;
  sourced_bytes_ += text.size() + kKiB;
  if (sourced_bytes_ > kAllSources.mebibytes * kMiB)
    throw UsageError("all that is sourced is over the limit of {} MiB; {}", kAllSources.mebibytes,
                     kAllSources.remedy);
  return text;
}

AdaptedScript UserScript::Adapted(const CommentTest& runs, const SourceReader& read_source,
                                  const std::optional<std::string>& engine) const {
  try {
    Mistakes mistakes;
    AdaptedScript script = Adapt(SplitScript(text_, runs, read_source), use_, mistakes, engine);
    if (!mistakes.empty()) throw UsageError("{}", mistakes.Text());
    return script;
  } catch (const UsageError& error) {
    throw UsageError("cannot use {}: {}", origin_, error.what());
  }
}

void UserScript::Run(const ScratchSchema& scratch, const std::optional<std::string>& engine,
                     const AfterEach& after_each) const {
  const auto read_source = [&](const std::string& name) -> std::string_view {
    if (!sources_.contains(name)) throw UsageError("move it out of the versioned comment");
    return sources_.at(name);
  };
  const AdaptedScript script =
      Adapted(std::bind_front(&Dialect::RunsComment, scratch.dialect), read_source, engine);

  Client client(scratch.server);
  TenantSession session(client, scratch.admin);
  RefuseLoadedFunctions(session.admin().connection(), script.statements, origin_);
  session.Run("USE " + scratch.schema);
  // A lone table comes without its parents, and without the settings around it.
  session.Run(use_ == ScriptUse::kTable ? "SET foreign_key_checks=0" : kEnterClientSession);
  if (engine) session.Run("SET default_storage_engine=" + QuoteText(*engine));

  for (const ScriptStatement& statement : script.statements) {
    ThrowIfInterrupted();
    const std::string sql = InSchema(statement.sql, scratch.schema);
    if (IsMisencoded(sql, client.connection()))
      throw Refusal(
          "cannot use {}: {}: it is not UTF-8 text; save it as that, or start it with SET NAMES "
          "and its character set",
          origin_, statement.Place());
    try {
      session.Run(sql);
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      throw Refusal("{} rejects {} of {}: {}", scratch.dialect.Name(), statement.Place(), origin_,
                    error.what());
    }
    if (after_each) after_each(statement, client.connection());
  }
  if (use_ == ScriptUse::kTimed && client.connection().is_in_transaction())
    throw Refusal("{} leaves a transaction open, whose changes would be lost; end it with COMMIT",
                  origin_);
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
  RefuseLoadedFunctions(admin, file.Sources(), origin_);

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
