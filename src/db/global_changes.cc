#include "mtbench/db/global_changes.h"

#include "mtbench/db/named_lock.h"

namespace mtbench {

bool GlobalChanges::Reserve(std::string_view setting) {
  return allowed_ && TakeNamedLock(connection_, fmt::format("global:{}", setting)) !=
                         LockOutcome::kHeldByAnother;
}

void GlobalChanges::ReserveOrRefuse(std::string_view setting) {
  if (!allowed_) {
    throw Refusal(
        "this needs a change to {}; add --allow-set-global to let mtbench make it and undo it "
        "afterwards",
        setting);
  }
  if (!Reserve(setting))
    throw Refusal("another mtbench is changing {} on this server; wait for it", setting);
}

void GlobalChanges::Apply(std::string_view setting, std::string_view sql, std::string undo_sql) {
  ReserveOrRefuse(setting);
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
  const auto read = [&] {
    return connection_.Value(fmt::format("SELECT @@GLOBAL.{}+0", variable)).value();
  };
  if (read() == std::to_string(value)) return;
  ReserveOrRefuse(variable);  // Until now, the value may have been another run's.
  Apply(variable, fmt::format("SET GLOBAL {}={}", variable, value),
        fmt::format("SET GLOBAL {}={}", variable, read()));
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
