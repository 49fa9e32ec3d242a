#include "mtbench/workloads/table_by_table.h"

#include "mtbench/catalog/work_queue.h"
#include "mtbench/observe/bystander.h"
#include "mtbench/observe/sync_counters.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

// The members of the queue are table numbers once multiplied by `stride`.
Phase Walk(Bench& bench, std::string activity, const std::shared_ptr<WorkQueue>& queue,
           uint64_t stride, std::string_view sql, TableAction action, bool reconnect) {
  const auto make_step = [=, statement = SqlTemplate(bench.spec(), sql),
                          action = std::move(action)](Client& client, size_t /*worker*/) -> Step {
    return [=, &client, cursor = WorkQueue::Cursor(*queue),
            writer = StatementWriter(statement)]() mutable {
      const std::optional<uint64_t> item = cursor.Next();
      if (!item) return kFinished;
      if (reconnect) client.connection().Reopen();
      return action(client, writer.For(*item * stride, *item + 1)) ? kOneOperation : kNoOperation;
    };
  };
  return {.activity = std::move(activity), .operations = queue->size(), .make_step = make_step};
}

}  // namespace

WalkOptions::WalkOptions(const Arguments& arguments)
    : reconnect(arguments.IsOn(kReconnectFlag)), bystander(arguments.IsOn(kBystanderFlag)) {}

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

Phase EachTable(Bench& bench, std::string activity, IndexSet tables, std::string_view sql,
                TableAction action, const WalkOptions& options) {
  const auto queue = std::make_shared<WorkQueue>(std::move(tables), bench.spec().tables_per_schema,
                                                 bench.clients().size());
  return Walk(bench, std::move(activity), queue, 1, sql, std::move(action), options.reconnect);
}

Phase EachSchema(Bench& bench, std::string activity, const IndexSet& schemas, std::string_view sql,
                 TableAction action) {
  const auto queue = std::make_shared<WorkQueue>(schemas, 1, bench.clients().size());
  Phase phase = Walk(bench, std::move(activity), queue, bench.spec().tables_per_schema, sql,
                     std::move(action), false);
  phase.unit = "schema";
  return phase;
}

void ObserveAsUsual(Bench& bench, Phase& phase, const WalkOptions& options) {
  const bool suppressed = bench.sandbox() != nullptr && bench.sandbox()->suppresses_syncs();
  phase.observers.push_back(ObserveSyncCounters(bench.admin(), bench.server().dialect, suppressed));
  if (options.bystander) {
    phase.observers.push_back(
        ObserveAsBystander(bench.admin().endpoint(), bench.catalog().ProvideLoneTable()));
  }
}

}  // namespace mtbench
