#include "modes/stretches.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

// The modes that send one load for a time: ping, access and traffic.

// Beside operations there is always a rate, and a log has one.
const auto kLoadArrivalsFlag = kArrivalsFlag.OnlyWith("--rate", [](const Arguments& given) {
  return given.Has(kRateFlag) || given.Has(kMeanwhileFlag) ||
         given.AttachedTo<Workload>(kWorkloadFlag).log;
});
// For the modes that ask what one statement costs, and not how a queue forms.
const auto kStatementArrivalsFlag = kLoadArrivalsFlag.WithDefault(Arrivals::kEven);
const auto kPingSeedFlag = flag::kSeed.OnlyWith("--arrivals poisson", [](const Arguments& given) {
  return given.Get(kStatementArrivalsFlag) == Arrivals::kPoisson;
});
const auto kAccessPlacementFlag = kPlacementFlag.OnlyWith(
    "--active, or a --distribution that is not uniform", [](const Arguments& given) {
      return given.Has(kActiveFlag) || given.Get(kDistributionFlag) != Distribution::kUniform;
    });

class SendLoad : public OneTrial {
 public:
  explicit SendLoad(Load load) : OneTrial(std::move(load)), pacing_(this->load().value().pacing) {}

  Needs needs() const override {
    return {.use = sendable().needs().use, .trusts_mark = true, .effort = {pacing_.length()}};
  }

  void Measure(Trial& trial) const override {
    const std::unique_ptr<Sender> sender = load().value().Open(trial);
    Stretches stretches(trial, *sender, pacing_);
    stretches.WarmUp();
    const Operations& operations = trial.setup().operations;
    if (operations.empty()) {
      stretches.Measure(/*counts_syncs=*/sendable().needs().effect != Effect::kNone);
      return;
    }
    stretches.ChooseRate();
    const Measurement alone = stretches.TimeAlone();
    // The server counts the syncs of all work together.
    ReportImpact(operations, alone, stretches.Measure(/*counts_syncs=*/false));
  }

 private:
  Pacing pacing_;
};

// A search has the number of active tenants in its probes' names instead.
class SendTraffic : public SendLoad {
 public:
  using SendLoad::SendLoad;

  Labels RowLabels(const CatalogSpec& spec) const override {
    return {
        {"active",
         std::to_string(std::get<Workload>(load().value().work).active.value_or(spec.schemas()))}};
  }
};

Pacing PacingOfStatements(const Arguments& arguments) {
  Pacing pacing = ReadPacing(arguments, kTimeFlag, kStatementArrivalsFlag);
  pacing.rate = arguments.Find(kRateFlag);
  pacing.batch = arguments.Get(kBatchFlag);
  return pacing;
}

std::unique_ptr<Strategy> MakePing(const Arguments& arguments) {
  return std::make_unique<SendLoad>(Load{PacingOfStatements(arguments), Ping()});
}

std::unique_ptr<Strategy> MakeAccess(const Arguments& arguments) {
  RowAccess access = ReadRowAccess(arguments);
  access.popularity = ReadPopularity(arguments);
  return std::make_unique<SendLoad>(Load{PacingOfStatements(arguments), access});
}

std::unique_ptr<Strategy> MakeTraffic(const Arguments& arguments) {
  Load load = ReadApplication(arguments);
  load.pacing.rate = arguments.Find(kRateFlag);
  std::get<Workload>(load.work).active = arguments.Find(kActiveFlag);
  return std::make_unique<SendTraffic>(load);
}

}  // namespace

Mode PingMode() {
  return {.name = "ping",
          .summary = "Send DO 1: the floor of client, transport and dispatch",
          .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kStatementArrivalsFlag,
                    &kConnectionsFlag, &kViaFlag, &kBatchFlag},
          .conditional = {&kPingSeedFlag},
          .company = Company::kNone,
          .runs_on_ranks = true,
          .make = MakePing,
          .paced = "done"};
}

Mode AccessMode() {
  return {
      .name = "access",
      .summary = "Select or insert single rows over a set of active tables",
      .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kStatementArrivalsFlag, &kConnectionsFlag,
                &kViaFlag, &kBatchFlag, &kOpFlag, &kActiveFlag, &kAccessPlacementFlag,
                &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag},
      .company = Company::kReplicaAndOperations,
      .runs_on_ranks = true,
      .make = MakeAccess,
      .paced = "done"};
}

Mode TrafficMode() {
  return {.name = "traffic",
          .summary = "Run an application's transactions, each in one of many tenants",
          .flags = WithWorkloadFlags(
              {&kTimeFlag, &kRateFlag, &kLoadArrivalsFlag, &kActiveFlag, &kViaFlag}),
          .company = Company::kReplicaAndOperations,
          .runs_on_ranks = true,
          .make = MakeTraffic,
          .paced = "done"};
}

}  // namespace mtbench
