#pragma once

#include "mtbench/base/machine.h"
#include "mtbench/base/text.h"
#include "mtbench/engine/rank_share.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {

// What one step of a worker did.
struct StepResult {
  // Operations that succeeded. The step's duration is one latency sample, unless this is zero.
  uint32_t succeeded = 0;
  bool finished = false;
  bool is_put_off = false;   // If so, the planned start of an open loop is still to be served.
  uint16_t kind = 0;         // If its pool tells kinds of step apart.
  uint16_t second_kind = 0;  // Unless it is zero, the step is of that kind too.
  Duration untimed{};        // At its end, after its operations: no part of their latency.
};

inline constexpr StepResult kOneOperation{.succeeded = 1};
inline constexpr StepResult kNoOperation{};
inline constexpr StepResult kFinished{.finished = true};
inline constexpr StepResult kPutOff{.is_put_off = true};

// Thrown by a step that failed after some of its operations had succeeded.
class PartialStep : public Error {
 public:
  PartialStep(uint32_t succeeded, const Error& cause) : Error(cause), succeeded_(succeeded) {}

  uint32_t succeeded() const { return succeeded_; }

 private:
  uint32_t succeeded_;
};

using Step = std::function<StepResult()>;

// One connection's share of a pool's work.
struct Worker {
  // Called over and over, on one thread. Throwing ends the run for all workers.
  Step step;
  // Called from another thread when the run must end and `step` has not returned: make it throw.
  std::function<void()> abort;
};

using Workers = std::vector<Worker>;

// How the steps of an open loop are spaced: at random, as from many independent users, or evenly.
enum class Arrivals { kPoisson, kEven };
inline constexpr Choices<Arrivals, 2> kArrivals{{"poisson", "even"}};

struct Schedule {
  // For one rank, out of so many workers in all. The ranks' arrivals add up to this one's.
  Schedule For(RankShare share, size_t workers) const;

  // Without a duration the run lasts until every worker has finished.
  std::optional<Duration> duration{};
  // An open loop: steps are planned at this total rate, and latency counts from the planned start.
  // Without it each worker starts a step as soon as its last one has ended.
  std::optional<double> steps_per_second{};
  Arrivals arrivals = Arrivals::kEven;
  uint64_t seed = 0;  // The same one gives the same arrivals, however many workers there are.
  // For a run that goes on where earlier ones stopped, with their backlog: how long they were
  // scheduled for, and the last one's Measurement::next_arrival.
  Duration earlier{};
  std::optional<double> next_arrival{};
};

// Asked every kTick, with what has been done so far. True brings the end of the schedule forward.
using EarlyEnd = std::function<bool(const Snapshot&)>;

// The workers that do the lead's work on other ranks. Each rank has its own clock, so all times
// count from the start. Every call comes from the thread that called RunPools.
class Partners {
 public:
  struct Standing {
    Snapshot so_far;
    bool has_backlog = false;  // In an open loop.
  };
  // What rank 0 decides for all.
  struct Bounds {
    Duration end{};          // Of the schedule.
    Duration alone_since{};  // When the last other pool left.
  };

  virtual ~Partners() = default;

  // At each tick. Rank 0 adds what the others have done. Gives when the last of those ended that
  // this rank has to wait for, once they have. Throwing ends the run.
  virtual std::optional<Duration> Pool(Standing& standing) = 0;
  // After that, and just before the clock starts. The others get the bounds of rank 0.
  virtual void Agree(Bounds& bounds) = 0;
  // Once this rank's workers have ended. Rank 0 adds the others' measurements, or their failure.
  virtual void Finish(Measurement& lead) = 0;
};

// The workers of one activity. Their threads are pinned to `cpus` in turn.
struct WorkerPool {
  Workers workers;
  Schedule schedule{};
  CpuList cpus{};
  // With fewer threads than workers, those take turns whenever one waits through its SocketWaiter.
  size_t most_threads = SIZE_MAX;
  size_t kinds = 0;  // Of step, each with a histogram of its own.
  // If so, the lead's schedule is drawn out until this pool has finished, and then until the lead
  // has worked off its backlog, for as long again at most.
  bool is_awaited = false;
  // For the lead only.
  EarlyEnd is_over{};
  Partners* partners = nullptr;
};

// One operation, on the calling thread. It may have gone on for a time before.
Measurement TimeOnce(const std::function<void()>& operation, Duration head_start = {});

inline constexpr std::chrono::milliseconds kTick(100);

// Called every kTick on the thread that called RunPools, with what the first pool has done.
// Throwing ends the run.
using Watcher = std::function<void(const Snapshot&)>;

// Starts all pools together, waits for them, and gives a measurement for each. The first leads:
// once it has ended, the others take only the steps that were due by then. A run that fails ends
// for all, and still returns what was measured until then.
std::vector<Measurement> RunPools(const std::vector<WorkerPool>& pools, const Watcher& watcher);

}  // namespace mtbench
