#include "modes/all_modes.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr std::string_view kSql = "DO 1";

class Ping : public Workload {
 public:
  explicit Ping(const Arguments& arguments)
      : load_(ReadTimedLoad(arguments, kStatementArrivalsFlag)) {}

  Needs needs() const override {
    return {.use = CatalogUse::kNone,
            .takes_turns = true,
            .batching = load_.batching(),
            .connections = load_.connections,
            .effort = {load_.length()}};
  }

  std::string_view Lacks(std::string_view flag) const override {
    if (flag == flag::kSeed.name && load_.arrivals != Arrivals::kPoisson)
      return "--arrivals poisson";
    return LackOf(load_, flag);
  }

  void Run(Trial& trial) const override {
    load_.Connect(trial);
    const auto make_step = [this](Client& client, size_t /*worker*/) { return MakeStep(client); };
    Phase phase{.title = "Warming up",
                .lead = {.unit = "statement",
                         .schedule = load_.For(load_.warmup, trial.arrival_seed()),
                         .make_step = make_step}};
    trial.Prepare(phase);
    phase.title = "Pinging";
    phase.lead.schedule = load_.For(load_.time, trial.arrival_seed());
    load_.Explain(trial, trial.Measure(phase));
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {std::string(kSql)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return load_.RowLabels(); }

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
          .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kStatementArrivalsFlag,
                    &kConnectionsFlag, &kBatchFlag},
          .make = Make<Ping>,
          .conclude_row = [](const Row& row, Conclusions& conclusions) {
            conclusions.AddPace(row, kStatementPace);
          }};
}

}  // namespace mtbench
