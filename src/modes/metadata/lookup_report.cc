#include "modes/metadata/lookup_report.h"

#include <algorithm>

#include "mtbench/steps/impact.h"

namespace mtbench {
namespace {

constexpr FindingKind kSqlOfQuery{"sql", "SQL", "{sql}"};
constexpr FindingKind kLookups{"lookups", "Latency", ""};
constexpr FindingKind kLookup{
    "lookup", "", "{name:<22} p50 {p50:>8}  max {max:>8}  {runs:>6} runs  {rows:>5} rows"};
constexpr FindingKind kLookupCancelled{"lookup_cancelled", "", "{name:<22} {reason}, cancelled",
                                       Severity::kProblem};
constexpr FindingKind kLookupFailed{"lookup_failed", "", "{name:<22} failed: {reason}",
                                    Severity::kProblem};
constexpr FindingKind kLookupBystander{"bystander", "",
                                       "  bystander max {during} (before: {before})"};
constexpr FindingKind kFastestForm{"fastest_form", "Fastest", "for {question}: {name}"};
constexpr FindingKind kUseFastestForm{
    "use_fastest_form", "",
    "If your application looks tables up, check how. In the test for {question}, the first of "
    "these "
    "forms took {fast}, and the second {slow}.\n{fast_sql}\n{slow_sql}"};

Finding DescribeLookup(const Result& result) {
  if (result.error) {
    return {result.figures.Has(metric::kBudget) ? kLookupCancelled : kLookupFailed,
            {{"name", result.name.phase}, {"reason", *result.error}}};
  }
  const Histogram& latency = result.measurement.latency;
  Finding lookup(kLookup, {{"name", result.name.phase},
                           {"p50", as::Time(latency.Percentile(0.5))},
                           {"max", as::Time(latency.max())},
                           {"runs", as::Count(latency.count())},
                           {"rows", as::Count(result.figures.Find(kRowsReturned).value())}});
  if (const auto during = LongestOfBystander(result, "during")) {
    lookup.With({kLookupBystander,
                 {{"during", as::Micros(*during)},
                  {"before", as::Micros(LongestOfBystander(result, "before").value())}}});
  }
  return lookup.MarkedIf(result.machine_busy());
}

}  // namespace

void LookupReport::Add(const MetadataQuery& query, const std::string& sql, Result& row) {
  row.findings.push_back({kSqlOfQuery, {{"sql", sql}}});
  lines_.push_back(DescribeLookup(row));
  if (!row.error && !query.question.empty())
    forms_[query.question].push_back({row.measurement.latency.Percentile(0.5), query.name, sql});
}

void LookupReport::Conclude(Trial& trial) const {
  Finding lookups = kLookups;
  lookups.details = lines_;
  trial.recorder().Conclude(lookups);

  constexpr int kFactorWorthActing = 10;
  bool has_advised = false;
  for (const auto& [question, forms] : forms_) {
    const auto [fast, slow] = std::ranges::minmax(forms, {}, &Form::median);
    trial.recorder().Conclude({kFastestForm, {{"question", question}, {"name", fast.name}}});
    if (slow.median < kFactorWorthActing * fast.median || std::exchange(has_advised, true))
      continue;
    trial.recorder().Advise({{kUseFastestForm,
                              {{"question", question},
                               {"fast", as::Time(fast.median)},
                               {"slow", as::Time(slow.median)},
                               {"fast_sql", fast.sql},
                               {"slow_sql", slow.sql}}}});
  }
}

}  // namespace mtbench
