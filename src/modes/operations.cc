#include "modes/operations.h"

#include "modes/dump_tools.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

enum class OperationName { kSignUp, kMigrate, kScrape, kBackup, kMove, kNeighbour };
constexpr Choices<OperationName, 6> kOperationNames{
    {"signup", "migrate", "scrape", "backup", "move", "neighbour"}};

std::set<OperationName> NamedOperations(const Arguments& arguments) {
  std::set<OperationName> named;
  for (const std::string& list : arguments.All(kMeanwhileFlag)) {
    for (const std::string& word : Split(list, ',')) {
      const std::optional<OperationName> name =
          kOperationNames.Find(ReplaceAll(ToLower(Trim(word)), "neighbor", "neighbour"));
      if (!name) throw arguments.Wrong(kMeanwhileFlag, "one or more of " + kOperationNames.List());
      named.insert(*name);
    }
  }
  return named;
}

template <typename Value>
Flag<Value> For(OperationName name, const Flag<Value>& flag) {
  return flag.OnlyWith("--meanwhile " + kOperationNames.Name(name), [name](const Arguments& given) {
    return NamedOperations(given).contains(name);
  });
}

// An added column is instant on most servers, and would show little.
const auto kMeanwhileAlterFlag =
    For(OperationName::kMigrate, kAlterFlag.WithDefault(Change::kAddIndex));
const auto kMeanwhileAlterSqlFlag = For(OperationName::kMigrate, kAlterSqlFlag);
const auto kMeanwhileMigrationFlag = For(OperationName::kMigrate, kMigrationFlag);
const auto kMeanwhileAlterToolFlag = For(OperationName::kMigrate, kAlterToolFlag);
const auto kMeanwhileMoveFlag = For(OperationName::kMove, kMoveByFlag.WithDefault(MoveWay::kDump));
const auto kNeighbourConnectionsFlag =
    For(OperationName::kNeighbour, Flag("neighbour-connections", takes::List(takes::Count(1, 1000)),
                                        8, "On how many connections the noisy neighbour sends"));

Phase Repeating(Trial& trial, std::string unit, Login login, const Strings& statements) {
  const auto make_step = [statements, admin = trial.server().endpoint()](
                             Client& client, size_t /*worker*/) -> Step {
    return [statements, session = TenantSession(client, admin)]() mutable {
      for (const std::string& sql : statements) session.Run(sql);
      return kOneOperation;
    };
  };
  return {.lead = {.unit = std::move(unit), .make_step = make_step, .login = login}};
}

// Makes a tenant and drops it again. That is in the scratch schema, so that no run, however it
// ends, changes the number of tenants.
class SignUps : public Operation {
 public:
  std::string name() const override { return kOperationNames.Name(OperationName::kSignUp); }
  Needs needs() const override {
    return {.privileges = {"CREATE", "DROP", "INSERT"}, .trusts_mark = true};
  }
  bool uses_scratch_schema() const override { return true; }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {InSchema(kDropSchemaSql, spec.ScratchName())};
  }

  void Prepare(Trial& trial) const override { ChooseLayout(trial); }

  Phase Begin(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    Strings statements = ScratchContentsSql(spec, trial.server().info());
    statements.push_back(InSchema(kDropSchemaSql, spec.ScratchName()));
    statements.push_back(InSchema(CreateSchemaSql(spec.TemplateOf(0)), spec.ScratchName()));
    return Repeating(trial, "tenant", Login::kOfCatalog, statements);
  }
};

// What monitoring asks for. It finds the scratch schema too, as it would find any passing tenant.
class Scrapes : public Operation {
 public:
  std::string name() const override { return kOperationNames.Name(OperationName::kScrape); }
  Needs needs() const override { return {.trusts_mark = true}; }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {fmt::format(
        "SELECT table_schema, table_name, table_rows, data_length, index_length FROM "
        "information_schema.tables WHERE table_schema RLIKE '^{}_([0-9]+|mtbench_draft)$'",
        spec.prefix)};
  }

  Phase Begin(Trial& trial) const override {
    return Repeating(trial, "scan", Login::kAdmin, SampleSql(trial.spec()));
  }
};

constexpr FindingKind kNoisyTenant{"neighbour", "Neighbour",
                                   "{schema}, as fast as it can on {connections}"};

// One of the largest tenants sends the load's transactions without a pause.
class Neighbour : public Operation {
 public:
  Neighbour(const Load& load, size_t connections) {
    const auto* given = std::get_if<Workload>(&load.work);
    Workload own = given != nullptr ? *given : Workload();
    own.is_for_singled_out = true;
    own.refills = false;
    own.active.reset();
    own.popularity = {};
    load_ = Load{{.connections = connections, .via = load.pacing.via}, own}.ForSearch();
  }

  std::string name() const override { return kOperationNames.Name(OperationName::kNeighbour); }
  Needs needs() const override {
    return {.privileges = {"SELECT"},
            .trusts_mark = true,
            .spare_connections = connections() + load_.AsPart()->needs().spare_connections,
            .least_tenants = 2};
  }
  Strings SampleSql(const CatalogSpec& spec) const override {
    return is_users() ? Strings() : load_.AsPart()->SampleSql(spec);
  }
  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    RequireOtherTenants(spec, name());
  }

  void Prepare(Trial& trial) const override {
    if (!is_users()) load_.AsPart()->Prepare(trial);
    SingleOutLargest(trial, load_);
  }

  Phase Begin(Trial& trial) const override {
    struct Flood {
      explicit Flood(Topology& topology) : trial(topology, RankShare()) {}

      Trial trial;
      std::unique_ptr<Sender> sender;
    };
    const auto flood = std::make_shared<Flood>(trial.topology());
    Clients& clients = flood->trial.clients();
    while (clients.size() > connections()) clients.pop_back();
    flood->sender = load_.Open(flood->trial);

    Phase phase = flood->sender->Over(0);
    flood->trial.LogIn(phase.lead.login, phase.lead.via);
    phase.lead.clients = {flood, &clients};
    const std::string schema = trial.spec().SchemaName(trial.topology().gate().tenant().value());
    phase.explain = [=, this](Result& row) {
      row.AddFirst(kNoisyTenant("schema"_a = schema,
                                "connections"_a = FormatCountOf(connections(), "connection")));
    };
    return phase;
  }

 private:
  size_t connections() const { return load_.pacing.connections.value(); }
  bool is_users() const { return std::get<Workload>(load_.work).is_users(); }

  Load load_;
};

void RefuseTakenRowNames(const Operations& operations, const WorkloadScript& script) {
  Strings taken = NamesOf(operations);
  taken.emplace_back(kAlone);
  for (const WorkloadTransaction& transaction : script.preview().transactions) {
    if (!Includes(taken, transaction.name)) continue;
    throw UsageError("cannot use {}: line {}: --meanwhile has a row named {} too; rename this one",
                     script.origin(), transaction.line, transaction.name);
  }
}

}  // namespace

void RequireOtherTenants(const CatalogSpec& spec, std::string_view name) {
  if (spec.schemas() > 1) return;
  throw Refusal("{} shows what the other tenants feel, and the catalog has only one; raise --{}",
                name, spec.counts_tenants() ? "tenants" : "tables");
}

FlagList OperationFlags() {
  return {&kMeanwhileFlag,           &kMeanwhileAlterFlag,     &kMeanwhileAlterSqlFlag,
          &kMeanwhileMigrationFlag,  &kMeanwhileAlterToolFlag, &kMeanwhileMoveFlag,
          &kNeighbourConnectionsFlag};
}

Operations ReadOperations(const Arguments& arguments, const Load& load) {
  using enum OperationName;
  const std::set<OperationName> named = NamedOperations(arguments);

  Operations operations;
  if (named.contains(kSignUp)) operations.push_back(std::make_shared<SignUps>());
  if (named.contains(kMigrate))
    operations.push_back(ReadSchemaChange(arguments, kMeanwhileAlterFlag));
  if (named.contains(kScrape)) operations.push_back(std::make_shared<Scrapes>());
  if (named.contains(kBackup)) operations.push_back(std::make_shared<Dump>());
  if (named.contains(kMove))
    operations.push_back(MakeMove(arguments.Get(kMeanwhileMoveFlag), load));
  if (named.contains(kNeighbour))
    operations.push_back(
        std::make_shared<Neighbour>(load, arguments.Get(kNeighbourConnectionsFlag)));
  const auto* reader = FirstWhere(operations, &Operation::needs_stable_tables);
  const auto* writer =
      FirstWhere(operations, [](auto& each) { return each->needs().effect != Effect::kNone; });
  if (reader != nullptr && writer != nullptr)
    throw UsageError("{0} fails if its tables are altered; run {1} and {0} apart",
                     (*reader)->name(), (*writer)->name());
  const auto* workload = std::get_if<Workload>(&load.work);
  if (!operations.empty() && workload != nullptr && workload->script)
    RefuseTakenRowNames(operations, *workload->script);
  return operations;
}

}  // namespace mtbench
