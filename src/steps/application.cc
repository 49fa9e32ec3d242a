#include "steps/application.h"

#include "mtbench/steps/building.h"
#include "mtbench/steps/row_loading.h"

namespace mtbench {
namespace {

// With its placeholders as they were written.
std::string AsWritten(const WorkloadStatement& statement, const std::vector<Draw>& draws) {
  std::string text;
  for (const auto& [sql, draw] : statement.parts)
    text += sql + (draw ? EscapeTemplate(draws[*draw].text) : "");
  return text;
}

bool HasStudiedTenants(const CatalogSpec& spec) {
  return spec.has_tenants() && !spec.design->is_sketch();
}

}  // namespace

std::vector<std::string> Application::SampleSql(const CatalogSpec& spec) const {
  if (!script) {
    std::vector<std::string> samples = {"SELECT * FROM {schema}.{table} WHERE <a row's key>"};
    if (!spec.has_tenants()) return samples;
    samples.emplace_back("SELECT * FROM {schema}.{table} WHERE <a foreign key> LIMIT 20");
    samples.emplace_back("UPDATE {schema}.{table} SET <a column> WHERE <a row's key>");
    return samples;
  }
  std::vector<std::string> samples;
  for (const WorkloadTransaction& transaction : script->preview().transactions) {
    std::vector<std::string> statements;
    statements.reserve(transaction.statements.size());
    for (const WorkloadStatement& statement : transaction.statements)
      statements.push_back(AsWritten(statement, transaction.draws));
    samples.push_back(fmt::format("-- {}\n{}", transaction.name, Join(statements, ";\n")));
  }
  return samples;
}

void Application::Check(const CatalogSpec& spec) const {
  if (script && HasStudiedTenants(spec))
    TrafficMix::FromFile(script->preview(), script->origin(), spec, spec.design->models);
}

void Application::TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const {
  if (!script || !HasStudiedTenants(spec)) return;
  catalog.TryOnTenant(spec, [&](Connection& session) {
    const TrafficMix mix = TrafficMix::FromFile(script->For(session.endpoint(), dialect),
                                                script->origin(), spec, spec.design->models);
    session.ActAsApplication();
    for (const MixTransaction& transaction : mix.transactions) {
      const std::vector<uint64_t> zeros(transaction.bounds.size());
      for (const MixStatement& statement : transaction.statements) {
        if (!statement.can_be_prepared()) continue;
        std::string buffer(statement.max_size(), ' ');
        const std::string sql =
            ReplaceAll(statement.Write(buffer.data(), 0, zeros), QuoteName(spec.SchemaName(0)),
                       QuoteName(spec.DraftName()));
        session.Execute(fmt::format("SET @sql=CONVERT({} USING utf8mb4)", QuoteBytes(sql)));
        const unsigned error = session.Send("PREPARE tried FROM @sql").error;
        if (constexpr unsigned kCannotBePrepared = 1295; error == 0 || error == kCannotBePrepared)
          continue;
        if (session.LastError(sql).is_fatal()) throw session.LastError(sql);
        throw Refusal("{} rejects line {} of {}: {}", dialect.Name(), statement.line(), mix.origin,
                      session.LastError(sql).what());
      }
    }
  });
}

void Application::Furnish(Trial& trial) const {
  BuildCatalog(trial);
  if (MixOf(*this, trial).uses_generated_rows) LoadRows(trial, 1);
}

TrafficMix MixOf(const Application& application, Trial& trial) {
  const auto& script = application.script;
  if (!script) return TrafficMix::ByDefault(trial.spec(), ModelsOf(trial));
  return TrafficMix::FromFile(script->For(trial.node().endpoint(), trial.node().info().dialect),
                              script->origin(), trial.spec(), ModelsOf(trial));
}

}  // namespace mtbench
