#include "mtbench/tenant/user_script.h"

#include <boost/crc.hpp>

#include "mtbench/base/signals.h"
#include "mtbench/sql/template.h"
#include "tenant/script_guard.h"

namespace mtbench {
namespace {

std::string DigestOf(const ConfinedScript& script) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> crc;
  for (const ConfinedStatement& statement : script.statements) {
    const std::string words = JoinTokens(TokenizeSql(statement.sql)) + ";";
    crc.process_bytes(words.data(), words.size());
  }
  return fmt::format("{:016x}", crc.checksum());
}

}  // namespace

UserScript::UserScript(std::string text, std::string origin, ScriptUse use)
    : text_(std::move(text)),
      origin_(std::move(origin)),
      use_(use),
      preview_(Confined(AnyServerRuns, std::nullopt)),
      digest_(DigestOf(preview_)) {}

ConfinedScript UserScript::Confined(const CommentTest& runs,
                                    const std::optional<std::string>& engine) const {
  try {
    return Confine(SplitScript(text_, runs), use_, engine);
  } catch (const UsageError& error) {
    throw UsageError("cannot use {}: {}", origin_, error.what());
  }
}

ConfinedScript UserScript::For(const Dialect& dialect,
                               const std::optional<std::string>& engine) const {
  return Confined(std::bind_front(&Dialect::RunsComment, dialect), engine);
}

void UserScript::Run(const Workbench& bench, const std::optional<std::string>& engine,
                     const std::function<void(const ConfinedStatement&)>& after_each) const {
  const auto& [server, dialect, schema, folder] = bench;
  Connection session(server);
  session.Execute("USE " + schema);
  // A lone table comes without its parents, and without the settings around it.
  session.Execute(use_ == ScriptUse::kTable ? "SET foreign_key_checks=0" : kEnterClientSession);
  if (engine) session.Execute("SET default_storage_engine=" + QuoteText(*engine));

  ScriptGuard guard(session);
  for (const ConfinedStatement& statement : For(dialect, engine).statements) {
    ThrowIfInterrupted();
    if (const auto objection = guard.Check(statement))
      throw Refusal("cannot use {}: line {}: {}", origin_, statement.line, *objection);
    try {
      session.Execute(InSchema(statement.sql, schema));
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      throw Refusal("{} rejects line {} of {}: {}", dialect.Name(), statement.line, origin_,
                    error.what());
    }
    guard.NoteDone(statement);
    if (after_each) after_each(statement);
  }
}

std::string LeaveClientSession() {
  return fmt::format(
      "SET autocommit=1, foreign_key_checks=1, unique_checks=1, time_zone=DEFAULT, sql_mode='{}', "
      "character_set_client=utf8mb4, character_set_connection=utf8mb4, "
      "character_set_results=utf8mb4",
      kSqlMode);
}

}  // namespace mtbench
