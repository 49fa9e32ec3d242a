#include <cmath>

#include "mtbench/sandbox/cold_copy.h"
#include "mtbench/workloads/crash_load.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"

namespace mtbench {
namespace {

constexpr Flag kLinkSpeedFlag{"link-speed", Flag::Kind::kValue, "GBIT",
                              "The link that a restore comes over, in Gbit/s (2.5)"};
constexpr Flag kGoalFlag{"recovery-goal", Flag::Kind::kValue, "DURATION",
                         "How long a restore may take (15m)"};

class Recovery : public Workload {
 public:
  explicit Recovery(const Arguments& arguments)
      : link_gbit_(arguments.Real(kLinkSpeedFlag, 0.001, 10'000).value_or(2.5)),
        goal_(arguments.Time(kGoalFlag).value_or(std::chrono::minutes(15))) {}

  void Check(Bench& bench) const override {
    if (bench.sandbox() == nullptr)
      throw Refusal("--mode recovery stops and crashes its server, so it runs in a sandbox only");
    if (!bench.spec().is_innodb())
      throw Refusal("{} tables do not survive a crash; leave --engine out", bench.spec().engine);
    if (bench.sandbox()->suppresses_syncs() ||
        bench.server().settings.Number("innodb_flush_log_at_trx_commit") == 0) {
      throw Refusal(
          "a server without syncs, or with innodb_flush_log_at_trx_commit=0, cannot promise to "
          "survive a crash; use --durability full or relaxed");
    }
  }

  void Run(Bench& bench) const override {
    Sandbox& sandbox = *bench.sandbox();
    BuildCatalog(bench);
    std::vector<std::string> lines;
    const auto time = [&](const char* name, const char* activity,
                          const std::function<void()>& operation) -> Result& {
      Result& result =
          bench.Time({.name = name, .activity = activity, .unit = "operation"}, operation);
      result.summarised = false;
      lines.push_back(fmt::format("{:<10} {:>9}{}", name,
                                  FormatDuration(result.measurement.elapsed),
                                  BusyMark(result.machine_busy())));
      return result;
    };

    time("shutdown", "Shutting the server down", [&] {
      if (!sandbox.Stop()) throw Failure("the server did not shut down cleanly within --timeout");
    });
    std::optional<ColdCopy> copy(std::in_place, sandbox.data_folder(), sandbox.scratch_folder());
    const auto bytes = static_cast<double>(copy->bytes());
    Result& copied = time("copy", "Copying the data folder", [&] { copy->Make(); });
    copy.reset();
    const Result& started = time("start", "Starting the server", [&] { sandbox.Start(); });
    bench.Reconnect();

    CrashLoad load(bench);
    load.RunUntilCrash();
    Result& recovered = time("crash", "Recovering from a crash", [&] { sandbox.Start(); });
    bench.Reconnect();
    bench.Conclude({"Times", Join(lines, "\n")});
    const CrashLoad::Verified verified = load.Verify();
    recovered.counters["verified_tables"] = static_cast<double>(verified.tables);
    recovered.counters["verified_rows"] = static_cast<double>(verified.rows);
    bench.Conclude(
        {"Checked",
         fmt::format("after the crash, all {} acknowledged tables and {} rows were there",
                     FormatCount(verified.tables), FormatCount(verified.rows))});
    BuildCatalog(bench);
    Extrapolate(bench, bytes, copied, started);
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    return {RowSqlOf(spec.shape).insert};
  }

 private:
  // A restore is a transfer, at the speed of the link or of the copy, whichever is lower, and a
  // start.
  void Extrapolate(Bench& bench, double bytes, Result& copied, const Result& started) const {
    const double start_seconds = Seconds(started.measurement.elapsed);
    const bool busy = copied.machine_busy() || started.machine_busy();
    const double link_rate = link_gbit_ * 1e9 / 8;
    const double copy_rate = bytes / Seconds(copied.measurement.elapsed);
    const double rate = std::min(link_rate, copy_rate);
    const double most_bytes = std::max(0.0, Seconds(goal_) - start_seconds) * rate;
    copied.counters.insert(
        {{"data_bytes", bytes}, {"bytes_per_second", copy_rate}, {"largest_bytes", most_bytes}});
    bench.Conclude(
        {"Copy", fmt::format("{} at {}/s, against {}/s for a link of {} Gbit/s", FormatBytes(bytes),
                             FormatBytes(copy_rate), FormatBytes(link_rate), link_gbit_)});
    std::string largest =
        fmt::format("to be restored in {} (an extrapolation): {} in as many tables as here",
                    FormatDuration(goal_), FormatRoughBytes(most_bytes));
    if (const uint64_t others = CountOtherSchemas(bench.admin(), bench.spec()); others > 0) {
      bench.Warn(fmt::format(
          "the sandbox holds {} other schema(s), so these times are not those of {} tables alone; "
          "use a new --sandbox",
          FormatCount(others), FormatCount(bench.spec().tables)));
    } else {
      const double most_tables = std::floor(static_cast<double>(bench.spec().tables) *
                                            Seconds(goal_) / (bytes / rate + start_seconds));
      copied.counters["largest_tables"] = most_tables;
      largest += fmt::format(",\nor {} tables as small as these", FormatRoughNumber(most_tables));
    }
    bench.Conclude({"Largest", largest.append(BusyMark(busy))});
  }

  double link_gbit_;
  Duration goal_;
};

}  // namespace

Mode RecoveryMode() {
  return {.name = "recovery",
          .summary = "Time shutdown, cold copy, start and crash recovery (sandbox only)",
          .catalog_use = CatalogUse::kUses,
          .flags = {&kLinkSpeedFlag, &kGoalFlag},
          .make = Make<Recovery>};
}

}  // namespace mtbench
