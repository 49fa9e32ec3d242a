#include "mtbench/steps/tenant_by_tenant.h"

#include "mtbench/engine/work_queue.h"

namespace mtbench {
namespace {

constexpr FindingKind kTenantPace{"tenant_pace", "Tenants",
                                  "{rate} a second, with {tables} tables each"};

// `serve` gets a worker's runner, its client and a tenant.
template <typename Serve>
Activity EachTenant(Trial& trial, const IndexSet& tenants, const TenantScript& script,
                    Serve serve) {
  const auto queue = std::make_shared<WorkQueue>(tenants, 1, trial.clients().size());
  return {.make_step = [=, runner = TenantScriptRunner(trial.spec(), script)](
                           Client& client, size_t /*worker*/) -> Step {
    return [serve, queue, &client, own = runner, cursor = WorkQueue::Cursor(*queue)]() mutable {
      const std::optional<uint64_t> tenant = cursor.Next();
      return tenant ? serve(own, client, *tenant) : kFinished;
    };
  }};
}

}  // namespace

TenantScriptRunner::TenantScriptRunner(const CatalogSpec& spec, const TenantScript& script)
    : tables_per_schema_(spec.tables_per_schema) {
  Statements statements;
  for (const auto& [role, sql] : script) {
    const SqlTemplate& added = statements.emplace_back(role, spec.Template(sql)).second;
    buffer_.resize(std::max(buffer_.size(), added.max_size()));
  }
  statements_ = std::make_shared<Statements>(std::move(statements));
}

uint32_t TenantScriptRunner::Run(Client& client, uint64_t tenant) {
  constexpr int kMostRestarts = 3;
  Progress progress;
  Progress committed;
  for (int restarts = 0; progress.statements < statements_->size();) {
    if (!client.connection().is_in_transaction()) committed = progress;
    try {
      SendNext(client, tenant, progress);
      continue;
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kTransient || !client.connection().is_in_transaction() ||
          ++restarts > kMostRestarts) {
        throw;
      }
    }
    client.Run("ROLLBACK");
    ++client.errors().retries;
    progress = committed;
  }
  return progress.tables;
}

void TenantScriptRunner::SendNext(Client& client, uint64_t tenant, Progress& progress) {
  using enum TenantStatement::Role;
  const auto& [role, statement] = (*statements_)[progress.statements++];
  const std::string_view sql(buffer_.data(),
                             statement.Write(buffer_.data(), tenant * tables_per_schema_, tenant));
  if (role == kMakesTable || role == kMakesOther) {
    const bool is_new = client.RunUnless(ErrorKind::kAlreadyExists, sql);
    progress.was_begun = progress.was_begun || !is_new;
    if (is_new && role == kMakesTable) ++progress.tables;
  } else if (role == kSeeksRows) {
    progress.has_rows = progress.was_begun && client.Run(sql) > 0;
  } else if (role == kPlain || !progress.has_rows) {
    client.Run(sql);
  }
}

Phase SignUps(Trial& trial, const IndexSet& tenants, bool reconnect) {
  const auto sign_up = [reconnect](TenantScriptRunner& runner, Client& client, uint64_t tenant) {
    if (reconnect) client.connection().Reopen();
    return StepResult{.succeeded = runner.Run(client, tenant)};
  };
  return {
      .title = "Creating tenants",
      .lead = EachTenant(trial, tenants, SignUpScript(trial.spec(), trial.node().info()), sign_up),
      .fills_disk = true};
}

Phase Migrations(Trial& trial, const Migration& migration) {
  const auto migrate = [](TenantScriptRunner& runner, Client& client, uint64_t tenant) {
    runner.Run(client, tenant);
    client.connection().Reopen();
    return kOneOperation;
  };
  const uint64_t tenants = trial.spec().schemas();
  Activity lead =
      EachTenant(trial, IndexSet::FirstOf(tenants), MigrationScript(migration), migrate);
  lead.unit = "tenant";
  lead.operations = tenants;
  return {.title = "Migrating tenants", .lead = lead, .fills_disk = true};
}

void CountInTenants(const CatalogSpec& spec, Result& result) {
  if (!spec.has_tenants() || result.error) return;
  const double rate = Ratio(result.measurement.PerSecond(), spec.tables_per_schema);
  result.figures.Set(kTenantRate, rate);
  result.findings.insert(
      result.findings.begin(),
      {kTenantPace, {{"rate", as::Rate(rate)}, {"tables", as::Count(spec.tables_per_schema)}}});
}

void ConcludePace(const Row& row, const FindingKind& in_tables, const FindingKind& in_tenants,
                  Conclusions& conclusions) {
  const std::optional<double> rate = row.Typical(kTenantRate);
  conclusions.AddPace(row, rate ? in_tenants : in_tables);
  if (rate) conclusions.headlines.back().finding.facts.push_back({"tenants", as::Rate(*rate)});
}

}  // namespace mtbench
