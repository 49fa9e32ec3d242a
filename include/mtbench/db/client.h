#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <utility>

#include "mtbench/base/error_tally.h"
#include "mtbench/db/connection.h"

namespace mtbench {

// A worker's connection, with the policy for errors: a transient one is retried a few times, any
// other is thrown, and all are counted. A statement whose outcome is unknown is never sent again,
// and nor is one within a transaction: the server may have rolled back what came before it. Nor
// is a CALL or an EXECUTE, which may have committed a part of its work.
// Thread safety is that of Connection.
class Client {
 public:
  Client(const Endpoint& endpoint, Connection::Batching batching);

  // Returns the number of rows.
  uint32_t Run(std::string_view sql) {
    const Reply reply = connection_.Send(sql);
    return reply.error == 0 ? reply.rows : Recover(sql, reply.error).rows;
  }

  // False, and no error is counted, if the statement failed in the `expected` way.
  bool RunUnless(ErrorKind expected, std::string_view sql);

  // Runs the statements of `sql`, which begin at the offsets `starts`. If one fails for good, this
  // throws and `done` holds what succeeded before it. One whose row is rejected is passed over.
  void RunBatch(std::string_view sql, std::span<const size_t> starts, Reply& done);

  // Applies that policy to a statement that has just failed on the connection with `error`.
  Reply Recover(std::string_view sql, unsigned error);

  Connection& connection() { return connection_; }
  ErrorTally& errors() { return errors_; }
  ErrorTally TakeErrors();

 private:
  Connection connection_;
  ErrorTally errors_;
};

using Clients = std::deque<Client>;

}  // namespace mtbench
