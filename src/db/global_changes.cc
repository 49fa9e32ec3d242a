#include "mtbench/db/global_changes.h"

namespace mtbench {

void GlobalChanges::Apply(std::string_view sql, std::string undo_sql) {
  if (!allowed_) {
    throw Refusal(
        "this needs `{}`; add --allow-set-global to let mtbench do that and undo it "
        "afterwards",
        sql);
  }
  // Noted first: if the reply is lost, the change may have been made all the same.
  undo_.push_back(std::move(undo_sql));
  try {
    connection_.Execute(sql);
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::kConnectionLost) undo_.pop_back();
    throw;
  }
}

void GlobalChanges::Set(std::string_view variable, uint64_t value) {
  const std::string before =
      connection_.Value(fmt::format("SELECT @@GLOBAL.{}+0", variable)).value();
  if (before == std::to_string(value)) return;
  Apply(fmt::format("SET GLOBAL {}={}", variable, value),
        fmt::format("SET GLOBAL {}={}", variable, before));
}

void GlobalChanges::Undo(size_t keep) {
  try {
    for (; undo_.size() > keep; undo_.pop_back()) {
      if (connection_.Send(undo_.back()).error != 0) {
        Connection(connection_.endpoint()).Execute(undo_.back());
      }
    }
  } catch (const Error& error) {
    const std::vector<std::string> left(undo_.rbegin(), undo_.rend());
    undo_.clear();
    throw Failure(
        "could not put the server's settings back ({})\nUnless it has restarted, run:\n  {};",
        error.what(), Join(left, ";\n  "));
  }
}

}  // namespace mtbench
