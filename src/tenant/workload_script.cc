#include "mtbench/tenant/workload_script.h"

#include "mtbench/tenant/user_script.h"

namespace mtbench {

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
  std::vector<ScriptStatement> statements;
  for (const WorkloadTransaction& transaction : file.transactions) {
    for (const WorkloadStatement& statement : transaction.statements)
      statements.push_back(statement.source);
  }
  RefuseLoadedFunctions(admin, statements, origin_);
  return file;
}

}  // namespace mtbench
