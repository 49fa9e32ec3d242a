#include "steps/transaction_runner.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {
namespace {

constexpr std::string_view kUse = "USE ";
constexpr int kMostAttempts = 100;
constexpr size_t kUnknownSettings = SIZE_MAX;

bool MayPassNextTime(ErrorKind kind) {
  return kind == ErrorKind::kTransient || kind == ErrorKind::kRowRejected;
}

}  // namespace

TransactionTally& TransactionTally::operator+=(const TransactionTally& other) {
  runs += other.runs;
  rows_returned += other.rows_returned;
  rows_changed += other.rows_changed;
  lookups += other.lookups;
  empty_lookups += other.empty_lookups;
  fruitful_in_log += other.fruitful_in_log;
  fruitless_here += other.fruitless_here;
  calls += other.calls;
  retries += other.retries;
  rejected += other.rejected;
  abandoned += other.abandoned;
  unrepeatable += other.unrepeatable;
  cut_off += other.cut_off;
  resets += other.resets;
  reset_time += other.reset_time;
  return *this;
}

void Fields(TransactionTally& tally, const Field& field) {
  field("runs", tally.runs);
  field("rows_returned", tally.rows_returned);
  field("rows_changed", tally.rows_changed);
  field("lookups", tally.lookups);
  field("empty_lookups", tally.empty_lookups);
  field("fruitful_in_log", tally.fruitful_in_log);
  field("fruitless_here", tally.fruitless_here);
  field("calls", tally.calls);
  field("retries", tally.retries);
  field("rejected", tally.rejected);
  field("abandoned", tally.abandoned);
  field("unrepeatable", tally.unrepeatable);
  field("cut_off", tally.cut_off);
  field("resets", tally.resets);
  field("reset_time", tally.reset_time);
}

TransactionRunner::TransactionRunner(Client& client, TrafficPlan& plan)
    : client_(client), plan_(plan), tallies_(plan.spec.classes().size() * plan.mix.names.size()) {
  for (const MixTransaction& transaction : plan.mix.transactions) {
    pending_.reserve(
        SumOf(transaction.statements, [](auto& each) { return each.key_changes().size(); }));
    numbers_.resize(std::max(numbers_.size(), transaction.bounds.size()));
    for (const MixStatement& statement : transaction.statements) {
      parameters_.resize(std::max(parameters_.size(), statement.values()));
      buffer_.resize(std::max(buffer_.size(), statement.max_size()));
    }
  }
  places_.resize(numbers_.size());
  use_.reserve(kUse.size() + plan.spec.SchemaName(UINT64_MAX).size());
  if (plan.prepared > 0) cache_.emplace(client.connection(), plan.prepared, parameters_.size());
  client.connection().ActAsApplication();
  if (plan.ResetsAny()) ResetSession();
  StartSession();
}

// Also after a login that it has not made: through a proxy, at first and after an outage.
void TransactionRunner::StartSession() {
  logins_ = client_.connection().logins();
  if (cache_) cache_->Clear();
  tenant_.reset();
  settings_ = 0;
  next_place_.reset();
  is_counted_ = true;
  Leave();
}

void TransactionRunner::Begin(Chooser tenants, Random choices, Random values) {
  tenants_ = tenants;
  choices_ = choices;
  values_ = values;
  next_place_.reset();
  std::ranges::fill(tallies_, TransactionTally());
}

StepResult TransactionRunner::Step() {
  if (logins_ != client_.connection().logins()) [[unlikely]]
    StartSession();
  const uint64_t tenant = next_place_ ? drawn_tenant_ : DrawTenant();
  return tenant == plan_.gate.tenant() ? ServeThroughGate(tenant) : Serve(tenant);
}

StepResult TransactionRunner::ServeThroughGate(uint64_t tenant) {
  StepResult result = kFinished;
  is_counted_ = plan_.is_for_singled_out;
  if (!plan_.gate.Pass([&] { result = Serve(tenant); })) next_place_.reset();
  return std::exchange(is_counted_, true) ? result : kNoOperation;
}

StepResult TransactionRunner::Serve(uint64_t tenant) {
  const size_t place = next_place_ ? *next_place_ : plan_.Choose(tenant, choices_.Fraction());
  const MixTransaction& transaction = plan_.mix.transactions[place];
  StepResult result{.kind = transaction.kind};
  bool succeeded = false;
  try {
    Enter(tenant);
    if (!next_place_) DrawFor(transaction, tenant);
    if (settings_ != transaction.settings_before) [[unlikely]]
      result.untimed = TakeOnSettings(transaction.settings_before);
    succeeded = Perform(place);
  } catch (const ServerError&) {
    ++tallies_[plan_.TallyOf(transaction)].cut_off;
    throw;
  }
  result.succeeded = succeeded ? 1U : 0U;
  settings_ = succeeded || settings_ == transaction.settings_after ? transaction.settings_after
                                                                   : kUnknownSettings;
  next_place_ = succeeded && transaction.goes_on ? std::optional(place + 1) : std::nullopt;
  Leave();
  if (plan_.kinds() > plan_.mix.names.size())
    result.second_kind = static_cast<uint16_t>(plan_.mix.names.size() + transaction.tenant_class);
  if (plan_.Resets(place)) [[unlikely]] {
    const Duration time = ResetSession();
    result.untimed += time;
    TransactionTally& tally = tallies_[plan_.TallyOf(transaction)];
    ++tally.resets;
    tally.reset_time += time;
  }
  return result;
}

// A tenant of a quieter class is passed over that much more often.
uint64_t TransactionRunner::DrawTenant() {
  if (plan_.is_for_singled_out) return plan_.gate.tenant().value();
  const std::vector<double>& activity = plan_.mix.activity;
  uint64_t tenant = tenants_->Next();
  while (!activity.empty() &&
         choices_.Fraction() >= activity[plan_.spec.numbering().ClassOf(tenant)])
    tenant = tenants_->Next();
  return tenant;
}

std::vector<TransactionRunner::Mistake> TransactionRunner::Try(size_t place, Inspector* inspector) {
  const auto may_pass = [](const Mistake& each) { return MayPassNextTime(each.error.kind()); };
  const uint64_t tenant =
      plan_.spec.FirstSchemaOf(plan_.mix.transactions[place].tenant_class).value();
  for (int attempts = 1;; ++attempts) {
    Enter(tenant);
    inspector_ = inspector;
    std::vector<Mistake> mistakes = TryOnce(place, tenant);
    inspector_ = nullptr;
    Leave();
    if (plan_.Resets(place)) ResetSession();
    if (attempts == kMostAttempts || std::ranges::none_of(mistakes, may_pass)) return mistakes;
  }
}

size_t TransactionRunner::Show(size_t place, Inspector& inspector) {
  const std::vector<MixTransaction>& all = plan_.mix.transactions;
  size_t end = place;
  bool is_wanted = false;
  do {
    is_wanted = is_wanted || inspector.Wants(all[end]);
  } while (all[end++].goes_on);
  if (!is_wanted) return end;

  const uint64_t tenant = plan_.spec.FirstSchemaOf(all[place].tenant_class).value();
  DrawFor(all[place], tenant);
  inspector_ = &inspector;
  for (TransactionTally unused; place < end; ++place) {
    Enter(tenant);
    if (settings_ != all[place].settings_before) TakeOnSettings(all[place].settings_before);
    for (size_t at = 0; at < all[place].statements.size(); ++at) {
      if (Replay(place, at, unused) != 0 && LastError().is_fatal()) throw FailureAt(0, LastError());
    }
    client_.Run("ROLLBACK");
    settings_ = all[place].settings_after;
    Leave();
    if (plan_.Resets(place)) ResetSession();
  }
  inspector_ = nullptr;
  return end;
}

std::vector<TransactionRunner::Mistake> TransactionRunner::TryOnce(size_t place, uint64_t tenant) {
  const MixTransaction& transaction = plan_.mix.transactions[place];
  DrawFor(transaction, tenant);
  std::vector<Mistake> mistakes;
  TransactionTally unused;
  client_.Run("BEGIN");
  for (size_t at = 0; at < transaction.statements.size(); ++at) {
    const MixStatement& statement = transaction.statements[at];
    if (statement.role() >= StatementRole::kPresets || Send(place, at, unused) == 0) continue;
    const ServerError& error = mistakes.emplace_back(Mistake{statement.line(), LastError()}).error;
    if (error.is_fatal()) throw FailureAt(statement.line(), error);
    // The server may have ended the transaction, and would commit what follows.
    if (error.kind() == ErrorKind::kTransient) break;
  }
  client_.Run("ROLLBACK");
  return mistakes;
}

void TransactionRunner::Enter(uint64_t tenant) {
  if (!plan_.reach || std::exchange(tenant_, tenant) == tenant) return;
  use_.assign(kUse).append(plan_.spec.prefix).append("_").append(fmt::format_int(tenant).c_str());
  if (plan_.reach == Reach::kUse) {
    client_.Run(use_);
    return;
  }
  const char* schema = use_.c_str() + kUse.size();
  if (plan_.spec.accounts) client_.connection().SwitchAccount(schema);
  client_.connection().Reopen(schema);
  ++logins_;
}

void TransactionRunner::Leave() {
  if (plan_.reach != Reach::kConnect) return;
  if (cache_) cache_->Clear();
  client_.connection().Close();
  tenant_.reset();
  settings_ = 0;
}

Duration TransactionRunner::ResetSession() {
  const Clock::time_point start = Clock::now();
  if (cache_) cache_->Clear();
  client_.connection().ResetSession();
  if (tenant_) client_.Run(use_);
  settings_ = 0;
  return Clock::now() - start;
}

// One that the server rejects has shown that in the checks, or cannot be helped.
Duration TransactionRunner::TakeOnSettings(size_t wanted) {
  const Clock::time_point start = Clock::now();
  const std::vector<SessionSettings>& all = plan_.mix.settings;
  if (settings_ == kUnknownSettings || !all[wanted].Cover(all[settings_])) ResetSession();
  for (const SessionSettings::Setting& setting : all[wanted].all)
    client_.connection().Send(setting.sql);
  settings_ = wanted;
  return plan_.reach == Reach::kConnect ? Duration() : Clock::now() - start;
}

void TransactionRunner::DrawFor(const MixTransaction& transaction, uint64_t tenant) {
  const CatalogSpec& spec = plan_.spec;
  pending_.clear();
  drawn_tenant_ = tenant;
  first_table_ = spec.FirstTableOf(tenant);
  table_ = first_table_ + values_.Below(spec.TablesIn(tenant));
  for (size_t i = 0; i < transaction.bounds.size(); ++i) {
    const LiveKeys::Key key = plan_.Draw(transaction, i, tenant, values_);
    numbers_[i] = key.number;
    places_[i] = key.place;
  }
}

// A retry goes back to the last moment at which all was committed, with the same values. There
// is none if something may have been committed since then.
bool TransactionRunner::Perform(size_t place) {
  const MixTransaction& transaction = plan_.mix.transactions[place];
  const std::vector<MixStatement>& statements = transaction.statements;
  TransactionTally& tally = tallies_[plan_.TallyOf(transaction)];
  TransactionTally run{.runs = 1};
  std::pair<size_t, TransactionTally> committed(0, run);
  bool is_repeatable = true;
  int attempts = 1;
  for (size_t at = 0; at < statements.size();) {
    const StatementRole role = statements[at].role();
    is_repeatable = is_repeatable && (role < StatementRole::kCalls || !MayCommitMidway(place, at));
    if ((plan_.log == nullptr ? Send(place, at, run) : Replay(place, at, run)) == 0) [[likely]] {
      ++at;
      if (!client_.connection().is_in_transaction()) {
        if (role != StatementRole::kPresets) committed = {at, run};
        SettleKeyChanges(statements[at - 1]);
        is_repeatable = true;
      } else if (role == StatementRole::kEnds) {  // AND CHAIN
        is_repeatable = false;
      }
      continue;
    }
    const ErrorKind kind = LastErrorKind();
    if (!MayPassNextTime(kind) && !MayHaveFailedInLog())
      throw FailureAt(statements[at].line(), LastError());
    client_.Run("ROLLBACK");
    pending_.clear();
    if (kind != ErrorKind::kTransient) {
      ++tally.rejected;
      return false;
    }
    if (!is_repeatable || ++attempts > kMostAttempts) {
      ++tally.abandoned;
      tally.unrepeatable += static_cast<uint64_t>(!is_repeatable);
      return false;
    }
    ++tally.retries;
    ++client_.errors().retries;
    std::tie(at, run) = committed;
  }
  if (committed.first < statements.size()) EndOpenTransaction(statements.back());
  tally += run;
  return true;
}

// What failed in production fails again, and the run goes on.
bool TransactionRunner::MayHaveFailedInLog() const {
  if (plan_.log == nullptr) return false;
  const ServerError error = LastError();
  return !error.is_fatal() && !(error.is_outage() && client_.connection().endpoint().is_proxy());
}

// In a log the client went away, or the log ended.
void TransactionRunner::EndOpenTransaction(const MixStatement& last) {
  if (!client_.connection().is_in_transaction()) return;
  if (plan_.log == nullptr)
    throw Failure("line {} of {} leaves a transaction open; end it with a plain COMMIT",
                  last.line(), plan_.mix.origin);
  client_.Run("ROLLBACK");
}

// Whether the statement that is about to be sent can commit something and leave more to be done.
bool TransactionRunner::MayCommitMidway(size_t place, size_t at) const {
  const StatementRole role = plan_.mix.transactions[place].statements[at].role();
  const bool is_in_transaction = client_.connection().is_in_transaction();
  if (role != StatementRole::kCalls) return role == StatementRole::kBegins && is_in_transaction;
  const Effects& effects = plan_.effects[plan_.first_statement[place] + at];
  return is_in_transaction ? effects.commits : effects.writes && !effects.is_one_transaction;
}

unsigned TransactionRunner::Replay(size_t place, size_t at, TransactionTally& tally) {
  const MixStatement::Replay& replay = plan_.mix.transactions[place].statements[at].replay;
  unsigned error = 0;
  new_id_ = 0;
  if (!plan_.is_left_out[plan_.first_statement[place] + at]) {
    const bool is_within = client_.connection().is_in_transaction();
    if (replay.is_undone) client_.Run(is_within ? "SAVEPOINT mtbench" : "BEGIN");
    error = Send(place, at, tally);
    if (replay.is_undone && error == 0) client_.Run(is_within ? "ROLLBACK TO mtbench" : "ROLLBACK");
  }
  for (const auto& [draw, row, logged] : replay.new_ids)
    numbers_[draw] = new_id_ == 0 ? logged : new_id_ + row;
  return error;
}

unsigned TransactionRunner::Send(size_t place, size_t at, TransactionTally& tally) {
  const MixTransaction& transaction = plan_.mix.transactions[place];
  const MixStatement& statement = transaction.statements[at];
  const size_t number = plan_.first_statement[place] + at;
  Reply reply = Exchange(transaction.tenant_class, statement, number);
  if (reply.error == 0) {
    Tally(statement, number, reply, tally);
  } else if (statement.replay.is_undone && LastErrorKind() == ErrorKind::kRowRejected) {
    reply.error = 0;  // The row still has its children, whose deletion was undone as well.
  } else {
    client_.errors().Count(reply.error);
  }
  if (inspector_ != nullptr) [[unlikely]]
    inspector_->After(reply);
  return reply.error;
}

Reply TransactionRunner::Exchange(size_t tenant_class, const MixStatement& statement,
                                  size_t number) {
  const uint64_t table = statement.names_table() ? table_ : first_table_;
  if (inspector_ != nullptr) [[unlikely]]
    inspector_->Before(tenant_class, statement, statement.Write(buffer_.data(), table, numbers_));
  const bool is_tallied = is_counted_ && !plan_.statement_tallies.empty();
  const Clock::time_point start = is_tallied ? Clock::now() : Clock::time_point();
  Reply reply;
  last_was_prepared_ = cache_ && statement.can_be_prepared();
  if (last_was_prepared_) {
    const std::span parameters(parameters_.data(), statement.values());
    last_sql_ = statement.Bind(buffer_.data(), table, numbers_, parameters);
    reply = cache_->Send(table * plan_.statements() + number, last_sql_, parameters);
  } else {
    last_sql_ = statement.Write(buffer_.data(), table, numbers_);
    reply = client_.connection().Send(last_sql_);
  }
  if (is_tallied && reply.error == 0) {
    StatementTally& tally = *plan_.statement_tallies[statement.fingerprint];
    tally.latency.Record(Clock::now() - start);
    ++tally.by_class[tenant_class];
    tally.rows_returned += reply.rows;
    if (statement.role() != StatementRole::kReads)
      tally.rows_changed += client_.connection().rows_changed();
  }
  return reply;
}

void TransactionRunner::Tally(const MixStatement& statement, size_t number, const Reply& reply,
                              TransactionTally& tally) {
  const Connection& connection = client_.connection();
  if (!statement.key_changes().empty())
    NoteKeyChanges(statement, reply.rows > 0 || connection.rows_matched() > 0);
  if (!statement.replay.new_ids.empty()) new_id_ = connection.inserted_key();
  // A SELECT INTO reports its row as changed.
  tally.rows_returned += reply.rows;
  (statement.role() == StatementRole::kReads ? tally.rows_returned : tally.rows_changed) +=
      connection.rows_changed();
  if (statement.role() == StatementRole::kCalls) {
    ++tally.calls;
    // A procedure's results come before a last reply that has none.
    if (reply.statements == 1 && !connection.had_result()) return;
  } else if (!statement.is_lookup()) {
    return;
  }
  ++tally.lookups;
  const bool is_empty =
      reply.rows == 0 && (!statement.is_lookup() || connection.rows_matched() == 0);
  if (const LoggedStatement* logged = statement.replay.logged;
      logged != nullptr && (logged->rows_returned > 0 || logged->changed_rows)) {
    ++tally.fruitful_in_log;
    tally.fruitless_here += static_cast<uint64_t>(is_empty);
  }
  if (is_empty) {
    ++tally.empty_lookups;
  } else if (!plan_.has_found_row[number]) {
    plan_.has_found_row[number] = true;
  }
}

void TransactionRunner::NoteKeyChanges(const MixStatement& statement, bool found_row) {
  using enum KeyChange::Kind;
  const uint64_t rows = client_.connection().rows_changed();
  for (const auto& [kind, table, draw, offset] : statement.key_changes()) {
    if (kind == kCountsAll || kind == kCountsOne) {
      if (rows == 1 || (rows > 1 && kind == kCountsAll))
        pending_.push_back({table, {Literal::kNewKey + client_.connection().inserted_key()}, rows});
    } else if (kind == kMisses ? !found_row : rows > 0) {
      pending_.push_back(
          {table, {numbers_[draw] + offset, places_[draw]}, kind == kAdds ? 1U : 0U});
    }
  }
}

// `last` has ended a transaction.
void TransactionRunner::SettleKeyChanges(const MixStatement& last) {
  if (last.rolls_back()) pending_.clear();
  for (const auto& [table, key, added] : pending_) {
    if (added == 0) plan_.keys.Remove(drawn_tenant_, table, key);
    for (uint64_t i = 0; i < added; ++i) plan_.keys.Add(drawn_tenant_, table, key.number + i);
  }
  pending_.clear();
}

ServerError TransactionRunner::LastError() const {
  return last_was_prepared_ ? cache_->LastError(last_sql_)
                            : client_.connection().LastError(
                                  plan_.log == nullptr ? last_sql_ : "a statement of the log");
}

ServerError TransactionRunner::FailureAt(size_t line, const ServerError& error) const {
  return line == 0 ? error : error.At(fmt::format("line {} of {}", line, plan_.mix.origin));
}

}  // namespace mtbench
