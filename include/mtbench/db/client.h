#pragma once

#include <deque>
#include <variant>

#include "mtbench/db/connection.h"

namespace mtbench {

// A worker's connection, with the policy for errors: a transient one is retried a few times, any
// other is thrown, and all are counted. A statement whose outcome is unknown is never sent again,
// and nor is one within a transaction: the server may have rolled back what came before it. Nor
// is a CALL or an EXECUTE, which may have committed a part of its work.
// Thread safety is that of Connection.
class Client {
 public:
  explicit Client(const Endpoint& endpoint,
                  Connection::Batching batching = Connection::Batching::kOff);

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

using Parameter = std::variant<int64_t, std::string_view>;

// The server-side statements of one connection, which it borrows. When it is full, the one that was
// used longest ago is closed. Only the constructor allocates anything of ours.
class StatementCache {
 public:
  StatementCache(Connection& connection, size_t capacity, size_t most_parameters);
  ~StatementCache();

  // As Connection::Send. `sql` is prepared, in the current schema, unless `key` has a statement.
  Reply Send(uint64_t key, std::string_view sql, std::span<const Parameter> parameters);
  ServerError LastError(std::string_view sql) const;
  ErrorKind LastErrorKind() const;

  // To be called before the session ends.
  void Clear();

  uint64_t prepared() const { return prepared_; }  // So far.

 private:
  struct Slot;
  struct Native;

  Slot& SlotFor(uint64_t key);
  Reply Execute(Slot& slot, std::span<const Parameter> parameters);
  unsigned NoteError(Slot& slot);

  Connection& connection_;
  std::unique_ptr<Native> native_;
  uint64_t uses_ = 0;
  uint64_t prepared_ = 0;
};

}  // namespace mtbench
