#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/shared_flags.h"
#include "mtbench/workloads/timed_load.h"

namespace mtbench {
namespace {

constexpr std::string_view kSql = "DO 1";

class Ping : public Workload {
 public:
  explicit Ping(const Arguments& arguments) : load_(arguments) {}

  void Run(Bench& bench) const override {
    Phase phase{
        .activity = "Warming up",
        .unit = "statement",
        .schedule = load_.For(load_.warmup),
        .make_step = [this](Client& client, size_t /*worker*/) { return MakeStep(client); }};
    bench.Prepare(phase);
    phase.activity = "Pinging";
    phase.schedule = load_.For(load_.time);
    load_.Explain(bench, bench.Measure(phase));
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const Dialect& /*dialect*/) const override {
    return {std::string(kSql)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return load_.RowLabels(); }
  Needs needs() const override { return {.batching = load_.batching()}; }

 private:
  Step MakeStep(Client& client) const {
    if (load_.batch == 1) {
      return [&client] {
        client.Run(kSql);
        return kOneOperation;
      };
    }
    std::vector<size_t> starts(load_.batch);
    for (size_t i = 0; i < load_.batch; ++i) starts[i] = i * (kSql.size() + 1);
    const std::string sql = Join(std::vector(load_.batch, std::string(kSql)), ";");
    return [&client, sql, starts] { return SendBatch(client, sql, starts, 0); };
  }

  TimedLoad load_;
};

}  // namespace

Mode PingMode() {
  return {.name = "ping",
          .summary = "Send DO 1: the floor of client, transport and dispatch",
          .catalog_use = CatalogUse::kNone,
          .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kBatchFlag},
          .make = Make<Ping>};
}

}  // namespace mtbench
