#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// For how long, how fast and on how many connections a load is sent.
struct Pacing {
  Schedule For(Duration duration, uint64_t seed) const;
  Duration length() const { return warmup + time; }
  Labels RowLabels() const;
  Connection::Batching batching() const;

  // Says what latency means in `result`, and whether the server kept up with the rate.
  void Explain(Result& result) const;
  // The same for a load with a rate, in figures, and with no doubt.
  void DescribeOpenLoop(Result& result) const;

  Duration time{};
  Duration warmup{};
  std::optional<double> rate;
  Arrivals arrivals = Arrivals::kPoisson;
  size_t batch = 1;
  std::optional<size_t> connections{};
};

// How far an open loop was behind at its end, as a share of its schedule: by the steps that were
// never sent, or by how much longer than the fastest step the last ones took to come back.
double BacklogShare(const Measurement& measured);
inline constexpr double kTolerableBacklog = 0.01;
// Whether that is beyond what is tolerable, and beyond what the bursts of `arrivals` leave on a
// server that keeps up.
bool IsOverloaded(const Measurement& measured, Arrivals arrivals);

// A load on all connections of a trial. It borrows the trial, and must outlive its phases.
class Sender {
 public:
  virtual ~Sender() = default;

  // A phase without a schedule. With one seed, phases with the same `stream` make the same choices.
  virtual Phase Over(uint64_t stream) = 0;
  // Lets a phase report what the caches did. Null if the load uses no table.
  virtual std::shared_ptr<const CacheCounters> ObserveCaches(Phase& /*phase*/) { return nullptr; }
  // Gives the row of the latest phase its doubts about the work. Throws Failure if none was done.
  virtual void Check(Result& /*row*/) {}
  // Gives each kind of work in that phase a row of its own.
  virtual void Itemise(Result& /*whole*/) {}
};

// One kind of load, as a part of a case.
class Sendable : public CasePart {
 public:
  // The trial must have its connections. Throws Refusal.
  virtual std::unique_ptr<Sender> Open(Trial& trial) const = 0;
  // What it sends, in words, if the mode's name does not say.
  virtual std::string Describe(size_t /*connections*/) const { return ""; }
};

class MissingRow : public PartialStep {
 public:
  using PartialStep::PartialStep;
};

// One round trip with the statements of `sql`, which begin at the offsets `starts`. Each must give
// `rows_each` rows, or this throws MissingRow. If one fails, those before it still count. A
// rejected row does not, and fails nothing.
StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each);

// When a warm-up ends: once the caches no longer fill, within these bounds.
struct WarmUpBounds {
  Duration least;
  Duration most;                     // Unless `least` is more.
  std::optional<uint64_t> memory{};  // It ends at once if the server has more.
  uint64_t least_operations = 0;     // As far as `most` allows.
};

struct Warmth {
  Measurement measured;
  bool is_steady = false;
  double per_second = 0;  // Towards the end: the most that the connections get done.
};

// Runs `phase`, which has no schedule, as fast as it goes, since that fills the caches soonest.
Warmth WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds);

// How many tables, definitions and pages a server's caches have gained between two readings of its
// status. What only replaced something else does not count.
uint64_t CacheFill(const NamedValues& before, const NamedValues& after);

}  // namespace mtbench
