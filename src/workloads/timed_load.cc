#include "mtbench/workloads/timed_load.h"

#include <algorithm>

#include "mtbench/workloads/shared_flags.h"

namespace mtbench {

TimedLoad::TimedLoad(const Arguments& arguments)
    : time(arguments.Time(kTimeFlag).value_or(std::chrono::seconds(10))),
      warmup(arguments.Time(kWarmupFlag, {})
                 .value_or(std::min<Duration>(time, std::chrono::seconds(2)))),
      rate(arguments.Real(kRateFlag, 0.001, 1e9)),
      batch(arguments.Count(kBatchFlag, 1, 4096).value_or(1)) {}

Schedule TimedLoad::For(Duration duration) const {
  return {.duration = duration,
          .steps_per_second = rate ? std::optional(Ratio(*rate, batch)) : std::nullopt};
}

Labels TimedLoad::RowLabels() const {
  Labels labels;
  if (rate) labels.emplace_back("rate", fmt::format("{}", *rate));
  if (batch > 1) labels.emplace_back("batch", std::to_string(batch));
  return labels;
}

Connection::Batching TimedLoad::batching() const {
  return batch > 1 ? Connection::Batching::kOn : Connection::Batching::kOff;
}

void TimedLoad::Explain(Bench& bench, Result& result) const {
  if (batch > 1) {
    result.findings.push_back(
        {"Latency is", fmt::format("that of a whole round trip of {} statements", batch)});
  }
  if (!rate) return;

  const Measurement& measured = result.measurement;
  const Histogram& service = measured.service_time;
  const uint64_t unsent = measured.steps_unsent * batch;
  const bool overloaded = BacklogShare(measured, For(time)) > 0.01;
  result.counters["target_per_second"] = *rate;
  result.counters["unsent"] = static_cast<double>(unsent);
  result.counters["overloaded"] = overloaded ? 1 : 0;
  result.counters["service_p50_us"] = Micros(service.Percentile(0.5));
  result.counters["service_p99_us"] = Micros(service.Percentile(0.99));
  result.findings.push_back(
      {"Service time",
       fmt::format("p50 {}, p99 {}, from sending; the latency above counts from the planned start",
                   FormatDuration(service.Percentile(0.5)),
                   FormatDuration(service.Percentile(0.99)))});
  const double planned = Ratio(unsent + measured.operations, Seconds(time));
  if (planned > 1.05 * *rate) {
    bench.Warn(fmt::format(
        "--time holds so few round trips that the rate was {} a second, not {}; make it longer, or "
        "--batch smaller",
        FormatNumber(planned), FormatNumber(*rate)));
  }
  if (overloaded) {
    bench.Warn(fmt::format(
        "overload: only {} of the {} statements a second were done, and {} were never sent, so "
        "latency grows with --time; lower --rate, or add --threads",
        FormatNumber(measured.PerSecond()), FormatNumber(*rate),
        FormatPercent(Ratio(unsent, unsent + measured.operations))));
  }
}

double BacklogShare(const Measurement& measured, const Schedule& schedule) {
  const Duration duration = schedule.duration.value();
  const uint64_t planned = measured.steps_unsent + measured.service_time.count();
  // With enough threads all is sent on time, and the queue forms in the server.
  const Duration late = measured.elapsed - duration - measured.service_time.Percentile(0);
  return std::max(Ratio(measured.steps_unsent, planned), Ratio(late.count(), duration.count()));
}

StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each) {
  Reply done;
  try {
    client.RunBatch(sql, starts, done);
  } catch (const Error& error) {
    throw PartialStep(done.statements, error);
  }
  if (done.rows != done.statements * rows_each) {
    throw PartialStep(
        std::min(done.rows, done.statements),
        Failure("a select found no row; is somebody else changing the tables?\n  in: {}",
                sql.substr(0, 200)));
  }
  return {.succeeded = done.statements};
}

}  // namespace mtbench
