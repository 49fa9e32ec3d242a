#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "mtbench/db/connection.h"

namespace mtbench {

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
