#include "mtbench/sql/workload_file.h"

#include <algorithm>
#include <set>

#include "mtbench/base/error.h"
#include "mtbench/sql/adaptation.h"
#include "sql/workload_marks.h"

namespace mtbench {
namespace {

// Past SET STATEMENT and WITH.
const SqlToken& VerbOf(const Statement& statement) {
  const size_t at = statement.VerbPlace();
  return statement[statement[at].Is("WITH") ? statement.Find(at, {"SELECT", "UPDATE", "DELETE"})
                                            : at];
}

StatementRole RoleInTransaction(const Statement& statement) {
  using enum StatementRole;
  const SqlToken& verb = VerbOf(statement);
  if (verb.IsAny({"SELECT", "(", "TABLE", "VALUES", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", ""}))
    return kReads;
  if (verb.IsAny({"UPDATE", "DELETE"})) return kChanges;
  if (verb.IsAny({"INSERT", "REPLACE", "DO"})) return kAdds;
  if (verb.IsAny({"BEGIN", "START"}) && !statement[1].Is("NOT")) return kBegins;
  if (verb.IsAny({"COMMIT", "ROLLBACK"}))
    return statement.Find(0, {"TO"}) < statement.size() ? kSetting : kEnds;
  if (verb.Is("SET")) return statement[1].Is("TRANSACTION") ? kPresets : kSetting;
  return verb.IsAny({"SAVEPOINT", "RELEASE"}) ? kSetting : kCalls;
}

WorkloadStatement CutAtMarks(const ScriptStatement& source, size_t draws) {
  const std::string sql = ReplaceAll(source.sql, kTableMark, "{table}");
  const Statement statement(sql);
  WorkloadStatement cut{source, RoleInTransaction(statement), {}, sql != source.sql};
  const char* done = sql.data();
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].Is("?")) continue;
    const std::string_view mark = statement.Text(at, at + 2);
    const size_t draw = ParseNumber<size_t>(mark.substr(1)).value_or(draws);
    if (draw >= draws) throw UsageError("line {}: ? stands for nothing", source.line);
    cut.parts.push_back({{done, mark.data()}, draw});
    done = mark.data() + mark.size();
  }
  cut.parts.push_back({{done, sql.data() + sql.size()}, std::nullopt});
  return cut;
}

void CheckEnded(const WorkloadTransaction& transaction, Mistakes& mistakes) {
  size_t open_since = 0;
  for (const WorkloadStatement& statement : transaction.statements) {
    if (statement.role == StatementRole::kBegins) open_since = statement.source.line;
    if (statement.role == StatementRole::kEnds) open_since = 0;
  }
  if (open_since == 0) return;
  mistakes.Add(open_since,
               fmt::format("line {}: this transaction never ends; add its COMMIT", open_since));
}

// A line that could not be read may have been the missing name, or the missing statement.
void CheckNameLines(std::vector<WorkloadTransaction>& transactions, Mistakes& mistakes) {
  if (!mistakes.empty() || transactions.size() == 1) return;
  if (const WorkloadTransaction& head = transactions.front();
      !head.statements.empty() || !head.draws.empty()) {
    const size_t line = head.draws.empty() ? head.statements[0].source.line : head.draws[0].line;
    mistakes.Add(line,
                 fmt::format("line {} belongs to no transaction; move it below a name line", line));
  }
  transactions.erase(transactions.begin());
  for (const WorkloadTransaction& each : transactions) {
    if (each.statements.empty())
      mistakes.Add(each.line, fmt::format("line {}: {} has no statement", each.line, each.name));
  }
}

}  // namespace

WorkloadFile WorkloadFile::Parse(std::string_view text, const CommentTest& runs) {
  Mistakes mistakes;
  MarkedWorkload marked = MarkWorkload(text, mistakes);
  WorkloadFile& file = marked.file;
  const AdaptedScript script = Adapt(SplitScript(marked.sql, runs), ScriptUse::kTimed, mistakes);
  if (script.statements.empty() && mistakes.empty()) throw UsageError("it holds no statement");
  file.notes.insert(file.notes.end(), script.notes.begin(), script.notes.end());
  auto owner = file.transactions.begin();
  for (const ScriptStatement& statement : script.statements) {
    while (owner + 1 != file.transactions.end() && owner[1].line < statement.line) ++owner;
    owner->statements.push_back(CutAtMarks(statement, owner->draws.size()));
  }
  CheckNameLines(file.transactions, mistakes);
  for (const WorkloadTransaction& transaction : file.transactions)
    CheckEnded(transaction, mistakes);
  if (!mistakes.empty()) throw UsageError("{}", mistakes.Text());

  for (const WorkloadTransaction& transaction : file.transactions) {
    if (transaction.weight > 0) continue;
    file.notes.push_back(fmt::format("line {}: {} is left out: its weight is 0", transaction.line,
                                     transaction.name));
  }
  std::erase_if(file.transactions, [](const auto& each) { return each.weight == 0; });
  if (file.transactions.empty()) throw UsageError("every weight is 0; raise one");
  return std::move(file);
}

bool WorkloadFile::Has(StatementRole role) const {
  return std::ranges::any_of(transactions, [&](const WorkloadTransaction& transaction) {
    return std::ranges::count(transaction.statements, role, &WorkloadStatement::role) > 0;
  });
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
      const Statement statement(each.source.sql);
      const SqlToken& verb = VerbOf(statement);
      if (verb.IsAny({"INSERT", "REPLACE"})) privileges.insert("INSERT");
      if (verb.IsAny({"DELETE", "REPLACE"})) privileges.insert("DELETE");
      if (verb.Is("UPDATE")) privileges.insert("UPDATE");
      if (each.role == StatementRole::kCalls) privileges.insert("EXECUTE");
    }
  }
  return {privileges.begin(), privileges.end()};
}

}  // namespace mtbench
