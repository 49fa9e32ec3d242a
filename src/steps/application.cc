#include "steps/application.h"

#include <algorithm>

#include "mtbench/base/signals.h"
#include "mtbench/steps/building.h"
#include "mtbench/steps/row_loading.h"
#include "mtbench/tenant/describe_table.h"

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

// Has the server look at a workload's statements, in one schema.
class Rehearsal {
 public:
  // Only in a draft are they also run. That shows what a procedure does, and makes the temporary
  // tables that later statements need.
  Rehearsal(const WorkloadScript& script, const CatalogSpec& spec, const Workbench& place)
      : spec_(spec),
        place_(place),
        is_draft_(place.schema == spec.DraftName()),
        session_(place.server) {
    Connection admin(place.admin);
    const TrafficMix mix = TrafficMix::AsFarAsItFits(
        script.For(admin, place.dialect), script.origin(), spec,
        spec.design ? spec.design->models
                    : std::vector{DescribeTable(session_, place.schema, spec.TableName(0))},
        mistakes_);
    session_.ActAsApplication();
    for (const MixTransaction& transaction : mix.transactions) {
      ThrowIfInterrupted();
      session_.Reopen(place.schema.c_str());
      GoThrough(transaction);
    }
    session_.Close();
  }

  const Mistakes& mistakes() const { return mistakes_; }

 private:
  void GoThrough(const MixTransaction& transaction) {
    const std::vector<uint64_t> zeros(transaction.bounds.size());
    // Whether the session is as the earlier statements would leave it.
    bool is_on_track = is_draft_;
    for (const MixStatement& statement : transaction.statements) {
      std::string buffer(statement.max_size(), ' ');
      const std::string sql = ReplaceAll(statement.Write(buffer.data(), 0, zeros),
                                         QuoteName(spec_.SchemaName(0)), QuoteName(place_.schema));
      is_on_track = Prepare(sql, statement.line()) && is_on_track && Run(sql, statement.line());
      if (!is_on_track && statement.role() == StatementRole::kCalls) return;
    }
  }

  bool Prepare(const std::string& sql, size_t line) {
    constexpr unsigned kCannotBePrepared = 1295;
    session_.Execute(fmt::format("SET @mtbench_sql=CONVERT({} USING utf8mb4)", QuoteBytes(sql)));
    const unsigned error = session_.Send("PREPARE mtbench_tried FROM @mtbench_sql").error;
    if (error == 0 || error == kCannotBePrepared) return true;
    Note(session_.LastError(sql), line);
    return false;
  }

  // The draft has no generated rows, so most errors prove nothing.
  bool Run(const std::string& sql, size_t line) {
    constexpr unsigned kNoSuchRoutine = 1305;
    if (session_.Send(sql).error == 0) return true;
    const ServerError error = session_.LastError(sql);
    if (error.is_fatal() || error.kind() == ErrorKind::kDenied || error.code() == kNoSuchRoutine)
      Note(error, line);
    return false;
  }

  void Note(const ServerError& error, size_t line) {
    if (error.is_fatal()) throw ServerError(error);
    const bool lacks_tenant = error.kind() == ErrorKind::kMissing && !spec_.has_tenants();
    mistakes_.Add(line,
                  fmt::format("line {}: {}{}", line, error.what(),
                              lacks_tenant ? "\n  Give the --tenant that has this table." : ""));
  }

  const CatalogSpec& spec_;
  const Workbench& place_;
  bool is_draft_;
  Connection session_;
  Mistakes mistakes_;
};

// Tables that are all alike need not all be made: those up to the last that the workload names.
CatalogSpec PartInUse(const CatalogSpec& spec, const WorkloadFile& file) {
  if (spec.has_tenants()) return spec;
  CatalogSpec part = spec;
  part.tables = 1;
  for (const WorkloadTransaction& transaction : file.transactions) {
    for (const WorkloadStatement& statement : transaction.statements) {
      for (const SqlToken& token : TokenizeSql(statement.source.sql))
        part.tables = std::max(part.tables, spec.TableNumber(0, token.Unquoted()).value_or(0) + 1);
    }
  }
  return part;
}

// So that drop removes the tables that a workload's procedures and DDL make.
void RecordWhatItMakes(const WorkloadScript& script, const CatalogSpec& spec, Catalog& catalog) {
  Migration made;
  catalog.TryOnTenant(PartInUse(spec, script.preview()), [&](const Workbench& bench) {
    Connection session(bench.server);
    std::vector<SchemaObject> known = ListObjects(session, bench.schema);
    std::ranges::copy(catalog.OwnObjects(), std::back_inserter(known));
    const Rehearsal rehearsal(script, spec, bench);
    std::ranges::copy_if(
        ListObjects(session, bench.schema), std::back_inserter(made.added),
        [&](const SchemaObject& object) { return std::ranges::count(known, object) == 0; });
  });
  if (!made.added.empty()) catalog.BeginMigration(made);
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

void Application::CheckOnPaper(const CatalogSpec& spec) const {
  if (script && HasStudiedTenants(spec))
    TrafficMix::FromFile(script->preview(), script->origin(), spec, spec.design->models);
}

void Application::TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const {
  if (!script) return;
  const auto try_in = [&](const Workbench& place) {
    if (const Rehearsal rehearsal(*script, spec, place); !rehearsal.mistakes().empty())
      throw Refusal("{} rejects {}: {}", dialect.Name(), script->origin(),
                    rehearsal.mistakes().Text());
  };
  // Tables that are there may have had changes that their template lacks.
  if (catalog.inventory()
          .tables.MissingBelow(std::min(spec.tables, spec.tables_per_schema))
          .empty())
    return try_in({catalog.EndpointOf(Login::kTenant), catalog.EndpointOf(Login::kAdmin), dialect,
                   spec.SchemaName(0)});
  catalog.TryOnTenant(PartInUse(spec, script->preview()), try_in);
}

void Application::Furnish(Trial& trial) const {
  BuildCatalog(trial);
  if (script && script->preview().Has(StatementRole::kCalls)) {
    TradeMarksForRecords(trial);
    RecordWhatItMakes(*script, trial.spec(), trial.catalog());
  }
  if (MixOf(*this, trial).uses_generated_rows) LoadRows(trial, 1);
}

TrafficMix MixOf(const Application& application, Trial& trial) {
  const auto& script = application.script;
  if (!script) return TrafficMix::ByDefault(trial.spec(), ModelsOf(trial));
  return TrafficMix::FromFile(script->For(trial.node().admin(), trial.node().info().dialect),
                              script->origin(), trial.spec(), ModelsOf(trial));
}

}  // namespace mtbench
