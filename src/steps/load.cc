#include "mtbench/steps/load.h"

#include "mtbench/base/record_codec.h"
#include "steps/spread_work.h"

namespace mtbench {
namespace {

constexpr Metric kUnsent{"unsent", kCount, kLower, "statements never sent"};
constexpr Metric kServiceP50{"service_p50_us", kMicros, kLower, "p50 from sending"};
constexpr Metric kServiceP99{"service_p99_us", kMicros, kLower, "p99 from sending"};
constexpr Metric kPoisson{"poisson_arrivals", kFlag, kNeither, "Poisson arrivals"};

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
  FillWatch(Server& server, const WarmUpBounds& bounds) : server_(server), bounds_(bounds) {}

  void Start() override { status_ = ReadGlobalStatus(server_.admin()); }

  void Sample(const Snapshot& so_far, Figures& /*line*/) override {
    if (is_over_) return;
    const bool has_its_operations = so_far.operations >= bounds_.least_operations;
    const Duration most = has_its_operations ? bounds_.most : bounds_.most_for_those;
    is_over_ = so_far.elapsed >= std::max(bounds_.least, most) ||
               (bounds_.memory && server_.local().ResidentBytes() > bounds_.memory);
    const uint64_t operations = so_far.operations - operations_;
    const bool is_only_chance = is_over_ && !per_second_;
    if (operations < kLeastToJudgeFill && !is_only_chance) return;

    NamedValues status = ReadGlobalStatus(server_.admin());
    is_steady_ = Ratio(CacheFill(status_, status).value_or(0), operations) < kSteadyFill;
    per_second_ = Ratio(operations, Seconds(so_far.elapsed - elapsed_));
    if (is_steady_ && so_far.elapsed >= bounds_.least && has_its_operations) is_over_ = true;
    status_ = std::move(status);
    operations_ = so_far.operations;
    elapsed_ = so_far.elapsed;
  }

  bool is_over() const { return is_over_; }

  WarmUpResult After(const Measurement& measured) const {
    return {measured, is_steady_, per_second_.value_or(measured.PerSecond())};
  }

 private:
  Server& server_;
  WarmUpBounds bounds_;
  bool is_over_ = false;
  bool is_steady_ = false;
  std::optional<double> per_second_;

  // When the fill was last judged.
  NamedValues status_;
  uint64_t operations_ = 0;
  Duration elapsed_{};
};

constexpr std::string_view kPingSql = "DO 1";

class PingSender : public Sender {
 public:
  explicit PingSender(size_t batch) : batch_(batch) {}

 private:
  Phase MakePhase(uint64_t /*stream*/) override {
    std::vector<size_t> starts(batch_);
    for (size_t i = 0; i < batch_; ++i) starts[i] = i * (kPingSql.size() + 1);
    const std::string sql = Join(Strings(batch_, std::string(kPingSql)), ";");
    const auto make_step = [sql, starts](Client& client, size_t /*worker*/) -> Step {
      if (starts.size() == 1) return Sending(client, sql);
      return [&client, sql, starts] { return SendBatch(client, sql, starts, 0); };
    };
    return {.title = "Pinging", .lead = {.unit = "statement", .make_step = make_step}};
  }

  size_t batch_;
};

class Pings : public Sendable {
 public:
  explicit Pings(size_t batch) : batch_(batch) {}

  Needs needs() const override { return {.use = CatalogUse::kNone}; }
  Strings SampleSql(const CatalogSpec& /*spec*/) const override { return {std::string(kPingSql)}; }
  std::unique_ptr<Sender> Open(Trial& /*trial*/) const override {
    return std::make_unique<PingSender>(batch_);
  }

 private:
  size_t batch_;
};

std::shared_ptr<const Sendable> PartFor(const Ping& /*ping*/, const Pacing& pacing) {
  return std::make_shared<Pings>(pacing.batch);
}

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
  result.figures.Set(metric::kOverloaded, IsOverloaded(measured, arrivals));
  result.figures.Set(kPoisson, is_poisson);
  result.figures.Set(kServiceP50, Micros(service.Percentile(0.5)));
  result.figures.Set(kServiceP99, Micros(service.Percentile(0.99)));
  result.Add((is_poisson ? kPoissonArrivals : kEvenArrivals)("rate"_a = as::Rate(rate.value())));
  result.Add(kServiceTime("p50"_a = service.Percentile(0.5), "p99"_a = service.Percentile(0.99)));
}

void Pacing::Explain(Result& result) const {
  if (batch > 1) result.Add(kLatencyOfBatches("statements"_a = batch));
  if (!rate) return;

  DescribeOpenLoop(result);
  const Measurement& measured = result.measurement;
  const double planned = Ratio(measured.steps_planned * batch, Seconds(measured.scheduled));
  // A thousand Poisson arrivals are seldom off by a tenth.
  if (std::abs(planned / *rate - 1) > (arrivals == Arrivals::kPoisson ? 0.1 : 0.05))
    result.doubts.push_back(kFewRoundTrips("planned"_a = as::Rate(planned),
                                           "rate"_a = as::Rate(*rate),
                                           "more"_a = batch > 1 ? ", or --batch smaller" : ""));
  // A gap leaves a backlog too, and has its own warning.
  if (result.figures.Find(metric::kOverloaded) > 0 && measured.outages.longest_gap == Duration())
    result.doubts.push_back(
        kOverload("done"_a = as::Rate(measured.PerSecond()), "rate"_a = as::Rate(*rate),
                  "unit"_a = result.unit,
                  "unsent"_a = as::Share(Ratio(measured.steps_unsent, measured.steps_planned)),
                  "more"_a = connections ? "connections" : "threads"));
}

double BacklogShare(const Measurement& measured) {
  // With enough threads all is sent on time, and the queue forms in the server. But every slice
  // ends with steps in flight.
  const Histogram& service = measured.service_time;
  const Duration in_flight =
      measured.runs > 1 ? measured.runs * service.Percentile(0.5) : service.Percentile(0);
  const Duration late = measured.elapsed - measured.scheduled - in_flight;
  return std::max(Ratio(measured.steps_unsent, measured.steps_planned),
                  Ratio(late, measured.scheduled));
}

bool IsOverloaded(const Measurement& measured, Arrivals arrivals) {
  // After n Poisson arrivals, a server that only just keeps up has a queue of about the root of n.
  const double by_chance =
      arrivals == Arrivals::kPoisson ? std::sqrt(Ratio(1, measured.steps_planned)) : 0;
  return BacklogShare(measured) > std::max(kTolerableBacklog, by_chance);
}

WarmUpResult WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds) {
  const auto watch = std::make_shared<FillWatch>(trial.server(), bounds);
  phase.title = "Warming up until the caches are steady";
  phase.observers.push_back(watch);
  phase.lead.is_over = [&watch](const Snapshot& /*so_far*/) { return watch->is_over(); };
  return watch->After(trial.Prepare(phase));
}

std::optional<uint64_t> CacheFill(const NamedValues& before, const NamedValues& after) {
  if (!after.Number("Open_tables")) return std::nullopt;
  const auto rise = [&](std::string_view name) {
    return after.RiseSince(before, name).value_or(0);
  };
  // Inserts take free pages too, and a full pool reads without end.
  const uint64_t pages_taken = before.RiseSince(after, "Innodb_buffer_pool_pages_free").value_or(0);
  return rise("Open_tables") + rise("Open_table_definitions") +
         std::min(pages_taken, rise("Innodb_buffer_pool_reads"));
}

void Fields(Ping& /*ping*/, const Field& /*field*/) {}

void Fields(Address& address, const Field& field) {
  field("host", address.host);
  field("port", address.port);
  field("socket", address.socket);
}

void Fields(Pacing& pacing, const Field& field) {
  field("time", pacing.time);
  field("warmup", pacing.warmup);
  field("rate", pacing.rate);
  field("arrivals", pacing.arrivals);
  field("batch", pacing.batch);
  field("connections", pacing.connections);
  field("via", pacing.via);
}

void Fields(Popularity& popularity, const Field& field) {
  field("distribution", popularity.distribution);
  field("zipf_exponent", popularity.zipf_exponent);
  field("pareto_share", popularity.pareto_share);
}

void Fields(RowAccess& access, const Field& field) {
  field("op", access.op);
  field("placement", access.placement);
  field("active", access.active);
  field("popularity", access.popularity);
}

void Fields(Tryout& tryout, const Field& field) {
  field("prepared", tryout.prepared);
  field("weights", tryout.weights);
  field("is_left_out", tryout.is_left_out);
}

void Fields(Workload& workload, const Field& field) {
  // The file travels as its text, and is parsed again.
  std::optional<std::pair<std::string, std::string>> file;
  if (workload.script) file = {workload.script->text(), workload.script->origin()};
  field("file", file);
  if (file && !workload.script)
    workload.script = std::make_shared<WorkloadScript>(file->first, file->second);
  std::optional<std::string> log;
  if (workload.log) log = workload.log->Encode();
  field("log", log);
  if (log && !workload.log) workload.log = std::make_shared<QueryLog>(QueryLog::Decode(*log));
  field("reach", workload.reach);
  field("prepared", workload.prepared);
  field("popularity", workload.popularity);
  field("active", workload.active);
  field("is_for_singled_out", workload.is_for_singled_out);
  field("refills", workload.refills);
  field("tryout", workload.tryout);
}

void Fields(Load& load, const Field& field) {
  field.OneOf("work", load.work);
  field("pacing", load.pacing);
}

Phase Sender::Over(uint64_t stream) {
  Phase phase = MakePhase(stream);
  phase.lead.via = via_;
  if (spread_)
    phase.lead.spread = {spread_->work, stream, std::bind_front(&Sender::Tally, this),
                         std::bind_front(&Sender::AddTally, this)};
  return phase;
}

SessionCounters::Sessions Sender::SessionsOf(const Trial& trial, const Phase& phase,
                                             bool keep_counters) const {
  using enum SessionCounters::Sessions;
  if (keep_counters && !via_ && !spread_) return kAtHand;
  const bool has_operations =
      !trial.setup().operations.empty() && phase.with_operations != Phase::WithOperations::kNot;
  return has_operations ? kAmongOperations : kOutOfReach;
}

std::optional<Route> Load::RouteTo(const CatalogSpec& spec) const {
  if (!pacing.via) return std::nullopt;
  const auto* workload = std::get_if<Workload>(&work);
  const bool default_mix_updates =
      workload != nullptr && !workload->is_users() && spec.counts_tenants();
  return Route{*pacing.via, default_mix_updates || AsPart()->needs().effect != Effect::kNone};
}

std::shared_ptr<const Sendable> Load::AsPart() const {
  return std::visit([&](const auto& kind) { return PartFor(kind, pacing); }, work);
}

void Load::Refill(Trial& trial) const {
  if (const auto* workload = std::get_if<Workload>(&work);
      workload != nullptr && !workload->tryout &&
      ((workload->refills && trial.catalog().record().rows().needs_refill()) ||
       HasLostRowsInMemory(trial))) {
    const Findings so_far = trial.recorder().report.findings;
    trial.PrepareCatalog();
    trial.recorder().report.findings = so_far;
  }
}

std::unique_ptr<Sender> Load::Open(Trial& trial) const {
  Refill(trial);
  trial.AddClientsUpTo(pacing.connections.value_or(0));
  std::unique_ptr<Sender> sender = AsPart()->Open(trial);
  Load for_others = *this;
  sender->PassOn(for_others);
  sender->via_ = RouteTo(trial.spec());
  sender->spread_ = SpreadOf(trial, for_others);
  return sender;
}

StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each) {
  Reply done;
  try {
    client.RunBatch(sql, starts, done);
  } catch (const Error& error) {
    std::throw_with_nested(PartialStep(done.statements - done.rejected, error));
  }
  if (done.rows != done.statements * rows_each)
    throw MissingRow(
        std::min(done.rows, done.statements),
        Failure("a select found no row; is somebody else changing the tables?\n  in: {}",
                RedactStatement(sql)));
  return {.succeeded = done.statements - done.rejected};
}

}  // namespace mtbench
