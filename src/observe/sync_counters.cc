#include "mtbench/observe/sync_counters.h"

namespace mtbench {
namespace {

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
      result.findings.push_back({"Syncs", "unknown: the server shows no counter for them"});
      return;
    }
    if (suppressed_ && syncs == 0) {
      result.counters["syncs_per_op"] = 0;
      result.findings.push_back(
          {"Syncs", "none: they are suppressed, and the server counted no call"});
      return;
    }
    const std::string count = fmt::format("{} per {}", FormatNumber(syncs), result.unit);
    const std::string source = Join(sources, " + ");
    result.counters["syncs_per_op"] = suppressed_ ? 0 : syncs;
    if (suppressed_) result.counters["suppressed_syncs_per_op"] = syncs;
    result.findings.push_back(
        {"Syncs", suppressed_ ? fmt::format("none: {} were suppressed (by {})", count, source)
                              : fmt::format("{}, a lower bound (by the status counters {})", count,
                                            source)});
  }

 private:
  Connection& connection_;
  std::vector<std::string> names_;
  bool suppressed_;
  NamedValues before_;
  NamedValues after_;
};

}  // namespace

std::shared_ptr<Observer> ObserveSyncCounters(Connection& connection, const Dialect& dialect,
                                              bool suppressed) {
  return std::make_shared<SyncCounters>(connection, dialect, suppressed);
}

}  // namespace mtbench
