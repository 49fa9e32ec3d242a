#include "mtbench/tenant/user_script.h"

#include <boost/crc.hpp>
#include <set>

#include "mtbench/base/signals.h"
#include "mtbench/base/units.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/tenant_session.h"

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

std::set<std::string> ListLoadedFunctions(Connection& admin) {
  std::set<std::string> names;
  for (const char* sql : {"SELECT name FROM mysql.func",
                          "SELECT udf_name FROM performance_schema.user_defined_functions"}) {
    try {
      admin.ForEachRow(sql, [&](Connection::Row row) { names.insert(ToLower(row[0])); });
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;  // Not every server has both, and not every account may look.
    }
  }
  return names;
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

void UserScript::Run(const Workbench& bench, const std::optional<std::string>& engine,
                     const AfterEach& after_each) const {
  const auto read_source = [&](const std::string& name) -> std::string_view {
    if (!sources_.contains(name)) throw UsageError("move it out of the versioned comment");
    return sources_.at(name);
  };
  const AdaptedScript script =
      Adapted(std::bind_front(&Dialect::RunsComment, bench.dialect), read_source, engine);

  Client client(bench.server, Connection::Batching::kOff);
  TenantSession session(client, bench.admin);
  RefuseLoadedFunctions(session.admin().connection(), script.statements, origin_);
  session.Run("USE " + bench.schema);
  // A lone table comes without its parents, and without the settings around it.
  session.Run(use_ == ScriptUse::kTable ? "SET foreign_key_checks=0" : kEnterClientSession);
  if (engine) session.Run("SET default_storage_engine=" + QuoteText(*engine));

  for (const ScriptStatement& statement : script.statements) {
    ThrowIfInterrupted();
    const std::string sql = InSchema(statement.sql, bench.schema);
    if (IsMisencoded(sql, client.connection())) {
      throw Refusal(
          "cannot use {}: {}: it is not UTF-8 text; save it as that, or start it with SET NAMES "
          "and its character set",
          origin_, statement.Place());
    }
    try {
      session.Run(sql);
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      throw Refusal("{} rejects {} of {}: {}", bench.dialect.Name(), statement.Place(), origin_,
                    error.what());
    }
    if (after_each) after_each(statement, client.connection());
  }
  if (use_ == ScriptUse::kTimed && client.connection().is_in_transaction()) {
    throw Refusal("{} leaves a transaction open, whose changes would be lost; end it with COMMIT",
                  origin_);
  }
}

void RefuseLoadedFunctions(Connection& admin, const std::vector<ScriptStatement>& statements,
                           const std::string& origin) {
  const std::set<std::string> loaded = ListLoadedFunctions(admin);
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

std::string LeaveClientSession() {
  return fmt::format(
      "SET autocommit=1, foreign_key_checks=1, unique_checks=1, time_zone=DEFAULT, sql_mode='{}', "
      "character_set_client=utf8mb4, character_set_connection=utf8mb4, "
      "character_set_results=utf8mb4",
      kSqlMode);
}

std::vector<std::string> InFile(const std::string& origin, std::vector<std::string> notes) {
  for (std::string& note : notes) note.insert(0, origin + ", ");
  return notes;
}

}  // namespace mtbench
