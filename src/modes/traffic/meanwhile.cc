#include "modes/traffic/meanwhile.h"

#include <atomic>

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/tenant_script.h"
#include "mtbench/tenant/tenant_session.h"

namespace mtbench {
namespace {

const auto kMeanwhileFlag =
    Flag("meanwhile", takes::Text("signup,migrate,scrape"),
         "What goes on beside the traffic; --mode traffic first measures that alone")
        .Repeated();
// An added column is instant on most servers, and would show little.
const auto kMeanwhileAlterFlag = kAlterFlag.WithDefault(Change::kAddIndex);

using Chore = Meanwhile::Chore;
constexpr Choices<Chore, 3> kChores{{"signup", "migrate", "scrape"}};

constexpr Metric kGoesOn{"meanwhile_{}", Unit::kFlag, Better::kNeither, "{} goes on"};

// What monitoring asks for. It finds the draft too, as it would find a tenant that comes and goes.
std::string ScrapeSql(const CatalogSpec& spec) {
  return fmt::format(
      "SELECT table_schema, table_name, table_rows, data_length, index_length FROM "
      "information_schema.tables WHERE table_schema RLIKE '^{}_([0-9]+|mtbench_draft)$'",
      spec.prefix);
}

// In the draft, so that no run, however it ends, changes the number of tenants.
std::vector<std::string> SignUpAndRemovalSql(Trial& trial) {
  std::vector<std::string> statements = DraftContentsSql(trial.spec(), trial.node().info());
  statements.push_back(InSchema(kDropSchemaSql, trial.spec().DraftName()));
  statements.push_back(InSchema(CreateSchemaSql(trial.spec()), trial.spec().DraftName()));
  return statements;
}

Activity Repeating(Trial& trial, std::string unit, Login login,
                   const std::vector<std::string>& statements) {
  const auto make_step = [statements, admin = trial.node().endpoint()](Client& client,
                                                                       size_t /*worker*/) -> Step {
    return [statements, session = TenantSession(client, admin)]() mutable {
      for (const std::string& sql : statements) session.Run(sql);
      return kOneOperation;
    };
  };
  return {.unit = std::move(unit), .make_step = make_step, .login = login};
}

// One chore at work. It marks the lines of the series in which it went on.
class ChoreAtWork : public Observer {
 public:
  ChoreAtWork(std::string name, Activity activity, Trial& trial)
      : name_(std::move(name)), activity_(std::move(activity)) {
    activity_.clients = std::make_shared<Clients>();
    activity_.clients->emplace_back(trial.EndpointOf(activity_.login), Connection::Batching::kOff);
  }

  SideActivity AsSide(Meanwhile::Until until) {
    Activity watched = activity_;
    watched.make_step = [this](Client& client, size_t worker) -> Step {
      return [this, step = activity_.make_step(client, worker)] {
        const StepResult result = step();
        is_done_ = result.finished;
        return result;
      };
    };
    return {watched, [this](const Measurement& own, Result&) { measured_ = own; },
            until == Meanwhile::Until::kMigrated && activity_.operations.has_value()};
  }

  void Sample(const Snapshot& /*so_far*/, Figures& line) override {
    line.Set(kGoesOn, std::exchange(was_done_, is_done_) ? 0 : 1, {name_});
  }

  void Record(Trial& trial, const Result& traffic, const Labels& labels) {
    measured_.machine = traffic.measurement.machine;
    measured_.machine.server = {};  // Its share is not known.
    Result& row = trial.Record(name_, activity_.unit, measured_, labels);
    row.summarised = traffic.summarised;
    row.threads = 1;
    row.errors = activity_.clients->front().TakeErrors();
    if (measured_.operations == 0) row.error = "it did not get to its first step within --time";
  }

 private:
  std::string name_;
  Activity activity_;
  std::atomic<bool> is_done_{false};
  bool was_done_ = false;  // At the last line.
  Measurement measured_;
};

}  // namespace

Meanwhile::Meanwhile(const Arguments& arguments) {
  for (const std::string& list : arguments.All(kMeanwhileFlag)) {
    for (const std::string& name : Split(list, ',')) {
      const std::optional<Chore> chore = kChores.Find(Trim(name));
      if (!chore) throw arguments.Wrong(kMeanwhileFlag, "one or more of " + kChores.List());
      chores_.insert(*chore);
    }
  }
  if (chores_.contains(Chore::kMigrate))
    change_ = SchemaChange::Read(arguments, kMeanwhileAlterFlag);
}

std::vector<const AnyFlag*> Meanwhile::FlagsAfter(std::vector<const AnyFlag*> own) {
  own.insert(own.end(), {&kMeanwhileFlag, &kMeanwhileAlterFlag, &kAlterSqlFlag, &kMigrationFlag});
  return own;
}

std::vector<std::string> Meanwhile::names() const {
  std::vector<std::string> names;
  names.reserve(chores_.size());
  for (const Chore chore : chores_) names.push_back(kChores.Name(chore));
  return names;
}

Needs Meanwhile::needs() const {
  Needs needs = change_ ? change_->needs() : Needs();
  needs.spare_connections = chores_.size();
  if (chores_.contains(Chore::kSignUp))
    needs.privileges.insert(needs.privileges.end(), {"CREATE", "DROP", "INSERT"});
  return needs;
}

Labels Meanwhile::RowLabels() const {
  Labels labels;
  if (!empty()) labels.emplace_back("meanwhile", Join(names(), "+"));
  if (change_) labels.emplace_back("alter", change_->label());
  return labels;
}

std::vector<std::string> Meanwhile::SampleSql(const CatalogSpec& spec) const {
  std::vector<std::string> samples;
  if (chores_.contains(Chore::kSignUp))
    samples.push_back(InSchema(kDropSchemaSql, spec.DraftName()));
  if (change_) samples.push_back(change_->SampleSql(spec));
  if (chores_.contains(Chore::kScrape)) samples.push_back(ScrapeSql(spec));
  return samples;
}

void Meanwhile::RefuseTakenNames(const WorkloadScript& script) const {
  if (empty()) return;
  std::vector<std::string> taken = names();
  taken.emplace_back(kAlone);
  for (const WorkloadTransaction& transaction : script.preview().transactions) {
    if (std::count(taken.begin(), taken.end(), transaction.name) == 0) continue;
    throw UsageError("cannot use {}: line {}: --meanwhile has a row named {} too; rename this one",
                     script.origin(), transaction.line, transaction.name);
  }
}

void Meanwhile::Check(const CatalogSpec& spec) const {
  if (change_) change_->Check(spec);
}

void Meanwhile::Furnish(Trial& trial) const {
  if (chores_.contains(Chore::kSignUp))
    trial.catalog().ChooseLayout(trial.spec(), trial.node().globals());
  if (change_) change_->Furnish(trial);
}

Activity Meanwhile::ActivityOf(Chore chore, Trial& trial) const {
  if (chore == Chore::kSignUp)
    return Repeating(trial, "tenant", Login::kOfCatalog, SignUpAndRemovalSql(trial));
  if (chore == Chore::kScrape)
    return Repeating(trial, "scan", Login::kAdmin, {ScrapeSql(trial.spec())});
  return change_->Begin(trial).lead;
}

Result& Meanwhile::Measure(Trial& trial, Phase traffic, Until until,
                           const std::function<void(Result&)>& explain) const {
  std::vector<std::shared_ptr<ChoreAtWork>> at_work;
  for (const Chore chore : chores_) {
    at_work.push_back(
        std::make_shared<ChoreAtWork>(kChores.Name(chore), ActivityOf(chore, trial), trial));
    traffic.beside.push_back(at_work.back()->AsSide(until));
    traffic.observers.push_back(at_work.back());
  }
  traffic.fills_disk = traffic.fills_disk || migrates();

  Result* result = nullptr;
  const auto measure = [&] {
    result = &trial.Measure(traffic);
    explain(*result);
    if (result->error) return;
    for (const auto& chore : at_work) chore->Record(trial, *result, traffic.labels);
  };
  if (chores_.contains(Chore::kSignUp)) {
    trial.catalog().UseWorkbench(Login::kOfCatalog, std::nullopt,
                                 [&](const Workbench& /*draft*/) { measure(); });
  } else {
    measure();
  }
  return *result;
}

}  // namespace mtbench
