#include "mtbench/steps/walk.h"

#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

enum class Items { kTables, kSchemas };

Phase Walk(Trial& trial, std::string title, const std::shared_ptr<WorkQueue>& queue, Items items,
           const AnySql& any_sql, TableAction action, bool reconnect) {
  const TableNumbering* numbering = &trial.spec().numbering();
  const auto* text = std::get_if<std::string_view>(&any_sql);
  const TableSql sql =
      text != nullptr ? TableSql(trial.spec(), *text) : std::get<TableSql>(any_sql);
  const auto make_step = [=, action = std::move(action)](Client& client,
                                                         size_t /*worker*/) -> Step {
    return
        [=, &client, cursor = WorkQueue::Cursor(*queue), writer = StatementWriter(sql)]() mutable {
          const std::optional<uint64_t> item = cursor.Next();
          if (!item) return kFinished;
          if (reconnect) client.connection().Reopen();
          const std::string_view statement = items == Items::kSchemas
                                                 ? writer.For(numbering->FirstTableOf(*item), *item)
                                                 : writer.For(*item, *item + 1);
          return action(client, statement) ? kOneOperation : kNoOperation;
        };
  };
  return {.title = std::move(title), .lead = {.operations = queue->size(), .make_step = make_step}};
}

constexpr FindingKind kTenantPace{"tenant_pace", "Tenants",
                                  "{rate} a second, with {tables} tables each"};

}  // namespace

bool Send(Client& client, std::string_view sql) {
  client.Run(sql);
  return true;
}

bool FindOneRow(Client& client, std::string_view sql) {
  if (const uint32_t rows = client.Run(sql); rows != 1)
    throw Failure("expected one row and got {}; is somebody else changing the tables?\n  in: {}",
                  rows, RedactStatement(sql));
  return true;
}

TableAction SendUnless(ErrorKind expected) {
  return
      [expected](Client& client, std::string_view sql) { return client.RunUnless(expected, sql); };
}

Phase EachTable(Trial& trial, std::string title, IndexSet tables, const AnySql& sql,
                TableAction action, const WalkOptions& options, RankShare share) {
  const uint64_t all = tables.size();
  Phase phase = Walk(trial, std::move(title), QueueOfTables(trial, std::move(tables), share),
                     Items::kTables, sql, std::move(action), options.reconnect);
  phase.lead.operations = all;
  return phase;
}

std::shared_ptr<WorkQueue> QueueOfTables(Trial& trial, IndexSet tables, RankShare share) {
  const CatalogSpec& spec = trial.spec();
  const auto end_of_schema = [&spec](uint64_t table) {
    return spec.FirstTableOf(spec.SchemaOf(table) + 1);
  };
  const size_t workers = share.ranks > 1 ? trial.workers() : trial.clients().size();
  const auto queue = std::make_shared<WorkQueue>(std::move(tables), end_of_schema,
                                                 spec.counts_tenants() ? 1 : workers);
  queue->KeepShare(share, workers);
  return queue;
}

Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, const AnySql& sql,
                 TableAction action) {
  Phase phase = Walk(trial, std::move(title), std::make_shared<WorkQueue>(schemas), Items::kSchemas,
                     sql, std::move(action), false);
  phase.lead.unit = "schema";
  return phase;
}

Phase AsAdmin(Phase phase) {
  phase.lead.login = Login::kAdmin;
  return phase;
}

void ChooseLayout(Trial& trial) {
  ChooseLayout(trial.spec(), trial.server().dialect(), trial.server().globals());
}

void SuspendForeignKeys(Trial& trial, Phase& phase) {
  const auto check = [&trial](bool on) {
    for (Client& client : trial.clients()) client.connection().CheckForeignKeys(on);
  };
  phase.observers.insert(phase.observers.begin(),
                         Observe({std::bind_front(check, false), std::bind_front(check, true)}));
}

void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options) {
  phase.observers.push_back(ObserveSyncCounters(trial.server()));
  if (options.bystander) AddBystander(trial, phase);
}

ScriptRunner::ScriptRunner(const CatalogSpec& spec, const Server& server,
                           const std::vector<TenantScript>& scripts, IndexSet own) {
  Shared shared{spec, server, std::move(own)};
  for (const TenantScript& script : scripts) {
    std::vector<Prepared>& prepared = shared.scripts.emplace_back();
    for (const auto& [role, sql, needs_admin] : script) {
      prepared.push_back({role, needs_admin, spec.Template(sql)});
      buffer_.resize(std::max(buffer_.size(), prepared.back().sql.max_size()));
    }
  }
  shared_ = std::make_shared<Shared>(std::move(shared));
}

uint32_t ScriptRunner::Run(uint64_t table, const Sender& send) {
  constexpr int kMostRestarts = 3;
  Client& client = session_->client();
  const auto [schema, definition, tenant_class] = shared_->spec.numbering().PlaceOf(table);
  const std::vector<Prepared>& script = shared_->scripts[tenant_class];
  // A table of a series takes one statement, and a million of them should cost no more than that.
  if (script.size() == 1 && script[0].role == TenantStatement::Role::kMakesTable) {
    const std::string_view sql(buffer_.data(), script[0].sql.Write(buffer_.data(), table, schema));
    return client.RunUnless(ErrorKind::kAlreadyExists, sql) ? 1 : 0;
  }
  Progress progress;
  Progress committed;
  for (int restarts = 0; progress.statements < script.size();) {
    if (!client.connection().is_in_transaction()) committed = progress;
    try {
      const size_t place = progress.statements++;
      const std::string_view sql(buffer_.data(),
                                 script[place].sql.Write(buffer_.data(), table, schema));
      send ? send(place, sql, *session_) : Send(script[place], sql, schema, progress);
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

void ScriptRunner::Send(const Prepared& statement, std::string_view sql, uint64_t schema,
                        Progress& progress) {
  using enum TenantStatement::Role;
  const TenantStatement::Role role = statement.role;
  if (statement.needs_admin) {
    admin().RunUnless(ErrorKind::kAlreadyExists, sql);
  } else if (role == kSeeksRows) {
    progress.has_rows = progress.was_begun && session_->client().Run(sql) > 0;
  } else if (role == kPlain || role == kAddsRows) {
    if (role == kPlain || !progress.has_rows) session_->Run(sql);
  } else if (session_->RunUnless(ErrorKind::kAlreadyExists, sql)) {
    if (role == kMakesTable) ++progress.tables;
  } else {
    // The last statement of a killed run can have made a schema after the inventory was taken.
    const auto& [spec, server, own, scripts] = *shared_;
    if (role == kMakesSchema && !own.Contains(schema) &&
        !ListContainers(admin().connection(), server.dialect(), spec).marked.Contains(schema))
      throw NameWasTaken(spec.SchemaName(schema));
    progress.was_begun = true;
  }
}

Client& ScriptRunner::admin() {
  Client& own = session_->client();
  return own.connection().endpoint().user == shared_->server.endpoint().user ? own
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
  result.figures.Set(metric::kTenantRate, rate);
  result.AddFirst(
      kTenantPace("rate"_a = as::Rate(rate), "tables"_a = as::Count(spec.tables_per_schema())));
}

}  // namespace mtbench
