#include "mtbench/steps/sender.h"

#include <cmath>

namespace mtbench {
namespace {

constexpr Metric kUnsent{"unsent", Unit::kCount, Better::kLower, "statements never sent"};
constexpr Metric kServiceP50{"service_p50_us", Unit::kMicros, Better::kLower, "p50 from sending"};
constexpr Metric kServiceP99{"service_p99_us", Unit::kMicros, Better::kLower, "p99 from sending"};
constexpr Metric kPoisson{"poisson_arrivals", Unit::kFlag, Better::kNeither, "Poisson arrivals"};

constexpr FindingKind kPoissonArrivals{"arrivals", "Arrivals",
                                       "at random (Poisson), {rate} a second on average"};
constexpr FindingKind kEvenArrivals{
    "arrivals", "Arrivals", "evenly spaced, {rate} a second", Severity::kInfo,
    "--arrivals poisson adds the queue that independent users form"};
constexpr FindingKind kLatencyOfBatches{"latency_is", "Latency is",
                                        "that of a whole round trip of {statements} statements"};
constexpr FindingKind kServiceTime{
    "service_time", "Service time",
    "p50 {p50}, p99 {p99}, from sending; the latency above counts from the planned start"};

constexpr auto kFewRoundTrips =
    WarningKind("few_round_trips",
                "--time holds so few round trips that the rate was {planned} a second, not {rate}",
                "make it longer{more}");
constexpr auto kOverload =
    WarningKind("overload",
                "overload: only {done} of the {rate} {unit}s a second were done, and {unsent} were "
                "never sent, so latency grows with --time",
                "lower --rate, or add --{more}");

// First uses must be too rare to show in a p99.
constexpr double kSteadyFill = 0.005;
constexpr uint64_t kLeastToJudgeFill = 200;

class FillWatch : public Observer {
 public:
  FillWatch(Node& node, const WarmUpBounds& bounds) : node_(node), bounds_(bounds) {}

  void Start() override { status_ = ReadGlobalStatus(node_.admin()); }

  void Sample(const Snapshot& so_far, Figures& /*line*/) override {
    if (is_over_) return;
    is_over_ = so_far.elapsed >= std::max(bounds_.least, bounds_.most) ||
               (bounds_.memory && node_.local().ResidentBytes() > bounds_.memory);
    const uint64_t operations = so_far.operations - operations_;
    if (operations < kLeastToJudgeFill) return;

    NamedValues status = ReadGlobalStatus(node_.admin());
    is_steady_ = Ratio(CacheFill(status_, status), operations) < kSteadyFill;
    per_second_ = Ratio(operations, Seconds(so_far.elapsed - elapsed_));
    if (is_steady_ && so_far.elapsed >= bounds_.least &&
        so_far.operations >= bounds_.least_operations)
      is_over_ = true;
    status_ = std::move(status);
    operations_ = so_far.operations;
    elapsed_ = so_far.elapsed;
  }

  bool is_over() const { return is_over_.load(std::memory_order_relaxed); }  // From any thread.

  Warmth After(const Measurement& measured) const {
    return {measured, is_steady_, per_second_.value_or(measured.PerSecond())};
  }

 private:
  Node& node_;
  WarmUpBounds bounds_;
  std::atomic<bool> is_over_{false};
  bool is_steady_ = false;
  std::optional<double> per_second_;

  // When the fill was last judged.
  NamedValues status_;
  uint64_t operations_ = 0;
  Duration elapsed_{};
};

}  // namespace

Schedule Pacing::For(Duration duration, uint64_t seed) const {
  return {.duration = duration,
          .steps_per_second = rate ? std::optional(Ratio(*rate, batch)) : std::nullopt,
          .arrivals = arrivals,
          .seed = seed};
}

Labels Pacing::RowLabels() const {
  Labels labels;
  if (rate) labels.emplace_back("rate", fmt::format("{}", *rate));
  if (batch > 1) labels.emplace_back("batch", std::to_string(batch));
  if (connections) labels.emplace_back("connections", std::to_string(*connections));
  return labels;
}

Connection::Batching Pacing::batching() const {
  return batch > 1 ? Connection::Batching::kOn : Connection::Batching::kOff;
}

void Pacing::DescribeOpenLoop(Result& result) const {
  const Measurement& measured = result.measurement;
  const Histogram& service = measured.service_time;
  const bool is_poisson = arrivals == Arrivals::kPoisson;
  result.judged_by = &metric::kP99;
  result.figures.Set(metric::kTargetRate, rate);
  result.figures.Set(kUnsent, measured.steps_unsent * batch);
  result.figures.Set(metric::kOverloaded, IsOverloaded(measured, arrivals) ? 1 : 0);
  result.figures.Set(kPoisson, is_poisson ? 1 : 0);
  result.figures.Set(kServiceP50, Micros(service.Percentile(0.5)));
  result.figures.Set(kServiceP99, Micros(service.Percentile(0.99)));
  result.findings.push_back(
      {is_poisson ? kPoissonArrivals : kEvenArrivals, {{"rate", as::Rate(rate.value())}}});
  result.findings.push_back(
      {kServiceTime,
       {{"p50", as::Time(service.Percentile(0.5))}, {"p99", as::Time(service.Percentile(0.99))}}});
}

void Pacing::Explain(Result& result) const {
  if (batch > 1) result.findings.push_back({kLatencyOfBatches, {{"statements", as::Count(batch)}}});
  if (!rate) return;

  DescribeOpenLoop(result);
  const Measurement& measured = result.measurement;
  const double planned = Ratio(measured.steps_planned * batch, Seconds(measured.scheduled));
  // A thousand Poisson arrivals are seldom off by a tenth.
  if (std::abs(planned / *rate - 1) > (arrivals == Arrivals::kPoisson ? 0.1 : 0.05))
    result.doubts.push_back({kFewRoundTrips,
                             {{"planned", as::Rate(planned)},
                              {"rate", as::Rate(*rate)},
                              {"more", batch > 1 ? ", or --batch smaller" : ""}}});
  if (result.figures.Find(metric::kOverloaded) > 0)
    result.doubts.push_back(
        {kOverload,
         {{"done", as::Rate(measured.PerSecond())},
          {"rate", as::Rate(*rate)},
          {"unit", result.unit},
          {"unsent", as::Share(Ratio(measured.steps_unsent, measured.steps_planned))},
          {"more", connections ? "connections" : "threads"}}});
}

double BacklogShare(const Measurement& measured) {
  // With enough threads all is sent on time, and the queue forms in the server. But every slice
  // ends with steps in flight.
  const Histogram& service = measured.service_time;
  const Duration in_flight =
      measured.runs > 1 ? measured.runs * service.Percentile(0.5) : service.Percentile(0);
  const Duration late = measured.elapsed - measured.scheduled - in_flight;
  return std::max(Ratio(measured.steps_unsent, measured.steps_planned),
                  Ratio(late.count(), measured.scheduled.count()));
}

bool IsOverloaded(const Measurement& measured, Arrivals arrivals) {
  // After n Poisson arrivals, a server that only just keeps up has a queue of about the root of n.
  const double by_chance =
      arrivals == Arrivals::kPoisson ? std::sqrt(Ratio(1, measured.steps_planned)) : 0;
  return BacklogShare(measured) > std::max(kTolerableBacklog, by_chance);
}

Warmth WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds) {
  const auto watch = std::make_shared<FillWatch>(trial.node(), bounds);
  phase.title = "Warming up until the caches are steady";
  phase.observers.push_back(watch);
  phase.lead.make_step = [&watch, make = phase.lead.make_step](Client& client, size_t worker) {
    return Step(
        [&watch, step = make(client, worker)] { return watch->is_over() ? kFinished : step(); });
  };
  return watch->After(trial.Prepare(phase));
}

uint64_t CacheFill(const NamedValues& before, const NamedValues& after) {
  const auto rise = [&](std::string_view name) {
    return after.RiseSince(before, name).value_or(0);
  };
  // Inserts take free pages too, and a full pool reads without end.
  const uint64_t pages_taken = before.RiseSince(after, "Innodb_buffer_pool_pages_free").value_or(0);
  return rise("Open_tables") + rise("Open_table_definitions") +
         std::min(pages_taken, rise("Innodb_buffer_pool_reads"));
}

}  // namespace mtbench
