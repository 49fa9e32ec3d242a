#include "mtbench/db/client.h"

#include <new>

#include "db/connector.h"
#include "db/interposers.h"

namespace mtbench {
namespace {

bool RunsOtherStatements(std::string_view sql) {
  const auto starts_with = [sql = Trim(sql)](std::string_view word) {
    return EqualsIgnoreCase(sql.substr(0, word.size()), word);
  };
  return starts_with("CALL") || starts_with("EXECUTE") || starts_with("BEGIN NOT");
}

// The connector only reads through these pointers.
MYSQL_BIND BindingOf(const Parameter& parameter) {
  MYSQL_BIND binding{};
  if (const auto* text = std::get_if<std::string_view>(&parameter)) {
    binding.buffer_type = MYSQL_TYPE_STRING;
    binding.buffer = const_cast<char*>(text->data());
    binding.buffer_length = text->size();
  } else {
    binding.buffer_type = MYSQL_TYPE_LONGLONG;
    binding.buffer = const_cast<int64_t*>(&std::get<int64_t>(parameter));
  }
  return binding;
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
        connection_.LastErrorKind() != ErrorKind::kTransient || RunsOtherStatements(sql))
      throw connection_.LastError(sql);
    ++errors_.retries;
    const Reply reply = connection_.Send(sql);
    if (reply.error == 0) return reply;
    error = reply.error;
  }
}

struct StatementCache::Slot {
  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement{nullptr, mysql_stmt_close};
  uint64_t key = 0;
  uint64_t last_use = 0;
};

struct StatementCache::Native {
  std::vector<Slot> slots;
  std::vector<MYSQL_BIND> bindings;
  unsigned error = 0;
  std::string message;
  std::string sqlstate;
};

StatementCache::StatementCache(Connection& connection, size_t capacity, size_t most_parameters)
    : connection_(connection), native_(std::make_unique<Native>()) {
  native_->slots.resize(capacity);
  native_->bindings.resize(most_parameters);
  native_->message.reserve(MYSQL_ERRMSG_SIZE);
}

StatementCache::~StatementCache() = default;

Reply StatementCache::Send(uint64_t key, std::string_view sql,
                           std::span<const Parameter> parameters) {
  GiveWay(connection_.socket_);
  Slot& slot = SlotFor(key);
  if (!slot.statement || slot.key != key) {
    slot.statement.reset(mysql_stmt_init(&connection_.handle_->mysql));
    if (!slot.statement) throw std::bad_alloc();
    slot.key = key;
    ++prepared_;
    if (mysql_stmt_prepare(slot.statement.get(), sql.data(), sql.size()) != 0) {
      const unsigned error = NoteError(slot);
      slot = {};
      return {.error = error};
    }
  }
  slot.last_use = ++uses_;
  return Execute(slot, parameters);
}

StatementCache::Slot& StatementCache::SlotFor(uint64_t key) {
  Slot* oldest = &native_->slots.front();
  for (Slot& slot : native_->slots) {
    if (slot.statement && slot.key == key) return slot;
    if (slot.last_use < oldest->last_use) oldest = &slot;
  }
  return *oldest;
}

Reply StatementCache::Execute(Slot& slot, std::span<const Parameter> parameters) {
  MYSQL_STMT* statement = slot.statement.get();
  std::ranges::transform(parameters, native_->bindings.begin(), BindingOf);
  Reply reply;
  const bool is_unbound =
      static_cast<bool>(mysql_stmt_bind_param(statement, native_->bindings.data()));
  int status = is_unbound ? 1 : mysql_stmt_execute(statement);
  while (status == 0) {
    if (mysql_stmt_field_count(statement) != 0) {
      if (mysql_stmt_store_result(statement) != 0) break;
      reply.rows += mysql_stmt_num_rows(statement);
      mysql_stmt_free_result(statement);
    }
    ++reply.statements;
    if (!HasMoreResults(&connection_.handle_->mysql)) return reply;
    status = mysql_stmt_next_result(statement);
  }
  reply.error = NoteError(slot);
  // Closing it also reads away any rows that are on their way.
  if (reply.error == kNeedsReprepare || reply.error == kColumnsChanged) slot = {};
  return reply;
}

unsigned StatementCache::NoteError(Slot& slot) {
  native_->message = mysql_stmt_error(slot.statement.get());
  native_->sqlstate = mysql_stmt_sqlstate(slot.statement.get());
  return native_->error = mysql_stmt_errno(slot.statement.get());
}

ServerError StatementCache::LastError(std::string_view sql) const {
  return {native_->error, native_->message, sql, native_->sqlstate};
}

ErrorKind StatementCache::LastErrorKind() const {
  return Classify(native_->error, "", native_->sqlstate);
}

void StatementCache::Clear() {
  for (Slot& slot : native_->slots) slot = {};
}

}  // namespace mtbench
