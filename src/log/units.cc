#include "log/units.h"

namespace mtbench {
namespace {

using Role = StatementPurpose::Role;

// A connection is short if it serves one request: it is over within so many seconds, and sends no
// more than so many statements.
constexpr double kLongestRequest = 5;
constexpr size_t kLongestUnit = 10'000;
// In a log of a few seconds, a pool shows in connections that last for over half of it.
constexpr uint64_t kFewStatements = 50;

constexpr uint64_t kMostWaitingBytes = 32 * kMiB;
constexpr size_t kMostIdleSessions = 30'000;
constexpr uint32_t kNoFingerprint = UINT32_MAX;

uint64_t WaitingBytes(const SentStatement& statement) {
  return 2 * sizeof statement + statement.logged.sql.size();
}

bool TurnsAutocommitOn(const SentStatement& setting) {
  const std::string sql = ToLower(setting.logged.sql);
  const size_t value = sql.find_first_not_of(" \t\n:='\"`", sql.rfind("autocommit") + 10);
  const std::string_view text = std::string_view(sql).substr(std::min(value, sql.size()));
  return !text.starts_with('0') && !text.starts_with("off") && !text.starts_with("false");
}

// A connection may have turned autocommit off before the log began. It then ends transactions that
// it never began; and one such may be the rest of a transaction that the log's start has cut.
bool BeganWithoutAutocommit(std::span<const SentStatement> statements) {
  int strays = 0;
  bool has_begun = false;
  for (const SentStatement& each : statements) {
    if (each.purpose.sets_autocommit) break;
    if (each.purpose.role == Role::kBegins) has_begun = true;
    if (each.purpose.role == Role::kEnds && !std::exchange(has_begun, false)) ++strays;
  }
  return strays > 1;
}

// How many of the statements belong to the first transaction, with the settings that lead to it.
size_t LengthOfTransaction(std::span<const SentStatement> statements, bool commits_each) {
  const bool began_so = commits_each;
  bool has_worked = false;
  bool is_open = false;
  int held = 0;
  const size_t most = std::min(statements.size(), kLongestUnit);
  for (size_t at = 0; at < most; ++at) {
    const StatementPurpose& purpose = statements[at].purpose;
    // A pool that turns autocommit off for a transaction turns it on again right after.
    const bool undoes_setting = purpose.sets_autocommit && commits_each != began_so;
    if (has_worked && !is_open && held <= 0 && !purpose.looks_back && !undoes_setting) return at;
    if (purpose.sets_autocommit) {
      commits_each = TurnsAutocommitOn(statements[at]);
      is_open = is_open && !commits_each;
    }
    if (purpose.role == Role::kSetting || purpose.role == Role::kPrelude) continue;
    has_worked = true;
    held += static_cast<int>(purpose.role == Role::kHolds) -
            static_cast<int>(purpose.role == Role::kReleases);
    if (purpose.role == Role::kBegins || !commits_each) is_open = true;
    if (purpose.role == Role::kEnds) is_open = false;
  }
  return most;
}

}  // namespace

void SessionSettings::Apply(Setting setting) {
  std::erase_if(all, [&](const Setting& each) { return each.fingerprint == setting.fingerprint; });
  if (all.size() == kMost) all.pop_back();
  all.push_back(std::move(setting));
}

bool SessionSettings::Cover(const SessionSettings& others) const {
  return std::ranges::all_of(others.all, [&](const Setting& other) {
    return Includes(all, other.fingerprint, &Setting::fingerprint);
  });
}

void UnitCutter::Add(const LogEntry& entry, SentStatement statement) {
  place_ = statement.place;
  time_ = statement.time;
  if (entry.connection == 0 || entry.is_sampled_alone) {
    ++pooled_.statements;
    return take_({{&statement, 1}, {}, entry.connection});
  }
  Session& session = Resume(entry.connection, statement);
  std::vector<SentStatement>& waiting = session.waiting;
  // MySQL also logs what a procedure ran, ahead of its CALL.
  while (statement.purpose.calls && entry.is_time_exact && !waiting.empty() &&
         waiting.back().time > statement.time - statement.seconds) {
    waiting_bytes_ -= WaitingBytes(waiting.back());
    waiting.pop_back();
  }
  waiting_bytes_ += WaitingBytes(statement);
  waiting.push_back(std::move(statement));
  if (waiting.size() == 2 * kLongestUnit) Drain(session, /*is_over=*/false);
  MakeRoom();
}

UnitCutter::Session& UnitCutter::Resume(uint64_t connection, const SentStatement& next) {
  const auto [known, is_new] = by_id_.try_emplace(connection);
  if (is_new) {
    known->second = busy_.insert(busy_.end(), {.id = connection,
                                               .is_pooled = all_pooled_,
                                               .first_place = next.place,
                                               .first_time = next.time});
  }
  Session& session = *known->second;
  busy_.splice(busy_.end(), std::exchange(session.is_idle, false) ? idle_ : busy_, known->second);
  session.last_place = next.place;
  session.last_time = next.time;
  if (++session.statements > kLongestUnit ||
      next.time - next.seconds > session.first_time + kLongestRequest)
    session.is_pooled = true;
  return session;
}

// No log says for sure when a connection ends. One that has been idle for a while is taken for
// over, but is remembered in case it goes on.
void UnitCutter::MakeRoom() {
  const auto is_full = [&] { return waiting_bytes_ > kMostWaitingBytes; };
  while (!busy_.empty() && (is_full() || time_ - busy_.front().last_time > kLongestRequest)) {
    Drain(busy_.front(), /*is_over=*/false);
    busy_.front().is_idle = true;
    idle_.splice(idle_.end(), busy_, busy_.begin());
  }
  while (idle_.size() > kMostIdleSessions || (is_full() && !idle_.empty())) Retire(idle_.begin());
}

void UnitCutter::Drain(Session& session, bool is_over) {
  if (session.statements > kFewStatements &&
      2 * (session.last_place - session.first_place) > place_)
    session.is_pooled = true;
  if (session.is_pooled && session.commits_each && BeganWithoutAutocommit(session.waiting)) {
    session.commits_each = false;
    session.settings.Apply({kNoFingerprint, "SET autocommit=0"});
  }
  std::span<SentStatement> rest = session.waiting;
  while (!rest.empty()) {
    const size_t length =
        session.is_pooled ? LengthOfTransaction(rest, session.commits_each) : rest.size();
    if (session.is_pooled && length == rest.size() && !is_over) break;  // More of it may come.
    Give(session, rest.first(length));
    rest = rest.subspan(length);
  }
  session.waiting = {std::make_move_iterator(rest.begin()), std::make_move_iterator(rest.end())};
  session.waiting.shrink_to_fit();
}

void UnitCutter::Give(Session& session, std::span<SentStatement> statements) {
  std::vector<SessionSettings::Setting> changes;
  for (const SentStatement& each : statements) {
    waiting_bytes_ -= WaitingBytes(each);
    if (each.logged.is_setting) changes.push_back({each.logged.fingerprint, each.logged.sql});
    if (each.purpose.sets_autocommit) session.commits_each = TurnsAutocommitOn(each);
  }
  take_({statements, session.settings, session.id});
  for (SessionSettings::Setting& change : changes) session.settings.Apply(std::move(change));
}

void UnitCutter::Retire(Sessions::iterator session) {
  Drain(*session, /*is_over=*/true);
  (session->is_pooled ? pooled_ : short_).Add(*session);
  by_id_.erase(session->id);
  (session->is_idle ? idle_ : busy_).erase(session);
}

void UnitCutter::EndConnection(uint64_t connection) {
  if (const auto known = by_id_.find(connection); known != by_id_.end()) Retire(known->second);
}

void UnitCutter::Finish(QueryLog& log) {
  while (!idle_.empty()) Retire(idle_.begin());
  while (!busy_.empty()) Retire(busy_.begin());
  log.is_pooled = pooled_.statements > short_.statements;
  log.connections = (log.is_pooled ? pooled_ : short_).MostAtOnce();
}

void UnitCutter::Usage::Add(const Session& session) {
  constexpr size_t kMostChanges = 200'000;
  statements += session.statements;
  Extend(changes, {{session.first_place, 1}, {session.last_place + 1, -1}});
  if (changes.size() >= kMostChanges) MostAtOnce();
}

size_t UnitCutter::Usage::MostAtOnce() {
  std::ranges::sort(changes);
  size_t open = 0;
  for (const auto& [place, change] : changes) {
    open += change;
    most = std::max(most, open);
  }
  changes.clear();
  return most;
}

}  // namespace mtbench
