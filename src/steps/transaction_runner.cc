#include "steps/transaction_runner.h"

namespace mtbench {
namespace {

constexpr std::string_view kUse = "USE ";
constexpr int kMostAttempts = 100;

bool MayPassNextTime(ErrorKind kind) {
  return kind == ErrorKind::kTransient || kind == ErrorKind::kRowRejected;
}

// How many statements all transactions begin with that set the session to the same constants.
// Those leave nothing that the next transaction would not set itself.
size_t CountCommonSettings(const std::vector<MixTransaction>& transactions) {
  const std::vector<MixStatement>& first = transactions.front().statements;
  for (size_t at = 0; at < first.size(); ++at) {
    const std::string sql = first[at].WithMarkers();
    const auto has_it = [&](const MixTransaction& other) {
      return at < other.statements.size() && other.statements[at].WithMarkers() == sql;
    };
    if (first[at].role() != StatementRole::kSetting ||
        sql.find_first_of("@?(") != std::string::npos || !std::ranges::all_of(transactions, has_it))
      return at;
  }
  return first.size();
}

}  // namespace

TransactionTally& TransactionTally::operator+=(const TransactionTally& other) {
  runs += other.runs;
  rows_returned += other.rows_returned;
  rows_changed += other.rows_changed;
  lookups += other.lookups;
  empty_lookups += other.empty_lookups;
  calls += other.calls;
  retries += other.retries;
  rejected += other.rejected;
  abandoned += other.abandoned;
  unrepeatable += other.unrepeatable;
  resets += other.resets;
  reset_time += other.reset_time;
  return *this;
}

TrafficPlan::TrafficPlan(Trial& trial, TrafficMix its_mix)
    : spec(trial.spec()),
      mix(std::move(its_mix)),
      indexes(std::make_shared<FreshIndexes>(trial.catalog())) {
  // A series has no programs, and may have too many tables to look through.
  std::vector<EffectFinder> finders(spec.classes().size());
  for (size_t i = 0; i < finders.size(); ++i) {
    if (const auto schema = spec.FirstSchemaOf(i); schema && !spec.TemplateOf(*schema).is_series)
      finders[i] =
          EffectFinder::Read(trial.clients().front().connection(), spec.SchemaName(*schema));
  }

  const size_t common = CountCommonSettings(mix.transactions);
  for (const MixTransaction& transaction : mix.transactions) {
    first_statement.push_back(effects.size());
    // A last SET TRANSACTION would be left for the next one.
    bool changes_session = transaction.statements.back().role() == StatementRole::kPresets;
    for (size_t at = 0; at < transaction.statements.size(); ++at) {
      effects.push_back(
          finders[transaction.tenant_class].Of(transaction.statements[at].WithMarkers()));
      changes_session |= at >= common && effects.back().changes_session;
    }
    changes_session_.push_back(changes_session);
  }
  has_found_row = std::vector<std::atomic<bool>>(effects.size());
  Weigh();
}

bool TrafficPlan::ResetsAny() const {
  for (size_t place = 0; place < mix.transactions.size(); ++place) {
    if (Resets(place)) return true;
  }
  return false;
}

void TrafficPlan::Weigh() {
  weights_.assign(spec.classes().size(), {});
  for (size_t place = 0; place < mix.transactions.size(); ++place) {
    auto& [first, up_to] = weights_[mix.transactions[place].tenant_class];
    if (up_to.empty()) first = place;
    up_to.push_back((up_to.empty() ? 0 : up_to.back()) + mix.transactions[place].weight);
  }
}

size_t TrafficPlan::Choose(uint64_t tenant, double fraction) const {
  const auto& [first, up_to] = weights_[spec.numbering().ClassOf(tenant)];
  return first + (std::upper_bound(up_to.begin(), up_to.end() - 1, fraction * up_to.back()) -
                  up_to.begin());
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
  Leave();
}

void TransactionRunner::Begin(Chooser tenants, Random choices, Random values) {
  tenants_ = tenants;
  choices_ = choices;
  values_ = values;
  std::ranges::fill(tallies_, TransactionTally());
}

StepResult TransactionRunner::Step() {
  const uint64_t tenant = tenants_->Next();
  const size_t place = plan_.Choose(tenant, choices_.Fraction());
  const MixTransaction& transaction = plan_.mix.transactions[place];
  Enter(tenant);
  DrawFor(transaction, tenant);
  const bool succeeded = Perform(place);
  Leave();
  StepResult result{.succeeded = succeeded ? 1U : 0U, .kind = transaction.kind};
  if (plan_.kinds() > plan_.mix.names.size())
    result.second_kind = static_cast<uint8_t>(plan_.mix.names.size() + transaction.tenant_class);
  if (plan_.Resets(place)) [[unlikely]] {
    result.untimed = ResetSession();
    TransactionTally& tally = tallies_[plan_.TallyOf(transaction)];
    ++tally.resets;
    tally.reset_time += result.untimed;
  }
  return result;
}

std::vector<TransactionRunner::Mistake> TransactionRunner::Try(size_t place) {
  const auto may_pass = [](const Mistake& each) { return MayPassNextTime(each.error.kind()); };
  const uint64_t tenant =
      plan_.spec.FirstSchemaOf(plan_.mix.transactions[place].tenant_class).value();
  for (int attempts = 1;; ++attempts) {
    Enter(tenant);
    std::vector<Mistake> mistakes = TryOnce(place, tenant);
    Leave();
    if (plan_.Resets(place)) ResetSession();
    if (attempts == kMostAttempts || std::ranges::none_of(mistakes, may_pass)) return mistakes;
  }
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
}

void TransactionRunner::Leave() {
  if (plan_.reach != Reach::kConnect) return;
  if (cache_) cache_->Clear();
  client_.connection().Close();
  tenant_.reset();
}

Duration TransactionRunner::ResetSession() {
  const Clock::time_point start = Clock::now();
  if (cache_) cache_->Clear();
  client_.connection().ResetSession();
  if (tenant_) client_.Run(use_);
  return Clock::now() - start;
}

void TransactionRunner::DrawFor(const MixTransaction& transaction, uint64_t tenant) {
  const CatalogSpec& spec = plan_.spec;
  pending_.clear();
  drawn_tenant_ = tenant;
  first_table_ = spec.FirstTableOf(tenant);
  table_ = first_table_ + values_.Below(spec.TablesIn(tenant));
  for (size_t i = 0; i < transaction.bounds.size(); ++i) {
    if (i < transaction.followed.size() && transaction.followed[i]) {
      const LiveKeys::Key key = plan_.keys.Draw(tenant, *transaction.followed[i], values_);
      numbers_[i] = key.number;
      places_[i] = key.place;
      continue;
    }
    const uint64_t bound = transaction.bounds[i];
    numbers_[i] = bound == MixTransaction::kUnique ? plan_.indexes->Next() : values_.Below(bound);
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
    if (Send(place, at, run) == 0) [[likely]] {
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
    if (!MayPassNextTime(kind)) throw FailureAt(statements[at].line(), LastError());
    client_.Run("ROLLBACK");
    pending_.clear();
    if (kind == ErrorKind::kRowRejected) {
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
  if (committed.first < statements.size() && client_.connection().is_in_transaction())
    throw Failure("line {} of {} leaves a transaction open; end it with a plain COMMIT",
                  statements.back().line(), plan_.mix.origin);
  tally += run;
  return true;
}

// Whether the statement that is about to be sent can commit something and leave more to be done.
bool TransactionRunner::MayCommitMidway(size_t place, size_t at) const {
  const StatementRole role = plan_.mix.transactions[place].statements[at].role();
  const bool is_in_transaction = client_.connection().is_in_transaction();
  if (role != StatementRole::kCalls) return role == StatementRole::kBegins && is_in_transaction;
  const Effects& effects = plan_.effects[plan_.first_statement[place] + at];
  return is_in_transaction ? effects.commits : effects.writes && !effects.is_one_transaction;
}

unsigned TransactionRunner::Send(size_t place, size_t at, TransactionTally& tally) {
  const MixStatement& statement = plan_.mix.transactions[place].statements[at];
  const size_t number = plan_.first_statement[place] + at;
  const uint64_t table = statement.names_table() ? table_ : first_table_;
  Connection& connection = client_.connection();
  Reply reply;
  last_was_prepared_ = cache_ && statement.can_be_prepared();
  if (last_was_prepared_) {
    const std::span parameters(parameters_.data(), statement.values());
    last_sql_ = statement.Bind(buffer_.data(), table, numbers_, parameters);
    reply = cache_->Send(table * plan_.statements() + number, last_sql_, parameters);
  } else {
    last_sql_ = statement.Write(buffer_.data(), table, numbers_);
    reply = connection.Send(last_sql_);
  }
  if (reply.error != 0) {
    client_.errors().Count(reply.error);
    return reply.error;
  }
  if (!statement.key_changes().empty())
    NoteKeyChanges(statement, reply.rows > 0 || connection.rows_matched() > 0);
  // A SELECT INTO reports its row as changed.
  tally.rows_returned += reply.rows;
  (statement.role() == StatementRole::kReads ? tally.rows_returned : tally.rows_changed) +=
      connection.rows_changed();
  if (statement.role() == StatementRole::kCalls) {
    ++tally.calls;
    // A procedure's results come before a last reply that has none.
    if (reply.statements == 1 && !connection.had_result()) return 0;
  } else if (!statement.is_lookup()) {
    return 0;
  }
  ++tally.lookups;
  if (reply.rows == 0 && (!statement.is_lookup() || connection.rows_matched() == 0)) {
    ++tally.empty_lookups;
  } else if (!plan_.has_found_row[number]) {
    plan_.has_found_row[number] = true;
  }
  return 0;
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
                            : client_.connection().LastError(last_sql_);
}

Failure TransactionRunner::FailureAt(size_t line, const ServerError& error) const {
  if (line == 0) return Failure("{}", error.what());
  return Failure("line {} of {}: {}", line, plan_.mix.origin, error.what());
}

}  // namespace mtbench
