#include "modes/upgrade/breakage.h"

namespace mtbench {
namespace {

constexpr Metric kLockedOut{"accounts_locked_out", kCount, kLower, "accounts locked out"};
constexpr Metric kSignUpFails{"sign_up_fails", kFlag, kLower, "new tenants cannot be made"};
constexpr Metric kCompared{"statements_compared", kCount, kNeither, "statements compared"};
constexpr Metric kFailed{"statements_failed", kCount, kLower, "statements that fail"};
constexpr Metric kResultsChanged{"results_changed", kCount, kLower, "results changed"};
constexpr Metric kResultsUnknown{"results_unknown", kCount, kNeither, "results not comparable"};
constexpr Metric kPlansChanged{"plans_changed", kCount, kLower, "plans changed"};
constexpr Metric kSlower{"statements_slower", kCount, kLower, "statements that got slower"};

constexpr auto kPluginGone =
    ProblemKind("plugin_gone", "Accounts", "cannot log in, since their plugin is gone: {accounts}",
                "give them another first, with ALTER USER ... IDENTIFIED WITH");
constexpr auto kNoSignUps = ProblemKind(
    "sign_up_fails", "Sign-ups", "the new server rejects a new tenant of class {class}: {error}");
constexpr FindingKind kStatementsCompared{
    "statements_compared", "Compared",
    "{statements} on {older} and {newer}[, without {unrun} that the older one rejects]"
    "[\nthe results of {unknown} vary by themselves, or follow a write that failed]"};
constexpr auto kFailing = ProblemKind("statements_failed", "Fail", "{count} on the newer server:");
constexpr auto kOtherResults = ProblemKind("results_changed", "Other results", "{count}:");
constexpr auto kOtherPlans = CaveatKind("plans_changed", "Other plans", "{count}:");
constexpr auto kSlowerOnes = CaveatKind("statements_slower", "Slower", "{count}:");
constexpr FindingKind kListed{"statement", "", "[line {line}: ]{abridged}\n  {change}"};

constexpr FindingKind kBreaks{
    "upgrade_statements", "",
    "Of {all} statements, {failed} fail after the upgrade, {results} give another result, {plans} "
    "have another plan, and {slower} are slower."};
constexpr FindingKind kLocksOut{"plugin_gone", "", "The upgrade locks out {count} account(s)."};
constexpr FindingKind kEndsSignUps{"sign_up_fails", "",
                                   "After the upgrade, new tenants cannot be made as before."};

std::set<std::string> KeywordsOf(Server& server) {
  std::set<std::string> words;
  server.admin().ForEachRowUnless({}, "SELECT word FROM information_schema.keywords",
                                  [&](Connection::Row row) { words.insert(ToLower(row[0])); });
  return words;
}

// Puts into words how a statement has changed. Each gives an empty text if it has not in that way.
class ChangeWording {
 public:
  ChangeWording(bool is_log, Server& older, Server& newer) : is_log_(is_log) {
    if (const std::set<std::string> known = KeywordsOf(older); !known.empty())
      std::ranges::set_difference(KeywordsOf(newer), known, std::back_inserter(new_keywords_));
  }

  std::string OfFailure(const ComparedStatement& statement) const {
    constexpr unsigned kSyntaxError = 1064;
    if (!statement.failure) return "";
    const std::string error = fmt::format("error {}", statement.failure->code());
    const bool may_have_values = is_log_ || statement.fingerprint.starts_with("call ");
    if (statement.failure->code() != kSyntaxError)
      return may_have_values ? error : error + ": " + statement.failure->message();
    const Strings words = Filter(new_keywords_, [&](const std::string& word) {
      return Contains(statement.fingerprint, word) && HasWord(statement.fingerprint, word);
    });
    if (words.empty()) return error + ": the server cannot read it";
    return fmt::format("{}: {} is a keyword now; put it in backticks", error, Join(words, " or "));
  }

  static std::string OfResult(const ComparedStatement& statement) {
    const auto [before, after] = statement.rows;
    if (statement.result == Likeness::kSame) return "";
    if (statement.result == Likeness::kOtherOrder) return "the same rows, in another order";
    if (before == after) return "other values in " + FormatCountOf(after, "row");
    return fmt::format("{} in place of {}", FormatCountOf(after, "row"), FormatCount(before));
  }

  static std::string OfPlan(const ComparedStatement& statement) {
    if (!statement.plans) return "";
    return fmt::format("was {}\n  now {}", statement.plans->front(), statement.plans->back());
  }

  static std::string OfTime(const ComparedStatement& statement) {
    if (!statement.is_slower()) return "";
    const auto mean = [&](Duration sum) {
      return FormatMicros(Ratio(Micros(sum), statement.timed));
    };
    return fmt::format("{} in place of {}", mean(statement.time[1]), mean(statement.time[0]));
  }

 private:
  static bool HasWord(std::string text, const std::string& word) {
    std::ranges::replace_if(text, std::not_fn(IsWordByte), ' ');
    return Includes(Split(text, ' '), word);
  }

  bool is_log_;
  Strings new_keywords_;
};

// A line of a workload file is known, and a log has none.
Fact::Value UnlessZero(uint64_t number) { return number == 0 ? "" : std::to_string(number); }

void List(const std::vector<ComparedStatement>& statements, const Metric& metric,
          const FindingKind& kind, const std::function<std::string(const ComparedStatement&)>& word,
          Result& row) {
  Findings listed;
  for (const ComparedStatement& each : statements) {
    if (const std::string change = word(each); !change.empty())
      listed.push_back(kListed("line"_a = UnlessZero(each.line), "abridged"_a = each.abridged,
                               "fingerprint"_a = each.fingerprint, "change"_a = change));
  }
  row.figures.Set(metric, listed.size());
  if (listed.empty()) return;
  row.Add(kind("count"_a = FormatCountOf(listed.size(), "statement")));
  row.findings.back().details = std::move(listed);
}

Endpoint TenantLoginOf(Server& copy, const std::string& prefix) {
  return Catalog(copy.admin(), copy.info(), prefix).EndpointOf(Login::kTenant);
}

}  // namespace

LockedOutAccounts FindLockedOutAccounts(Connection& admin) {
  const Strings active = admin.Column(
      "SELECT LOWER(plugin_name) FROM information_schema.plugins WHERE plugin_status='ACTIVE'");
  LockedOutAccounts accounts;
  for (const Strings& row : admin.Rows("SELECT user, host, plugin FROM mysql.user WHERE plugin<>'' "
                                       "AND user NOT LIKE 'mysql.%'")) {
    if (!Includes(active, ToLower(row[2]))) accounts[Account{row[0], row[1]}.Sql()] = row[2];
  }
  return accounts;
}

void ReportLockedOutAccounts(const LockedOutAccounts& before, Server& upgraded, Result& downtime) {
  Strings named;
  for (const auto& [account, plugin] : FindLockedOutAccounts(upgraded.admin())) {
    if (account.starts_with(fmt::format("`{}", TenantLogin::kAccountStem))) {
      upgraded.admin().Execute("DROP USER " + account);
    } else if (!before.contains(account)) {
      named.push_back(fmt::format("{} ({})", account, plugin));
    }
  }
  downtime.figures.Set(kLockedOut, named.size());
  if (!named.empty()) downtime.Add(kPluginGone("accounts"_a = Join(named, ", ")));
}

void TrySignUps(Trial& upgraded, Result& downtime) {
  if (!upgraded.spec().counts_tenants()) return;
  Server& server = upgraded.server();
  Catalog catalog(server.admin(), server.info(), upgraded.spec().prefix);
  downtime.figures.Set(kSignUpFails, 0);
  for (const CatalogSpec& sample : upgraded.spec().Samples()) {
    try {
      InScratchTenant(catalog, sample, [](const ScratchSchema& /*scratch*/) {});
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      downtime.figures.Set(kSignUpFails, 1);
      downtime.Add(kNoSignUps("class"_a = sample.classes()[0].name, "error"_a = error.what()));
    }
  }
}

void ReportStatements(StatementComparison& comparison, bool is_log, Server& older,
                      Trial& upgraded) {
  Server& newer = upgraded.server();
  const std::string& prefix = upgraded.spec().prefix;
  std::vector<ComparedStatement> all;
  const auto compare = [&] {
    all = comparison.Run({older, TenantLoginOf(older, prefix)},
                         {newer, TenantLoginOf(newer, prefix)});
  };
  Result& row = upgraded.Time({.name = "statements",
                               .title = "Running the statements on both versions",
                               .work = compare,
                               .is_profiled = false});
  const size_t unrun = std::erase_if(all, std::not_fn(std::mem_fn(&ComparedStatement::has_run)));
  if (all.empty()) {
    row.error = "the older server rejects every statement; --mode traffic shows why";
    throw Failure("{}", *row.error);
  }
  const auto unknown = std::ranges::count_if(all, [](const ComparedStatement& each) {
    return !each.has_same_result && !each.failure && each.result == Likeness::kSame;
  });
  row.figures.Set(kCompared, all.size());
  row.figures.Set(kResultsUnknown, unknown);
  row.AddFirst(
      kStatementsCompared("statements"_a = FormatCountOf(all.size(), "statement"),
                          "older"_a = older.dialect().Name(), "newer"_a = newer.dialect().Name(),
                          "unrun"_a = UnlessZero(unrun), "unknown"_a = UnlessZero(unknown)));

  const ChangeWording wording(is_log, older, newer);
  List(all, kFailed, kFailing, std::bind_front(&ChangeWording::OfFailure, &wording), row);
  List(all, kResultsChanged, kOtherResults, ChangeWording::OfResult, row);
  List(all, kPlansChanged, kOtherPlans, ChangeWording::OfPlan, row);
  List(all, kSlower, kSlowerOnes, ChangeWording::OfTime, row);
}

void ConcludeBreakage(const Row& row, Conclusions& conclusions) {
  if (row.Typical(kLockedOut) > 0)
    conclusions.AddHeadline(row, kLocksOut("count"_a = row.Usual(kLockedOut)));
  if (row.Typical(kSignUpFails) > 0) conclusions.AddHeadline(row, kEndsSignUps);
  if (!row.Typical(kCompared)) return;
  conclusions.AddHeadline(
      row, kBreaks("all"_a = row.Usual(kCompared), "failed"_a = row.Usual(kFailed),
                   "results"_a = row.Usual(kResultsChanged), "plans"_a = row.Usual(kPlansChanged),
                   "slower"_a = row.Usual(kSlower)));
}

}  // namespace mtbench
