#include "mtbench/steps/tenant_by_tenant.h"

#include "mtbench/engine/work_queue.h"

namespace mtbench {
namespace {

constexpr FindingKind kTenantPace{"tenant_pace", "Tenants",
                                  "{rate} a second, with {tables} tables each"};

// `serve` gets a worker's runner, its client and a tenant.
template <typename Serve>
Activity EachTenant(Trial& trial, const IndexSet& tenants, const TenantScriptRunner& runner,
                    Serve serve) {
  const auto queue = std::make_shared<WorkQueue>(tenants, 1, trial.clients().size());
  return {.make_step = [=](Client& client, size_t /*worker*/) -> Step {
    return [serve, queue, &client, own = runner, cursor = WorkQueue::Cursor(*queue)]() mutable {
      const std::optional<uint64_t> tenant = cursor.Next();
      return tenant ? serve(own, client, *tenant) : kFinished;
    };
  }};
}

}  // namespace

TenantScriptRunner::TenantScriptRunner(Trial& trial, const TenantScript& script, IndexSet own) {
  Shared shared{trial.spec(), trial.node(), std::move(own)};
  for (const auto& [role, sql, needs_admin] : script) {
    shared.statements.push_back({role, needs_admin, shared.spec.Template(sql)});
    buffer_.resize(std::max(buffer_.size(), shared.statements.back().sql.max_size()));
  }
  shared_ = std::make_shared<Shared>(std::move(shared));
}

uint32_t TenantScriptRunner::Run(Client& client, uint64_t tenant) {
  constexpr int kMostRestarts = 3;
  if (!session_) session_.emplace(client, shared_->node.endpoint());
  Progress progress;
  Progress committed;
  for (int restarts = 0; progress.statements < shared_->statements.size();) {
    if (!client.connection().is_in_transaction()) committed = progress;
    try {
      SendNext(tenant, progress);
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

void TenantScriptRunner::SendNext(uint64_t tenant, Progress& progress) {
  using enum TenantStatement::Role;
  const auto& [role, needs_admin, statement] = shared_->statements[progress.statements++];
  const std::string_view sql(
      buffer_.data(), statement.Write(buffer_.data(), shared_->spec.FirstTableOf(tenant), tenant));
  if (needs_admin) {
    session_->admin().RunUnless(ErrorKind::kAlreadyExists, sql);
  } else if (role == kSeeksRows) {
    progress.has_rows = progress.was_begun && session_->client().Run(sql) > 0;
  } else if (role == kPlain || role == kAddsRows) {
    if (role == kPlain || !progress.has_rows) session_->Run(sql);
  } else if (session_->RunUnless(ErrorKind::kAlreadyExists, sql)) {
    if (role == kMakesTable) ++progress.tables;
  } else {
    if (role == kMakesSchema) RequireOwn(tenant);
    progress.was_begun = true;
  }
}

// The last statement of a killed run can have made it after the inventory was taken.
void TenantScriptRunner::RequireOwn(uint64_t tenant) {
  const auto& [spec, node, own, statements] = *shared_;
  if (!own.Contains(tenant) &&
      !ListContainers(session_->admin().connection(), node.dialect(), spec).marked.Contains(tenant))
    throw NameWasTaken(spec.SchemaName(tenant));
}

Phase SignUps(Trial& trial, const IndexSet& tenants, const IndexSet& own_schemas, bool reconnect) {
  const auto sign_up = [reconnect](TenantScriptRunner& runner, Client& client, uint64_t tenant) {
    if (reconnect) client.connection().Reopen();
    return StepResult{.succeeded = runner.Run(client, tenant)};
  };
  return {.title = "Creating tenants",
          .lead = EachTenant(trial, tenants,
                             {trial, SignUpScript(trial.spec(), trial.node().info()), own_schemas},
                             sign_up),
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
      EachTenant(trial, IndexSet::FirstOf(tenants), {trial, MigrationScript(migration)}, migrate);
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
