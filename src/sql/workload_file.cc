#include "mtbench/sql/workload_file.h"

#include <algorithm>
#include <set>

#include "mtbench/base/error.h"
#include "mtbench/sql/statement.h"
#include "sql/workload_marks.h"

namespace mtbench {
namespace {

// Past a WITH.
const SqlToken& VerbOf(const Statement& statement) {
  return statement[statement[0].Is("WITH") ? statement.Find(0, {"SELECT", "UPDATE", "DELETE"}) : 0];
}

StatementRole RoleInTransaction(const Statement& statement) {
  using enum StatementRole;
  const SqlToken& verb = VerbOf(statement);
  if (verb.IsAny({"UPDATE", "DELETE"})) return kChanges;
  if (verb.IsAny({"INSERT", "REPLACE", "DO"})) return kAdds;
  if (verb.Is("CALL")) return kCalls;
  if (verb.IsAny({"BEGIN", "START"})) return kBegins;
  if (verb.IsAny({"COMMIT", "ROLLBACK"}))
    return statement.Find(0, {"TO"}) < statement.size() ? kSetting : kEnds;
  if (verb.Is("SET")) return statement[1].Is("TRANSACTION") ? kPresets : kSetting;
  return verb.IsAny({"SAVEPOINT", "RELEASE"}) ? kSetting : kReads;
}

WorkloadStatement CutAtMarks(const ConfinedStatement& confined, size_t draws) {
  const std::string sql = ReplaceAll(confined.sql, kTableMark, "{table}");
  const Statement statement(sql);
  WorkloadStatement cut{confined, RoleInTransaction(statement), {}, sql != confined.sql};
  const char* done = sql.data();
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].Is("?")) continue;
    const std::string_view mark = statement.Text(at, at + 2);
    const size_t draw = ParseNumber<size_t>(mark.substr(1)).value_or(draws);
    if (draw >= draws) throw UsageError("line {}: ? stands for nothing", confined.line);
    cut.parts.push_back({{done, mark.data()}, draw});
    done = mark.data() + mark.size();
  }
  cut.parts.push_back({{done, sql.data() + sql.size()}, std::nullopt});
  return cut;
}

void CheckWhole(const WorkloadTransaction& transaction) {
  if (transaction.statements.empty())
    throw UsageError("line {}: {} has no statement", transaction.line, transaction.name);
  size_t open_since = 0;
  for (const WorkloadStatement& statement : transaction.statements) {
    if (statement.role == StatementRole::kBegins) open_since = statement.confined.line;
    if (statement.role == StatementRole::kEnds) open_since = 0;
  }
  if (open_since != 0)
    throw UsageError("line {}: this transaction never ends; add its COMMIT", open_since);
}

void DropWhatPrecedesNames(std::vector<WorkloadTransaction>& transactions) {
  const WorkloadTransaction& head = transactions.front();
  if (!head.statements.empty() || !head.draws.empty()) {
    throw UsageError("line {} belongs to no transaction; move it below a name line",
                     head.draws.empty() ? head.statements[0].confined.line : head.draws[0].line);
  }
  transactions.erase(transactions.begin());
}

}  // namespace

WorkloadFile WorkloadFile::Parse(std::string_view text, const CommentTest& runs) {
  MarkedWorkload marked = MarkWorkload(text);
  WorkloadFile& file = marked.file;
  const ConfinedScript script = Confine(SplitScript(marked.sql, runs), ScriptUse::kWorkload);
  if (script.statements.empty()) throw UsageError("it holds no statement");

  auto owner = file.transactions.begin();
  for (const ConfinedStatement& statement : script.statements) {
    while (owner + 1 != file.transactions.end() && owner[1].line < statement.line) ++owner;
    owner->statements.push_back(CutAtMarks(statement, owner->draws.size()));
  }
  if (file.transactions.size() > 1) DropWhatPrecedesNames(file.transactions);
  for (const WorkloadTransaction& transaction : file.transactions) {
    CheckWhole(transaction);
    if (transaction.weight > 0) continue;
    file.notes.push_back(fmt::format("line {}: {} is left out: its weight is 0", transaction.line,
                                     transaction.name));
  }
  std::erase_if(file.transactions, [](const auto& each) { return each.weight == 0; });
  if (file.transactions.empty()) throw UsageError("every weight is 0; raise one");
  return std::move(file);
}

bool WorkloadFile::Writes() const {
  for (const WorkloadTransaction& transaction : transactions) {
    for (const Draw& draw : transaction.draws) {
      if (draw.kind == Draw::Kind::kUnique) return true;
    }
  }
  return Privileges().size() > 1;
}

std::vector<std::string> WorkloadFile::Privileges() const {
  std::set<std::string> privileges = {"SELECT"};
  for (const WorkloadTransaction& transaction : transactions) {
    for (const WorkloadStatement& each : transaction.statements) {
      const Statement statement(each.confined.sql);
      const SqlToken& verb = VerbOf(statement);
      if (verb.IsAny({"INSERT", "REPLACE"})) privileges.insert("INSERT");
      if (verb.IsAny({"DELETE", "REPLACE"})) privileges.insert("DELETE");
      if (verb.Is("UPDATE")) privileges.insert("UPDATE");
      if (verb.Is("CALL")) privileges.insert("EXECUTE");
    }
  }
  return {privileges.begin(), privileges.end()};
}

}  // namespace mtbench
