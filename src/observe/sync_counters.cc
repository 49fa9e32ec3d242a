#include "mtbench/observe/sync_counters.h"

namespace mtbench {
namespace {

constexpr Metric kSuppressedSyncs{"suppressed_syncs_per_op", Unit::kNumber, Better::kLower,
                                  "suppressed syncs/op"};

constexpr FindingKind kSyncsCounted{
    "syncs", "Syncs", "{syncs} per {unit}, a lower bound (by the status counters {source})"};
constexpr FindingKind kSyncsSuppressed{"syncs_suppressed", "Syncs",
                                       "none: {syncs} per {unit} were suppressed (by {source})"};
constexpr FindingKind kNoSyncCalls{"syncs_suppressed", "Syncs",
                                   "none: they are suppressed, and the server counted no call"};
constexpr FindingKind kNoSyncCounter{
    "syncs_unknown", "Syncs", "unknown: the server shows no counter for them", Severity::kCaveat};

class SyncCounters : public Observer {
 public:
  SyncCounters(Connection& connection, const Dialect& dialect, bool suppressed)
      : connection_(connection), names_(dialect.SyncCounters()), suppressed_(suppressed) {}

  void Start() override { before_ = ReadGlobalStatus(connection_); }
  void Stop() override { after_ = ReadGlobalStatus(connection_); }

  void Report(Result& result) override {
    double syncs = 0;
    std::vector<std::string> sources;
    for (const std::string& name : names_) {
      if (const auto rise = after_.RiseSince(before_, name)) {
        syncs += result.PerOperation(static_cast<double>(*rise));
        sources.push_back(name);
      }
    }
    if (sources.empty()) {
      result.findings.emplace_back(kNoSyncCounter);
      return;
    }
    result.figures.Set(metric::kSyncs, suppressed_ ? 0 : syncs);
    if (suppressed_ && syncs == 0) {
      result.findings.emplace_back(kNoSyncCalls);
      return;
    }
    if (suppressed_) result.figures.Set(kSuppressedSyncs, syncs);
    result.findings.push_back(
        {suppressed_ ? kSyncsSuppressed : kSyncsCounted,
         {{"syncs", as::Number(syncs)}, {"unit", result.unit}, {"source", Join(sources, " + ")}}});
  }

 private:
  Connection& connection_;
  std::vector<std::string> names_;
  bool suppressed_;
  NamedValues before_;
  NamedValues after_;
};

}  // namespace

std::shared_ptr<Observer> ObserveSyncCounters(Node& node) {
  return std::make_shared<SyncCounters>(node.admin(), node.dialect(), node.suppresses_syncs());
}

}  // namespace mtbench
