#include "mtbench/steps/table_by_table.h"

#include "mtbench/engine/work_queue.h"
#include "mtbench/observe/sync_counters.h"
#include "mtbench/steps/bystander.h"

namespace mtbench {
namespace {

// The members of the queue are table numbers once multiplied by `stride`.
Phase Walk(Trial& trial, std::string title, const std::shared_ptr<WorkQueue>& queue,
           uint64_t stride, std::string_view sql, TableAction action, bool reconnect) {
  const auto make_step = [=, statement = trial.spec().Template(sql), action = std::move(action)](
                             Client& client, size_t /*worker*/) -> Step {
    return [=, &client, cursor = WorkQueue::Cursor(*queue),
            writer = StatementWriter(statement)]() mutable {
      const std::optional<uint64_t> item = cursor.Next();
      if (!item) return kFinished;
      if (reconnect) client.connection().Reopen();
      return action(client, writer.For(*item * stride, *item + 1)) ? kOneOperation : kNoOperation;
    };
  };
  return {.title = std::move(title), .lead = {.operations = queue->size(), .make_step = make_step}};
}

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
  const auto queue = std::make_shared<WorkQueue>(std::move(tables), trial.spec().tables_per_schema,
                                                 trial.clients().size());
  return Walk(trial, std::move(title), queue, 1, sql, std::move(action), options.reconnect);
}

Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, std::string_view sql,
                 TableAction action) {
  const auto queue = std::make_shared<WorkQueue>(schemas, 1, trial.clients().size());
  Phase phase = Walk(trial, std::move(title), queue, trial.spec().tables_per_schema, sql,
                     std::move(action), false);
  phase.lead.unit = "schema";
  return phase;
}

void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options) {
  phase.observers.push_back(ObserveSyncCounters(trial.node()));
  if (options.bystander) AddBystander(trial, phase);
}

}  // namespace mtbench
