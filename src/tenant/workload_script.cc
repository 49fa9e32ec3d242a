#include "mtbench/tenant/workload_script.h"

#include "tenant/script_guard.h"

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

WorkloadFile WorkloadScript::For(const Endpoint& server, const Dialect& dialect) const {
  WorkloadFile file = Parsed(std::bind_front(&Dialect::RunsComment, dialect));
  Connection session(server);
  session.ActAsApplication();
  ScriptGuard guard(session);
  for (const WorkloadTransaction& transaction : file.transactions) {
    for (const WorkloadStatement& statement : transaction.statements) {
      if (const auto objection = guard.Check(statement.confined))
        throw Refusal("cannot use {}: line {}: {}", origin_, statement.confined.line, *objection);
    }
  }
  return file;
}

}  // namespace mtbench
