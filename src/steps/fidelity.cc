#include "steps/traffic_plan.h"

namespace mtbench {
namespace {

constexpr Metric kLoggedEntries{"logged_entries", kCount, kNeither, "entries in the log"};
constexpr Metric kLoggedStatements{"logged_statements", kCount, kNeither, "statements in the log"};
constexpr Metric kReplayedShare{"replayed_share", kShare, kHigher, "statements replayed"};
constexpr Metric kFidelity{"fidelity", kShare, kHigher, "fidelity"};
constexpr Metric kLoggedReturned{"logged_rows_returned_per_op", kNumber, kNeither,
                                 "rows returned/op in the log"};
constexpr Metric kLoggedExamined{"logged_rows_examined_per_op", kNumber, kNeither,
                                 "rows examined/op in the log"};

constexpr FindingKind kLogReplayed{"log", "Log",
                                   "{share} of the {statements} statements{whose} are replayed"};
constexpr FindingKind kLogOmits{"log_omits", "", "left out: {statements} ({reason})"};
constexpr FindingKind kOtherTenants{"other_tenants", "",
                                    "the log's other tenants ({schemas}, with {statements} "
                                    "statements) count toward the rates only"};
constexpr FindingKind kFidelityFound{"fidelity", "Fidelity",
                                     "{fidelity}: for that share of the log's statement time, the "
                                     "twin returns and examines as many rows as production"};
constexpr FindingKind kDiffers{"differs", "",
                               "{share} of the time, in {class}: {fingerprint}\n  {cause}"};
constexpr FindingKind kOmittedTime{"omitted_time", "",
                                   "{share} of the time is in what was left out"};
constexpr FindingKind kMoreDiffer{"more_differ", "",
                                  "and {count} more, which mtbench-run.json has with --out"};
constexpr auto kNoFidelity =
    CaveatKind("no_fidelity", "Fidelity", "unknown, since {reason}", "{remedy}");

constexpr auto kLowFidelity = WarningKind("unlike_production", "{objection}");
constexpr auto kLoneStatements = WarningKind("lone_statements",
                                             "the log has a sample of single statements, so they "
                                             "are replayed without their transactions and settings",
                                             "record it with log_slow_rate_type=session");
constexpr auto kStrangers = WarningKind("other_applications",
                                        "{share} of the log's statements ran in schemas that are "
                                        "like no class, such as {schema}; the twin lacks that load",
                                        "add them to --tenant");
constexpr auto kIdleClass = WarningKind(
    "idle_class", "the log has nothing on {class}, so the tenants of that class are idle");

constexpr double kLeastFidelity = 0.9;

bool AreAlike(double twin, double logged) {
  return std::abs(twin - logged) <= 10 || (twin <= 2 * logged && logged <= 2 * twin);
}

std::string ExplainError(const StatementCheck& check) {
  constexpr unsigned kUnknownColumn = 1054;
  constexpr unsigned kDuplicateKey = 1062;
  constexpr unsigned kSyntaxError = 1064;
  constexpr unsigned kNoSuchRoutine = 1305;
  std::string_view cause =
      "it may have failed in production too, or the server's version or settings differ";
  if (check.error_kind == ErrorKind::kMissing || check.error == kUnknownColumn ||
      check.error == kNoSuchRoutine) {
    cause = "the dump lacks a table, a column or a routine that it names";
  } else if (check.error == kDuplicateKey) {
    cause = "a unique value repeats that cannot be made fresh, such as the argument of a procedure";
  } else if (check.error_kind == ErrorKind::kRowRejected) {
    cause = "a constraint rejects its values; if the dump is older than the log, take a new one";
  } else if (check.error_kind == ErrorKind::kDenied) {
    cause = "it needs more than the privileges on its own schema";
  } else if (check.error == kSyntaxError) {
    cause = "this server cannot read it; is it the same version as production?";
  }
  return fmt::format("error {} in {} of {}: {}", check.error, FormatCount(check.failures),
                     FormatCountOf(check.failures + check.runs, "run"), cause);
}

struct Difference {
  double seconds;
  size_t tenant_class;
  uint32_t fingerprint;
  std::string cause;
};

// The log's statements on the classes, by what became of them.
struct Ledger {
  LogTotals all;
  double replayed = 0;                     // Statements.
  double reproduced = 0;                   // Seconds.
  std::map<std::string, double> left_out;  // Statements, by the reason.
  double omitted_seconds = 0;
  std::vector<Difference> differences;
};

void Book(const TrafficPlan& plan, const LoggedSchema& schema, size_t tenant_class,
          Ledger& ledger) {
  for (const auto& [fingerprint, logged] : schema.by_fingerprint) {
    const LogTotals& totals = logged.totals;
    const StatementCheck* check = plan.checks->Find(tenant_class, fingerprint);
    const bool is_unfit = plan.mix.unfit.contains({tenant_class, fingerprint});
    ledger.all += totals;
    if (is_unfit || check == nullptr || check->is_hopeless()) {
      const char* reason = check == nullptr ? "too rare for the sample" : "fail in the twin";
      ledger.left_out[is_unfit ? kOmissions.Name(Omission::kOutside) : reason] += totals.statements;
    } else {
      ledger.replayed += totals.statements;
    }
    const auto cause = ExplainDifference(plan, tenant_class, fingerprint);
    if (!cause) ledger.reproduced += totals.seconds;
    if (cause && totals.statements > 0)
      ledger.differences.push_back({totals.seconds, tenant_class, fingerprint, *cause});
  }
}

Finding DescribeReplay(const QueryLog& log, const ClassTraffic& traffic, const Ledger& ledger) {
  const bool has_others = traffic.other_tenants + traffic.strangers.size() > 0;
  Finding finding =
      kLogReplayed("share"_a = as::Share(Ratio(ledger.replayed, ledger.all.statements)),
                   "statements"_a = as::Count(ledger.all.statements),
                   "whose"_a = has_others ? " on the classes" : "");
  for (const auto& [reason, statements] : ledger.left_out) {
    if (statements > 0)
      finding.With(
          kLogOmits("statements"_a = as::Count(std::ceil(statements)), "reason"_a = reason));
  }
  if (traffic.other_tenants > 0) {
    const double of_strangers = SumOf(traffic.strangers, &LoggedSchema::all).statements;
    finding.With(kOtherTenants(
        "schemas"_a = FormatCountOf(traffic.other_tenants, "schema"),
        "statements"_a = as::Count(log.all().statements - ledger.all.statements - of_strangers)));
  }
  return finding;
}

Finding DescribeFidelity(const Fidelity& fidelity, const TrafficPlan& plan, Ledger& ledger) {
  const QueryLog& log = *plan.log;
  constexpr size_t kMostShown = 5;
  Finding finding =
      fidelity.share
          ? kFidelityFound("fidelity"_a = as::Fine(*fidelity.share))
          : kNoFidelity(
                "reason"_a = log.has_rows()
                                 ? "this server does not tell the rows that a statement examines"
                                 : "a general log has no rows to compare with",
                "remedy"_a =
                    log.has_rows() ? "turn its performance_schema on" : "record a slow log");
  std::ranges::stable_sort(ledger.differences, std::greater(), &Difference::seconds);
  const auto share = [&](double seconds) -> Fact::Value {
    if (!log.has_rows()) return "some";
    return as::Share(Ratio(seconds, ledger.all.seconds));
  };
  for (const Difference& each :
       std::span(ledger.differences).first(std::min(kMostShown, ledger.differences.size())))
    finding.With(kDiffers(
        "share"_a = share(each.seconds), "class"_a = plan.spec.classes()[each.tenant_class].name,
        "fingerprint"_a = Abridged(ShownFingerprint(plan.mix, *plan.checks, each.fingerprint)),
        "cause"_a = each.cause));
  if (ledger.differences.size() > kMostShown)
    finding.With(kMoreDiffer("count"_a = ledger.differences.size() - kMostShown));
  if (ledger.omitted_seconds > 0.001 * ledger.all.seconds)
    finding.With(kOmittedTime("share"_a = share(ledger.omitted_seconds)));
  return finding;
}

// `likeness` is the fidelity, or what is known of it.
std::optional<std::string> ObjectionTo(const QueryLog& log, const Fidelity& fidelity,
                                       double likeness) {
  if (log.has_only_slow_statements()) return log.ExplainOnlySlow();
  if (likeness >= kLeastFidelity) return std::nullopt;
  return fmt::format(
      "the twin is unlike production: {}, and it takes {}. Mend what is listed under Log and "
      "Fidelity",
      fidelity.share ? fmt::format("its fidelity is {:.3f}", likeness)
                     : fmt::format("it reproduces at most {:.3f} of the log", likeness),
      kLeastFidelity);
}

void AddDoubts(const QueryLog& log, const CatalogSpec& spec, const ClassTraffic& traffic,
               Fidelity& fidelity) {
  if (fidelity.objection)
    fidelity.doubts.push_back(kLowFidelity("objection"_a = *fidelity.objection));
  if (log.is_sampled_alone) fidelity.doubts.emplace_back(kLoneStatements);
  if (!traffic.strangers.empty())
    fidelity.doubts.push_back(kStrangers(
        "share"_a = as::Share(SumOf(traffic.strangers, &LoggedSchema::all).statements /
                              fidelity.logged_statements),
        "schema"_a = std::ranges::max(traffic.strangers, {}, &LoggedSchema::units)->name));
  for (size_t i = 0; i < traffic.schemas.size(); ++i) {
    const std::string& name = spec.classes()[i].name;
    if (traffic.schemas[i] == nullptr && !log.statements_per_second.contains(name))
      fidelity.doubts.push_back(kIdleClass("class"_a = name));
  }
}

}  // namespace

std::optional<std::string> ExplainDifference(const TrafficPlan& plan, size_t tenant_class,
                                             uint32_t fingerprint) {
  if (plan.mix.unfit.contains({tenant_class, fingerprint}))
    return "it names another schema, a file or a loaded function, and is left out";
  const StatementCheck* check = plan.checks->Find(tenant_class, fingerprint);
  if (check == nullptr) return "it is too rare for the sample of the log, and is left out";
  if (check->failures > 0) return ExplainError(*check);
  if (!plan.log->has_rows()) return std::nullopt;
  const auto compare = [&](const char* verb, uint64_t twin, uint64_t logged,
                           std::string_view cause) -> std::optional<std::string> {
    if (AreAlike(Ratio(twin, check->runs), Ratio(logged, check->runs))) return std::nullopt;
    return fmt::format(
        "it {} {} rows, against {} in the log: {}", verb, FormatNumber(Ratio(twin, check->runs)),
        FormatNumber(Ratio(logged, check->runs)),
        plan.has_generated_rows() ? "the rows are generated; give --tenant a dump with real ones"
                                  : cause);
  };
  if (auto cause = compare(
          "returns", check->rows_returned, check->logged_rows_returned,
          plan.log->is_masked ? "the mask has changed what it finds, or the dump is of another time"
                              : "the dump is of another time or of another customer"))
    return cause;
  if (!check->rows_examined) return std::nullopt;
  return compare(
      "examines", *check->rows_examined, check->logged_rows_examined,
      fmt::format("production has other statistics, indexes or sizes, or another version{}",
                  check->plan.empty() ? "" : "\n  its plan here is " + check->plan));
}

Fidelity MeasureFidelity(const TrafficPlan& plan, uint64_t tenants) {
  const QueryLog& log = *plan.log;
  const CatalogSpec& spec = plan.spec;
  const ClassTraffic traffic = TrafficOf(log, spec);
  const std::vector<uint64_t> counts = spec.CountClasses(tenants);
  Ledger ledger;
  LogTotals of_tenants;
  double units = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const LoggedSchema* schema = traffic.schemas[i];
    if (schema == nullptr || counts[i] == 0) continue;
    Book(plan, *schema, i, ledger);
    const double own = traffic.units[i] * static_cast<double>(counts[i]);
    of_tenants += schema->in_units.Times(own / schema->units);
    units += own;
  }
  for (const auto& [reason, totals] : traffic.omitted) {
    ledger.all += totals;
    ledger.omitted_seconds += totals.seconds;
    ledger.left_out[kOmissions.Name(reason)] += totals.statements;
  }

  Fidelity fidelity{.logged_entries = log.entries,
                    .logged_statements = log.all().statements,
                    .replayed_share = Ratio(ledger.replayed, ledger.all.statements)};
  double likeness = fidelity.replayed_share;
  if (log.has_rows()) {
    fidelity.rows_returned_per_unit = Ratio(of_tenants.rows_returned, units);
    fidelity.rows_examined_per_unit = Ratio(of_tenants.rows_examined, units);
    if (ledger.all.seconds > 0) likeness = ledger.reproduced / ledger.all.seconds;
    const auto knows_examined = [](auto& each) {
      return each.second.runs == 0 || each.second.rows_examined;
    };
    if (std::ranges::all_of(plan.checks->all, knows_examined)) fidelity.share = likeness;
  }
  fidelity.objection = ObjectionTo(log, fidelity, likeness);
  fidelity.findings = {DescribeReplay(log, traffic, ledger),
                       DescribeFidelity(fidelity, plan, ledger)};
  AddDoubts(log, spec, traffic, fidelity);
  return fidelity;
}

void Fidelity::SetIn(Figures& figures) const {
  figures.Set(kLoggedEntries, logged_entries);
  figures.Set(kLoggedStatements, logged_statements);
  figures.Set(kReplayedShare, replayed_share);
  figures.Set(kFidelity, share);
  figures.Set(kLoggedReturned, rows_returned_per_unit);
  figures.Set(kLoggedExamined, rows_examined_per_unit);
}

}  // namespace mtbench
