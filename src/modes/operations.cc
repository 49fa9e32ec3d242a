#include "modes/alter/schema_change.h"
#include "modes/backup/dump_tools.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/tenant_script.h"
#include "mtbench/flags/arguments.h"
#include "mtbench/flags/flag.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/steps/load.h"
#include "mtbench/steps/traffic.h"
#include "mtbench/tenant/tenant_session.h"

namespace mtbench {

// What --meanwhile can name.

namespace {

enum class OperationName { kSignUp, kMigrate, kScrape, kBackup };
constexpr Choices<OperationName, 4> kOperationNames{{"signup", "migrate", "scrape", "backup"}};

std::set<OperationName> NamedOperations(const Arguments& arguments) {
  std::set<OperationName> named;
  for (const std::string& list : arguments.All(kMeanwhileFlag)) {
    for (const std::string& word : Split(list, ',')) {
      const std::optional<OperationName> name = kOperationNames.Find(Trim(word));
      if (!name) throw arguments.Wrong(kMeanwhileFlag, "one or more of " + kOperationNames.List());
      named.insert(*name);
    }
  }
  return named;
}

template <typename Value>
Flag<Value> ForMigration(const Flag<Value>& flag) {
  return flag.OnlyWith("--meanwhile migrate", [](const Arguments& given) {
    return NamedOperations(given).contains(OperationName::kMigrate);
  });
}

// An added column is instant on most servers, and would show little.
const auto kMeanwhileAlterFlag = ForMigration(kAlterFlag.WithDefault(Change::kAddIndex));
const auto kMeanwhileAlterSqlFlag = ForMigration(kAlterSqlFlag);
const auto kMeanwhileMigrationFlag = ForMigration(kMigrationFlag);

Phase Repeating(Trial& trial, std::string unit, Login login,
                const std::vector<std::string>& statements) {
  const auto make_step = [statements, admin = trial.node().endpoint()](Client& client,
                                                                       size_t /*worker*/) -> Step {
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

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {InSchema(kDropSchemaSql, spec.DraftName())};
  }

  void Prepare(Trial& trial) const override { ChooseLayout(trial); }

  Phase Begin(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    std::vector<std::string> statements = DraftContentsSql(spec, trial.node().info());
    statements.push_back(InSchema(kDropSchemaSql, spec.DraftName()));
    statements.push_back(InSchema(CreateSchemaSql(spec.TemplateOf(0)), spec.DraftName()));
    return Repeating(trial, "tenant", Login::kOfCatalog, statements);
  }
};

// What monitoring asks for. It finds the scratch schema too, as it would find a tenant that comes
// and goes.
class Scrapes : public Operation {
 public:
  std::string name() const override { return kOperationNames.Name(OperationName::kScrape); }
  Needs needs() const override { return {.trusts_mark = true}; }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {fmt::format(
        "SELECT table_schema, table_name, table_rows, data_length, index_length FROM "
        "information_schema.tables WHERE table_schema RLIKE '^{}_([0-9]+|mtbench_draft)$'",
        spec.prefix)};
  }

  Phase Begin(Trial& trial) const override {
    return Repeating(trial, "scan", Login::kAdmin, SampleSql(trial.spec(), trial.node().info()));
  }
};

void RefuseTakenRowNames(const Operations& operations, const WorkloadScript& script) {
  std::vector<std::string> taken = NamesOf(operations);
  taken.emplace_back(kAlone);
  for (const WorkloadTransaction& transaction : script.preview().transactions) {
    if (std::ranges::count(taken, transaction.name) == 0) continue;
    throw UsageError("cannot use {}: line {}: --meanwhile has a row named {} too; rename this one",
                     script.origin(), transaction.line, transaction.name);
  }
}

}  // namespace

std::vector<const AnyFlag*> OperationFlags() {
  return {&kMeanwhileFlag, &kMeanwhileAlterFlag, &kMeanwhileAlterSqlFlag, &kMeanwhileMigrationFlag};
}

Operations ReadOperations(const Arguments& arguments, const Load& load) {
  using enum OperationName;
  const std::set<OperationName> named = NamedOperations(arguments);
  Operations operations;
  if (named.contains(kSignUp)) operations.push_back(std::make_shared<SignUps>());
  if (named.contains(kMigrate))
    operations.push_back(std::make_shared<SchemaChange>(arguments, kMeanwhileAlterFlag));
  if (named.contains(kScrape)) operations.push_back(std::make_shared<Scrapes>());
  if (named.contains(kBackup)) operations.push_back(std::make_shared<Dump>());
  const auto* application = std::get_if<Application>(&load.work);
  if (!operations.empty() && application != nullptr && application->script)
    RefuseTakenRowNames(operations, *application->script);
  return operations;
}

}  // namespace mtbench
