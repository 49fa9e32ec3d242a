#include "mtbench/catalog/mix_statement.h"

#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

std::string MarkValues(const std::vector<MixStatement::Part>& parts) {
  std::string sql;
  for (const MixStatement::Part& part : parts)
    sql += part.sql + (part.value ? EscapeTemplate(part.value->Marker()) : "");
  return sql;
}

// Whether the columns of a SELECT, from `first` up to `end`, fold all its rows into one.
bool Aggregates(const Statement& statement, size_t first, size_t end) {
  for (size_t at = first; at < end; ++at) {
    if (!statement[at].Is("(")) continue;
    const size_t close = statement.Find(at + 1, {")"});
    if (statement[at + 1].IsAny({"SELECT", "WITH"})) {
      at = close;
    } else if (!statement[close + 1].Is("OVER") &&
               statement[at - 1].IsAny({"COUNT", "SUM", "MIN", "MAX", "AVG", "GROUP_CONCAT",
                                        "JSON_ARRAYAGG", "JSON_OBJECTAGG", "BIT_AND", "BIT_OR",
                                        "BIT_XOR", "STD", "STDDEV", "STDDEV_POP", "STDDEV_SAMP",
                                        "VARIANCE", "VAR_POP", "VAR_SAMP"})) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool IsLookup(std::string_view sql) {
  const Statement statement(sql);
  size_t verb = statement.VerbPlace();
  while (statement[verb].Is("(")) ++verb;
  if (statement[verb].IsAny({"WITH", "INSERT", "REPLACE"})) {
    const bool adds = !statement[verb].Is("WITH");
    verb = adds ? statement.Find(verb, {"SELECT"})
                : statement.Find(verb, {"SELECT", "UPDATE", "DELETE"});
  }
  if (statement[verb].IsAny({"UPDATE", "DELETE", "TABLE"})) return true;
  if (!statement[verb].Is("SELECT")) return false;
  const size_t from = statement.Find(verb, {"FROM"});
  if (from == statement.size() || statement[from + 1].Is("DUAL")) return false;
  return statement.Find(from, {"GROUP"}) < statement.size() || !Aggregates(statement, verb, from);
}

MixStatement::MixStatement(const CatalogSpec& spec, const std::vector<Part>& parts,
                           StatementRole role, size_t line)
    : role_(role),
      line_(line),
      is_lookup_(IsLookup(MarkValues(parts))),
      tail_(spec.Template(parts.back().sql)),
      with_markers_(spec.Template(MarkValues(parts))),
      max_size_(with_markers_.max_size()) {
  for (const auto& [sql, value, draw] : parts) {
    names_table_ = names_table_ || Contains(sql, "{table}");
    if (!value) continue;
    values_.push_back({spec.Template(sql), value, draw});
    max_size_ += value->max_size();
  }
}

std::string_view MixStatement::Write(char* buffer, uint64_t table, Numbers numbers) const {
  char* out = buffer;
  for (const auto& [before, literal, draw] : values_)
    out = literal->Write(before.Write(out, table, 0), numbers[draw]);
  return {buffer, tail_.Write(out, table, 0)};
}

std::string_view MixStatement::Bind(char* buffer, uint64_t table, Numbers numbers,
                                    std::span<Parameter> parameters) const {
  char* scratch = with_markers_.Write(buffer, table, 0);
  const std::string_view sql(buffer, scratch);
  for (size_t i = 0; i < values_.size(); ++i)
    parameters[i] = values_[i].literal->Bind(scratch, numbers[values_[i].draw]);
  return sql;
}

}  // namespace mtbench
