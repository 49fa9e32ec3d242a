#include "log/units.h"

namespace mtbench {
namespace {

bool ShowsServer(const Statement& show) {
  return show[show[1].IsAny({"GLOBAL", "SESSION", "FULL"}) ? 2 : 1].IsAny(
      {"STATUS", "PROCESSLIST", "SLAVE", "REPLICA", "REPLICAS", "ALL", "MASTER", "BINARY", "BINLOG",
       "RELAYLOG", "ENGINE", "GRANTS", "DATABASES", "SCHEMAS", "PLUGINS"});
}

// Nothing if it is not the work of an application in its schema.
std::optional<StatementPurpose::Role> RoleOf(const Statement& statement) {
  using enum StatementPurpose::Role;
  const size_t at = statement.VerbPlace();
  const SqlToken& verb = statement[at];
  const SqlToken& next = statement[at + 1];
  if (verb.Is("USE") || (verb.Is("SET") && next.Is("TRANSACTION"))) return kPrelude;
  if (verb.Is("SET") && !SetsMoreThanItsSession(statement)) return kSetting;
  if (verb.IsAny({"BEGIN", "LOCK"}) || (verb.Is("START") && next.Is("TRANSACTION")))
    return next.Is("NOT") ? kWork : kBegins;
  if (verb.IsAny({"COMMIT", "ROLLBACK", "UNLOCK"})) return statement.Has({"TO"}) ? kWork : kEnds;
  if (verb.IsAny({"CREATE", "DROP"}) && next.Is("TEMPORARY"))
    return verb.Is("DROP") ? kReleases : kHolds;
  if ((verb.Is("SHOW") && !ShowsServer(statement)) ||
      verb.IsAny({"SELECT", "WITH", "(", "TABLE", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE",
                  "CALL", "DO", "SAVEPOINT", "RELEASE", "DESCRIBE", "DESC", "EXPLAIN", "PREPARE",
                  "EXECUTE", "DEALLOCATE"}))
    return kWork;
  return std::nullopt;
}

}  // namespace

StatementPurpose StatementPurpose::Of(const Fingerprint& fingerprint) try {
  const std::string& text = fingerprint.text;
  if (!fingerprint.is_well_quoted) return {.omission = Omission::kBroken};
  const Statement statement(text);
  const std::optional<Role> role = RoleOf(statement);
  if (!role && (Subject::Of(statement) || statement[0].IsAny({"TRUNCATE", "RENAME"})))
    return {.omission = Omission::kDefinition};
  const bool reads_server = IsSystemSchema(fingerprint.schema) &&
                            !EqualsIgnoreCase(fingerprint.schema, "information_schema");
  const bool is_of_dump = text.starts_with("select /*!? sql_no_cache */ ");
  // MySQL hides what was prepared, and logs each EXECUTE as the statement itself.
  const bool is_hidden = role && statement[0].Is("PREPARE") && text.ends_with("...");
  if (!role || reads_server || is_hidden || is_of_dump || statement.Has({"OUTFILE", "DUMPFILE"}))
    return {.omission = Omission::kAdministration};

  const size_t verb = statement.VerbPlace();
  const bool calls = statement[verb].IsAny({"CALL", "EXECUTE"});
  const bool only_reads = statement[verb].IsAny({"SELECT", "(", "SHOW", "EXPLAIN"});
  return {
      .role = *role,
      .names_table = fingerprint.names_table,
      .writes = calls || (!only_reads && statement.Has({"INSERT", "REPLACE", "UPDATE", "DELETE"})),
      .calls = calls,
      .looks_back = Contains(text, "found_rows(") || Contains(text, "row_count(") ||
                    Contains(text, "last_insert_id(") || text.starts_with("show warnings"),
      .sets_autocommit = role == Role::kSetting && Contains(text, "autocommit")};
} catch (const UsageError&) {
  return {.omission = Omission::kBroken};
}

}  // namespace mtbench
