#include "mtbench/db/client.h"

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

bool RunsOtherStatements(std::string_view sql) {
  const auto starts_with = [sql = Trim(sql)](std::string_view word) {
    return EqualsIgnoreCase(sql.substr(0, word.size()), word);
  };
  return starts_with("CALL") || starts_with("EXECUTE") || starts_with("BEGIN NOT");
}

}  // namespace

Client::Client(const Endpoint& endpoint, Connection::Batching batching)
    : connection_(endpoint, batching) {
  constexpr size_t kSurvivableCodes = 20;
  errors_.by_code.reserve(kSurvivableCodes);
}

ErrorTally Client::TakeErrors() {
  ErrorTally taken = errors_;
  errors_.by_code.clear();
  errors_.retries = 0;
  return taken;
}

bool Client::RunUnless(ErrorKind expected, std::string_view sql) {
  const unsigned error = connection_.Send(sql).error;
  if (error == 0) return true;
  if (connection_.LastError(sql).kind() == expected) return false;
  Recover(sql, error);
  return true;
}

void Client::RunBatch(std::string_view sql, std::span<const size_t> starts, Reply& done) {
  while (done.statements < starts.size()) {
    const Reply reply = connection_.Send(sql.substr(starts[done.statements]));
    done.statements += reply.statements;
    done.rows += reply.rows;
    if (reply.error == 0) return;
    if (connection_.LastErrorKind() == ErrorKind::kRowRejected) {
      errors_.Count(reply.error);
      ++done.rejected;
      ++done.statements;
      continue;
    }

    const std::string_view rest = sql.substr(starts[done.statements]);
    const bool last = done.statements + 1 == starts.size();
    const size_t length =
        last ? rest.size() : starts[done.statements + 1] - starts[done.statements] - 1;
    done.rows += Recover(rest.substr(0, length), reply.error).rows;
    ++done.statements;
  }
}

Reply Client::Recover(std::string_view sql, unsigned error) {
  constexpr int kMaxRetries = 3;
  for (int retries = 0;; ++retries) {
    errors_.Count(error);
    if (retries == kMaxRetries || connection_.is_in_transaction() ||
        connection_.LastErrorKind() != ErrorKind::kTransient || RunsOtherStatements(sql)) {
      throw connection_.LastError(sql);
    }
    ++errors_.retries;
    const Reply reply = connection_.Send(sql);
    if (reply.error == 0) return reply;
    error = reply.error;
  }
}

}  // namespace mtbench
