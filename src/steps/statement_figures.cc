#include "steps/traffic_plan.h"

namespace mtbench {
namespace {

constexpr FindingKind kStatements{"statements", "Statements",
                                  " time     count      p50      p99   rows examined"};
constexpr FindingKind kStatement{"statement", "",
                                 "{share:>5} {count:>9} {p50:>8} {p99:>8} {rows:>6} "
                                 "{examined:>8}\n  {fingerprint}[\n  plan: {plan}]"};

void AddKnown(std::vector<Fact>& facts, FactName name, std::optional<double> number) {
  if (number) facts.push_back(name = as::Number(*number));
}

std::optional<double> MeanExamined(const StatementCheck* check) {
  if (check == nullptr || !check->rows_examined) return std::nullopt;
  return Ratio(*check->rows_examined, check->runs);
}

// From MariaDB's lines, of which the first has the names of the columns.
std::string DescribeLoggedPlan(std::string_view lines) {
  std::vector<Strings> rows;
  for (const std::string& line : Split(Trim(lines), '\n')) rows.push_back(Split(Trim(line), '\t'));
  return rows.empty() ? "" : DescribePlan({rows.begin() + 1, rows.end()}, /*has_partitions=*/false);
}

// Puts together what the timed phase, the checks and the log say of one fingerprint.
class StatementReport {
 public:
  StatementReport(const TrafficPlan& plan, const std::vector<const LoggedSchema*>& schemas,
                  uint32_t fingerprint)
      : plan_(plan), fingerprint_(fingerprint), tally_(plan.statement_tallies[fingerprint].get()) {
    if (tally_ != nullptr) tally_->latency.AddTo(latency_ = tally_->latency_elsewhere);
    for (size_t i = 0; i < plan.spec.classes().size(); ++i)
      AddClass(i, i < schemas.size() ? schemas[i] : nullptr);
  }

  bool is_known() const { return !classes_.empty(); }
  const Histogram& latency() const { return latency_; }
  std::pair<Duration, double> cost() const { return {latency_.total(), logged_.seconds}; }

  StatementFacts Facts(Duration of_all) const {
    std::vector<Fact> facts = {"fingerprint"_a = Shown(), "count"_a = latency_.count(),
                               "time_share"_a = as::Share(Ratio(latency_.total(), of_all))};
    if (latency_.count() > 0)
      Extend(facts, {"mean_us"_a = as::Micros(Ratio(Micros(latency_.total()), latency_.count())),
                     "p50_us"_a = latency_.Percentile(0.5), "p99_us"_a = latency_.Percentile(0.99),
                     "max_us"_a = latency_.max(), "rows_returned"_a = MeanOf(tally_->rows_returned),
                     "rows_changed"_a = MeanOf(tally_->rows_changed)});
    AddKnown(facts, "rows_examined"_a, examined());
    facts.push_back("plan"_a = plan_text_);
    if (plan_.log != nullptr) AddLogged(facts, logged_);
    return {facts, classes_};
  }

  Breakdown::Statements Cost(Duration of_all) const {
    const std::string text = Shown();
    return {.fingerprint = Abridged(text),
            .time_share = Ratio(latency_.total(), of_all),
            .alone = alone_,
            .rows_returned = MeanOf(tally_->rows_returned).value,
            .rows_examined = examined(),
            .plan = plan_text_,
            .tenant_class = plan_.spec.classes().size() > 1 ? costliest_class_ : "",
            .reads_metadata = text.starts_with("show ") || Contains(text, "information_schema")};
  }

  Finding Line(Duration of_all) const {
    return kStatement("share"_a = as::Share(Ratio(latency_.total(), of_all)),
                      "count"_a = latency_.count(), "p50"_a = latency_.Percentile(0.5),
                      "p99"_a = latency_.Percentile(0.99), "rows"_a = MeanOf(tally_->rows_returned),
                      "examined"_a = IfKnown(examined(), as::Number, "-"),
                      "fingerprint"_a = Abridged(Shown()), "plan"_a = plan_text_);
  }

 private:
  std::string Shown() const { return ShownFingerprint(plan_.mix, *plan_.checks, fingerprint_); }
  Quantity MeanOf(uint64_t sum) const { return as::Number(Ratio(sum, latency_.count())); }
  std::optional<double> examined() const {
    return examined_runs_ > 0 ? std::optional(examined_ / examined_runs_) : std::nullopt;
  }

  void AddLogged(std::vector<Fact>& facts, const LogTotals& logged) const {
    facts.push_back("logged_count"_a = as::Count(logged.statements));
    if (!plan_.log->has_rows()) return;
    Extend(facts,
           {"logged_rows_returned"_a = as::Number(Ratio(logged.rows_returned, logged.statements)),
            "logged_rows_examined"_a = as::Number(Ratio(logged.rows_examined, logged.statements))});
  }

  void AddClass(size_t tenant_class, const LoggedSchema* schema) {
    const StatementCheck* check = plan_.checks->Find(tenant_class, fingerprint_);
    const uint64_t count = tally_ == nullptr ? 0 : tally_->by_class[tenant_class].load();
    const bool is_logged = schema != nullptr && schema->by_fingerprint.contains(fingerprint_);
    if (check == nullptr && count == 0 && !is_logged) return;
    std::vector<Fact>& facts = classes_.emplace_back();
    facts = {"class"_a = plan_.spec.classes()[tenant_class].name, "count"_a = count};
    const std::optional<double> examined = MeanExamined(check);
    if (check != nullptr && check->runs > 0) {
      Extend(facts, {"checked_runs"_a = check->runs,
                     "rows_returned"_a = as::Number(Ratio(check->rows_returned, check->runs))});
      AddKnown(facts, "rows_examined"_a, examined);
      facts.push_back("plan"_a = check->plan);
      // The plan that is shown is that of the class in which it does the most.
      if (plan_text_.empty() || examined > most_examined_) {
        plan_text_ = check->plan;
        costliest_class_ = plan_.spec.classes()[tenant_class].name;
        alone_ = check->time / (check->runs + check->failures);
      }
      most_examined_ = std::max(most_examined_, examined);
    }
    examined_ += examined.value_or(0) * static_cast<double>(count);
    examined_runs_ += examined ? static_cast<double>(count) : 0;
    if (!is_logged) return;
    const auto& [totals, logged_plan] = schema->by_fingerprint.at(fingerprint_);
    logged_ += totals;
    AddLogged(facts, totals);
    if (!logged_plan.empty()) facts.push_back("logged_plan"_a = DescribeLoggedPlan(logged_plan));
    if (const auto cause = ExplainDifference(plan_, tenant_class, fingerprint_))
      facts.push_back("differs"_a = *cause);
  }

  const TrafficPlan& plan_;
  uint32_t fingerprint_;
  const StatementTally* tally_;
  Histogram latency_;
  std::vector<std::vector<Fact>> classes_;
  LogTotals logged_;
  double examined_ = 0;
  double examined_runs_ = 0;
  std::optional<double> most_examined_;
  std::string plan_text_;
  std::string costliest_class_;
  Duration alone_{};
};

}  // namespace

void AddStatements(const TrafficPlan& plan, Breakdown& breakdown) {
  constexpr size_t kMostShown = 5;
  std::vector<const LoggedSchema*> schemas;
  if (plan.log != nullptr) schemas = TrafficOf(*plan.log, plan.spec).schemas;
  std::multimap<std::pair<Duration, double>, StatementReport, std::greater<>> costliest_first;
  Duration of_all{};
  for (uint32_t fingerprint = 0; fingerprint < plan.mix.fingerprints.size(); ++fingerprint) {
    const StatementReport report(plan, schemas, fingerprint);
    if (report.is_known()) costliest_first.emplace(report.cost(), report);
    of_all += report.latency().total();
  }
  Finding table(kStatements);
  for (const auto& [cost, report] : costliest_first) {
    breakdown.facts.push_back(report.Facts(of_all));
    if (report.latency().count() == 0) continue;
    breakdown.statements.push_back(report.Cost(of_all));
    if (table.details.size() < kMostShown) table.With(report.Line(of_all));
  }
  if (!table.details.empty()) breakdown.tables.push_back(table);
}

}  // namespace mtbench
