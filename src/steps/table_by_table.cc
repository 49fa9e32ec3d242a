#include "mtbench/steps/table_by_table.h"

#include "mtbench/observe/sync_counters.h"
#include "mtbench/steps/impact.h"

namespace mtbench {
namespace {

enum class Items { kTables, kSchemas };

Phase Walk(Trial& trial, std::string title, const std::shared_ptr<WorkQueue>& queue, Items items,
           const TableSql& sql, TableAction action, bool reconnect) {
  const TableNumbering* numbering = &trial.spec().numbering();
  const auto make_step = [=, action = std::move(action)](Client& client,
                                                         size_t /*worker*/) -> Step {
    return
        [=, &client, cursor = WorkQueue::Cursor(*queue), writer = StatementWriter(sql)]() mutable {
          const std::optional<uint64_t> item = cursor.Next();
          if (!item) return kFinished;
          if (reconnect) client.connection().Reopen();
          const std::string_view text = items == Items::kSchemas
                                            ? writer.For(numbering->FirstTableOf(*item), *item)
                                            : writer.For(*item, *item + 1);
          return action(client, text) ? kOneOperation : kNoOperation;
        };
  };
  return {.title = std::move(title), .lead = {.operations = queue->size(), .make_step = make_step}};
}

class UncheckedForeignKeys : public Observer {
 public:
  explicit UncheckedForeignKeys(Clients& clients) : clients_(clients) {}

  void Start() override { Check(false); }
  void Stop() override { Check(true); }

 private:
  void Check(bool on) {
    for (Client& client : clients_) client.connection().CheckForeignKeys(on);
  }

  Clients& clients_;
};

}  // namespace

Labels WalkOptions::RowLabels() const { return reconnect ? Labels{{"reconnect", "1"}} : Labels{}; }

bool Send(Client& client, std::string_view sql) {
  client.Run(sql);
  return true;
}

bool FindOneRow(Client& client, std::string_view sql) {
  if (const uint32_t rows = client.Run(sql); rows != 1) {
    throw Failure("expected one row and got {}; is somebody else changing the tables?\n  in: {}",
                  rows, sql);
  }
  return true;
}

TableAction SendUnless(ErrorKind expected) {
  return
      [expected](Client& client, std::string_view sql) { return client.RunUnless(expected, sql); };
}

Phase EachTable(Trial& trial, std::string title, IndexSet tables, std::string_view sql,
                TableAction action, const WalkOptions& options) {
  return EachTable(trial, std::move(title), std::move(tables), TableSql(trial.spec(), sql),
                   std::move(action), options);
}

Phase EachTable(Trial& trial, std::string title, IndexSet tables, const TableSql& sql,
                TableAction action, const WalkOptions& options) {
  return Walk(trial, std::move(title), QueueOfTables(trial, std::move(tables)), Items::kTables, sql,
              std::move(action), options.reconnect);
}

std::shared_ptr<WorkQueue> QueueOfTables(Trial& trial, IndexSet tables) {
  const CatalogSpec& spec = trial.spec();
  const auto end_of_schema = [&spec](uint64_t table) {
    return spec.FirstTableOf(spec.SchemaOf(table) + 1);
  };
  return std::make_shared<WorkQueue>(std::move(tables), end_of_schema,
                                     spec.counts_tenants() ? 1 : trial.clients().size());
}

Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, std::string_view sql,
                 TableAction action) {
  return EachSchema(trial, std::move(title), schemas, TableSql(trial.spec(), sql),
                    std::move(action));
}

Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, const TableSql& sql,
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
  ChooseLayout(trial.spec(), trial.node().dialect(), trial.node().globals());
}

void SuspendForeignKeys(Trial& trial, Phase& phase) {
  phase.observers.insert(phase.observers.begin(),
                         std::make_shared<UncheckedForeignKeys>(trial.clients()));
}

void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options) {
  phase.observers.push_back(ObserveSyncCounters(trial.node()));
  if (options.bystander) AddBystander(trial, phase);
}

}  // namespace mtbench
