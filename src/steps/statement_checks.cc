#include "steps/statement_checks.h"

#include "mtbench/sql/fingerprint.h"

namespace mtbench {

bool Inspector::Wants(size_t tenant_class, const MixStatement& statement) const {
  constexpr uint64_t kEnoughRuns = 30;
  constexpr Duration kEnoughTime = 2s;
  const StatementCheck* check = checks_.Find(tenant_class, statement.fingerprint);
  return check == nullptr ||
         (check->runs + check->failures < kEnoughRuns && check->time < kEnoughTime);
}

bool Inspector::Wants(const MixTransaction& transaction) const {
  if (checks_.shown_classes.contains(transaction.tenant_class)) return false;
  return std::ranges::any_of(transaction.statements, [&](const MixStatement& statement) {
    return Wants(transaction.tenant_class, statement);
  });
}

void Inspector::Before(size_t tenant_class, const MixStatement& statement, std::string_view sql) {
  check_ = Wants(tenant_class, statement) ? &checks_.all[{tenant_class, statement.fingerprint}]
                                          : nullptr;
  if (check_ == nullptr) return;
  logged_ = statement.replay.logged;
  // A server that sees that there is no such row tells no more than that.
  if (!Contains(check_->plan, ": ") && HasPlan(mix_.fingerprints[statement.fingerprint]))
    check_->plan = PlanOf(session_, dialect_, sql);
  examined_before_ = ExaminedSoFar();
  if (examined_before_ && !examined_by_looking_) {
    const uint64_t first = *std::exchange(examined_before_, ExaminedSoFar());
    examined_by_looking_ = Less(examined_before_.value_or(0), first);
  }
  began_ = Clock::now();
}

void Inspector::After(const Reply& reply) {
  if (check_ == nullptr) return;
  check_->time += Clock::now() - began_;
  if (reply.error != 0) {
    ++check_->failures;
    check_->error = reply.error;
    check_->error_kind = session_.LastErrorKind();
    return;
  }
  ++check_->runs;
  check_->rows_returned += reply.rows;
  if (logged_ != nullptr) {
    check_->logged_rows_returned += logged_->rows_returned;
    check_->logged_rows_examined += logged_->rows_examined;
  }
  if (const auto after = ExaminedSoFar(); after && examined_before_)
    check_->rows_examined = check_->rows_examined.value_or(0) +
                            Less(*after, *examined_before_ + examined_by_looking_.value_or(0));
}

bool HasPlan(std::string_view fingerprint) {
  const std::string_view verb = fingerprint.substr(0, fingerprint.find_first_of(" /"));
  return Fingerprint(fingerprint).names_table &&
         (IsOneOf(verb, {"update", "delete"}) || Contains(fingerprint, "select"));
}

std::string PlanOf(Connection& session, const Dialect& dialect, std::string_view sql) {
  std::vector<Strings> rows;
  session.ForEachRowUnless({}, fmt::format("EXPLAIN FORMAT=TRADITIONAL {}", sql),
                           [&](Connection::Row row) { rows.emplace_back(row.begin(), row.end()); });
  return DescribePlan(rows, dialect.explains_partitions());
}

std::string DescribePlan(const std::vector<Strings>& explained, bool has_partitions) {
  constexpr size_t kTable = 2;
  const size_t access = has_partitions ? 4 : 3;
  const size_t index = access + 2;
  Strings steps;
  for (const Strings& row : explained) {
    if (row.size() <= index) continue;
    const auto has = [&](size_t cell) { return !row[cell].empty() && row[cell] != "NULL"; };
    if (!has(access)) {
      steps.emplace_back(Contains(row.back(), "optimized away") ? "by an index alone"
                                                                : "reads no table");
      continue;
    }
    std::string& step = steps.emplace_back(fmt::format("{}: {}", row[kTable], row[access]));
    if (has(index)) step += " by " + row[index];
    for (const std::string_view extra : {"temporary", "filesort"}) {
      if (Contains(row.back(), fmt::format("Using {}", extra))) step += fmt::format(", {}", extra);
    }
  }
  return Join(steps, "; ");
}

std::string ShownFingerprint(const TrafficMix& mix, const StatementChecks& checks,
                             uint32_t fingerprint) {
  const std::string& text = mix.fingerprints[fingerprint];
  for (size_t tenant_class = 0; tenant_class < mix.activity.size(); ++tenant_class) {
    const StatementCheck* check = checks.Find(tenant_class, fingerprint);
    if (check != nullptr && !check->is_hopeless()) return text;
  }
  if (mix.activity.empty()) return text;  // It is from no log.
  size_t end = text.find_first_of("=<>?");
  for (const char* word : {" values", " like ", " in ", " in(", " between "})
    end = std::min(end, text.find(word));
  if (text.starts_with("call ")) end = text.find('(');
  return end == std::string::npos ? text : std::string(Trim(text.substr(0, end))) + " ...";
}

std::string Abridged(std::string_view fingerprint) {
  constexpr size_t kLongest = 100;
  constexpr size_t kLongestColumns = 30;
  std::string text(fingerprint);
  const size_t from = text.find(" from ");
  if (text.size() > kLongest && text.starts_with("select ") && from != std::string::npos &&
      from > kLongestColumns)
    text = "select ..." + text.substr(from);
  return text.size() > kLongest ? text.substr(0, kLongest - 3) + "..." : text;
}

}  // namespace mtbench
