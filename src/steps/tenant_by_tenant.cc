#include "mtbench/steps/tenant_by_tenant.h"

#include "mtbench/engine/work_queue.h"

namespace mtbench {
namespace {

constexpr FindingKind kTenantPace{"tenant_pace", "Tenants",
                                  "{rate} a second, with {tables} tables each"};

}  // namespace

ScriptRunner::ScriptRunner(const CatalogSpec& spec, const Node& node,
                           const std::vector<TenantScript>& scripts, IndexSet own) {
  Shared shared{spec, node, std::move(own)};
  for (const TenantScript& script : scripts) {
    std::vector<Prepared>& prepared = shared.scripts.emplace_back();
    for (const auto& [role, sql, needs_admin] : script) {
      prepared.push_back({role, needs_admin, spec.Template(sql)});
      buffer_.resize(std::max(buffer_.size(), prepared.back().sql.max_size()));
    }
  }
  shared_ = std::make_shared<Shared>(std::move(shared));
}

uint32_t ScriptRunner::Run(uint64_t table) {
  constexpr int kMostRestarts = 3;
  Client& client = session_->client();
  const uint64_t schema = shared_->spec.SchemaOf(table);
  const std::vector<Prepared>& script = shared_->scripts[shared_->spec.numbering().ClassOf(schema)];
  Progress progress;
  Progress committed;
  for (int restarts = 0; progress.statements < script.size();) {
    if (!client.connection().is_in_transaction()) committed = progress;
    try {
      Send(script[progress.statements++], table, schema, progress);
      continue;
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kTransient || !client.connection().is_in_transaction() ||
          ++restarts > kMostRestarts)
        throw;
    }
    client.Run("ROLLBACK");
    ++client.errors().retries;
    progress = committed;
  }
  return progress.tables;
}

void ScriptRunner::Send(const Prepared& statement, uint64_t table, uint64_t schema,
                        Progress& progress) {
  using enum TenantStatement::Role;
  const auto& [role, needs_admin, text] = statement;
  const std::string_view sql(buffer_.data(), text.Write(buffer_.data(), table, schema));
  if (needs_admin) {
    admin().RunUnless(ErrorKind::kAlreadyExists, sql);
  } else if (role == kSeeksRows) {
    progress.has_rows = progress.was_begun && session_->client().Run(sql) > 0;
  } else if (role == kPlain || role == kAddsRows) {
    if (role == kPlain || !progress.has_rows) session_->Run(sql);
  } else if (session_->RunUnless(ErrorKind::kAlreadyExists, sql)) {
    if (role == kMakesTable) ++progress.tables;
  } else {
    // The last statement of a killed run can have made a schema after the inventory was taken.
    const auto& [spec, node, own, scripts] = *shared_;
    if (role == kMakesSchema && !own.Contains(schema) &&
        !ListContainers(admin().connection(), node.dialect(), spec).marked.Contains(schema)) {
      throw NameWasTaken(spec.SchemaName(schema));
    }
    progress.was_begun = true;
  }
}

Client& ScriptRunner::admin() {
  Client& own = session_->client();
  return own.connection().endpoint().user == shared_->node.endpoint().user ? own
                                                                           : session_->admin();
}

IndexSet FirstOfTheirSchemas(const CatalogSpec& spec, const IndexSet& tables) {
  IndexSet firsts;
  for (auto table = tables.NextFrom(0); table;
       table = tables.NextFrom(spec.FirstTableOf(spec.SchemaOf(*table) + 1)))
    firsts.Append(spec.FirstTableOf(spec.SchemaOf(*table)));
  return firsts;
}

void CountInTenants(const CatalogSpec& spec, Result& result) {
  if (!spec.counts_tenants() || result.error) return;
  const double rate = Ratio(result.measurement.PerSecond(), spec.tables_per_schema());
  result.figures.Set(kTenantRate, rate);
  result.findings.insert(
      result.findings.begin(),
      {kTenantPace, {{"rate", as::Rate(rate)}, {"tables", as::Count(spec.tables_per_schema())}}});
}

void ConcludePace(const Row& row, const FindingKind& in_tables, const FindingKind& in_tenants,
                  Conclusions& conclusions) {
  const std::optional<double> rate = row.Typical(kTenantRate);
  conclusions.AddPace(row, rate ? in_tenants : in_tables);
  if (rate) conclusions.headlines.back().finding.facts.push_back({"tenants", as::Rate(*rate)});
}

}  // namespace mtbench
