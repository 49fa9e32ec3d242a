#include "mtbench/engine/engine.h"

#include <condition_variable>
#include <deque>
#include <latch>
#include <mutex>
#include <thread>

#include "engine/worker_thread.h"

namespace mtbench {
namespace {

// How long a step in flight may take to end by itself once the run is stopping.
constexpr std::chrono::seconds kGrace(2);
constexpr std::chrono::years kEndless(1);

// One pool at work.
struct PoolRun {
  explicit PoolRun(const WorkerPool& its_pool)
      : pool(its_pool),
        threads(std::min(pool.workers.size(), pool.most_threads)),
        loops(pool.workers.size()) {
    if (!pool.schedule.steps_per_second) return;
    // Left to themselves, the workers of the thread that wakes first would take a long stretch of
    // starts, and the threads would go on working one at a time.
    queue.emplace(pool.schedule);
    for (auto& loop : loops) loop = {&*queue, queue->Take()};
  }

  Snapshot SoFar(Duration elapsed) const {
    Snapshot snapshot{.elapsed = elapsed};
    for (const WorkerThread& thread : threads) {
      snapshot.operations += thread.operations.get();
      thread.latency.AddTo(snapshot.latency);
    }
    return snapshot;
  }

  bool HasBacklogAt(Duration elapsed) const {
    return queue && queue->HasBacklogAt(Seconds(elapsed));
  }

  // Once its threads are joined.
  Measurement Total(Clock::time_point start) const {
    Measurement total{SoFar(std::max(start, end) - start)};
    total.scheduled = limits.end.load() - start;
    total.runs = 1;
    total.latency_by_kind.resize(pool.kinds);
    for (const WorkerThread& thread : threads) {
      thread.service_time.AddTo(total.service_time);
      for (size_t kind = 0; kind < pool.kinds; ++kind)
        thread.latency_by_kind[kind].AddTo(total.latency_by_kind[kind]);
      if (thread.accompanied) thread.accompanied->AddTo(total.accompanied.latency);
      total.steps_planned += thread.steps_sent + thread.steps_unsent;
      total.steps_unsent += thread.steps_unsent;
      total.cpu += thread.cpu;
      if (thread.event_loop) total.client_wait += thread.event_loop->delay();
    }
    if (queue) {
      total.next_arrival = HUGE_VAL;
      for (const auto& loop : loops)
        total.next_arrival = std::min(total.next_arrival, loop->arrival);
    }
    total.busiest_cpu = Ratio(BusiestCpuTime(total.cpu), total.elapsed);
    total.timeline = timeline;
    total.accompanied.operations = total.accompanied.latency.count();
    total.accompanied.elapsed = std::min(total.elapsed, limits.alone_since.load() - start);
    return total;
  }

  // Pinned workers add up on their CPU. Unpinned ones can at best spread evenly.
  Duration BusiestCpuTime(Duration total) const {
    const size_t places = pool.cpus.empty() ? threads.size() : pool.cpus.size();
    std::vector<Duration> by_place(places);
    for (size_t i = 0; i < threads.size(); ++i) by_place[i % places] += threads[i].cpu;
    const Duration even_spread = FromSeconds(Seconds(total) / UsableCpus());
    return std::max(even_spread, *std::ranges::max_element(by_place));
  }

  std::optional<ArrivalQueue> queue;
  const WorkerPool& pool;
  std::vector<WorkerThread> threads;
  std::vector<std::optional<WorkerThread::OpenLoop>> loops;  // For each worker.
  Limits limits;
  Timeline timeline;

  // Guarded by the mutex of the run.
  size_t running = 0;
  Clock::time_point end;
};

// The threads of one run, and what they share.
class Run {
 public:
  explicit Run(const std::vector<WorkerPool>& pools)
      : runs_(pools.begin(), pools.end()), partners_(pools.front().partners) {
    for (PoolRun& run : runs_) {
      for (size_t i = 0; i < run.threads.size(); ++i) Equip(run, i);
    }
  }

  std::vector<Measurement> Execute(const Watcher& watcher) {
    {
      const std::vector<std::jthread> threads = StartThreads();
      StartTogether(threads.size());
      Watch(watcher);
    }
    std::vector<Measurement> measurements;
    for (const PoolRun& run : runs_)
      measurements.emplace_back(run.Total(start_)).failure = failure_;
    if (partners_ != nullptr) partners_->Finish(measurements.front());
    for (Measurement& each : measurements) each.timeline.Add(each.elapsed, each.operations);
    return measurements;
  }

 private:
  // Workers go to the threads in turn.
  void Equip(PoolRun& run, size_t index) {
    WorkerThread& thread = run.threads[index];
    const size_t threads = run.threads.size();
    const size_t workers = run.pool.workers.size();
    thread.latency_by_kind = std::vector<LatencyRecorder>(run.pool.kinds);
    if (&run == &runs_.front() && (runs_.size() > 1 || partners_ != nullptr))
      thread.accompanied = std::make_unique<LatencyRecorder>();
    if (workers == threads) return;
    const auto work = [=, this, &run, &thread](size_t task) {
      Drive(run, thread, index + task * threads);
    };
    thread.event_loop =
        std::make_unique<EventLoop>((workers + threads - 1 - index) / threads, work, run.limits);
  }

  std::vector<std::jthread> StartThreads() {
    std::vector<std::jthread> threads;
    try {
      for (PoolRun& run : runs_) {
        for (size_t i = 0; i < run.threads.size(); ++i)
          threads.emplace_back([this, &run, i] { Work(run, i); });
      }
    } catch (const std::system_error& error) {
      Fail(std::make_exception_ptr(
          Failure("cannot start a thread: {}; use fewer --threads", error.what())));
    }
    return threads;
  }

  void Work(PoolRun& run, size_t index) {
    const CpuList& cpus = run.pool.cpus;
    if (!cpus.empty() && !ConfineTo({cpus[index % cpus.size()]}))
      Fail(std::make_exception_ptr(Failure("cannot pin a worker: {}; use --pin off", ErrnoText())));
    Arrive(run);
    go_.wait();

    WorkerThread& thread = run.threads[index];
    const Duration cpu_before = ThreadCpuTime();
    thread.event_loop ? thread.event_loop->Run() : Drive(run, thread, index);
    thread.cpu = ThreadCpuTime() - cpu_before;
    Leave(run, Clock::now());
  }

  void Drive(PoolRun& run, WorkerThread& thread, size_t worker) {
    OrFail([&] { thread.Run(run.pool.workers[worker], run.loops[worker], start_, run.limits); });
  }

  void OrFail(const std::invocable auto& work) {
    try {
      work();
    } catch (...) {
      Fail(std::current_exception());
    }
  }

  void Arrive(PoolRun& run) {
    const std::scoped_lock lock(mutex_);
    ++running_;
    ++run.running;
    changed_.notify_one();
  }

  void Leave(PoolRun& run, Clock::time_point now) {
    const std::scoped_lock lock(mutex_);
    --running_;
    run.end = std::max(run.end, now);
    PoolRun& lead = runs_.front();
    if (--run.running == 0 && &run == &lead && !failure_) CutOffAt(run.end);
    if (run.pool.is_awaited && !IsAnyAwaited()) {
      lead.limits.end = std::max(EndOfSchedule(lead), now + (now - start_));
      is_catching_up_ = true;
    }
    // Partners hear of new limits only at a tick, and all ranks must have the same.
    if (&run != &lead && partners_ == nullptr) Reconsider(now, lead.HasBacklogAt(now - start_));
    changed_.notify_one();
  }

  // The lead's limits, for the other pools that have left.
  void Reconsider(Clock::time_point now, bool has_backlog) {
    PoolRun& lead = runs_.front();
    if (runs_.size() > 1 && running_ == lead.running)
      lead.limits.alone_since = std::min(lead.limits.alone_since.load(), now);
    // The steps that an awaited pool held up to its end are those that show its stall.
    if (!is_catching_up_ || has_backlog) return;
    is_catching_up_ = false;
    lead.limits.end = std::clamp(now, EndOfSchedule(lead), lead.limits.end.load());
  }

  bool IsAnyAwaited() const {
    return std::ranges::any_of(
        runs_, [](const PoolRun& run) { return run.pool.is_awaited && run.running > 0; });
  }

  Clock::time_point EndOfSchedule(const PoolRun& run) const {
    return start_ + run.pool.schedule.duration.value_or(kEndless);
  }

  void Fail(const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
    CutOffAt(Clock::time_point::min());
  }

  void CutOffAt(Clock::time_point moment) {
    for (PoolRun& run : runs_) run.limits.cutoff = moment;
  }

  void StartTogether(size_t threads) {
    PoolRun& lead = runs_.front();
    Partners::Bounds bounds{.alone_since = runs_.size() > 1 ? Duration(kEndless) : Duration()};
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return running_ == threads; });
      bounds.end = IsAnyAwaited() ? kEndless : lead.pool.schedule.duration.value_or(kEndless);
    }
    if (partners_ != nullptr) {
      Arrive(lead);
      awaits_partners_ = true;
      OrFail([&] { partners_->Agree(bounds); });
    }
    start_ = Clock::now();
    for (PoolRun& run : runs_) run.limits.end = EndOfSchedule(run);
    lead.limits.end = start_ + bounds.end;
    lead.limits.alone_since = start_ + bounds.alone_since;
    go_.count_down();
  }

  void Tick(Clock::time_point now, const Watcher& watcher) {
    PoolRun& lead = runs_.front();
    Partners::Standing standing{lead.SoFar(now - start_), lead.HasBacklogAt(now - start_)};
    if (const auto ended = partners_ != nullptr ? partners_->Pool(standing) : std::nullopt) {
      LetPartnersGo(*ended);
      if (AllEndWithin({})) return;
    }
    {
      const std::scoped_lock lock(mutex_);
      Reconsider(now, standing.has_backlog);
    }
    const Snapshot& so_far = standing.so_far;
    lead.timeline.Add(so_far.elapsed, so_far.operations);
    watcher(so_far);
    if (lead.pool.is_over && lead.pool.is_over(so_far))
      lead.limits.end = std::min(lead.limits.end.load(), Clock::now());
    if (partners_ != nullptr) ShareLimits(lead.limits);
  }

  void ShareLimits(Limits& limits) {
    Partners::Bounds bounds{limits.end.load() - start_, limits.alone_since.load() - start_};
    partners_->Agree(bounds);
    // What a rank has done before it heard of an earlier end was still within its schedule.
    const std::scoped_lock lock(mutex_);
    limits.end = std::min(limits.end.load(), std::max(start_ + bounds.end, Clock::now()));
    limits.alone_since = start_ + bounds.alone_since;
  }

  void LetPartnersGo(Duration ended) {
    if (std::exchange(awaits_partners_, false)) Leave(runs_.front(), start_ + ended);
  }

  void Watch(const Watcher& watcher) {
    while (!AllEndWithin(kTick)) {
      // The lead's time stands still while the others finish.
      const Clock::time_point now = std::min(Clock::now(), runs_.front().limits.cutoff.load());
      if (now == Clock::time_point::min()) break;
      OrFail([&] { Tick(now, watcher); });
    }
    LetPartnersGo({});
    while (!AllEndWithin(kGrace)) {
      for (const PoolRun& run : runs_) {
        for (const Worker& worker : run.pool.workers) worker.abort();
      }
    }
  }

  bool AllEndWithin(Duration timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [&] { return running_ == 0; });
  }

  std::deque<PoolRun> runs_;
  Partners* partners_;
  bool awaits_partners_ = false;  // They count as one more thread of the lead.
  std::latch go_{1};
  Clock::time_point start_;  // Set before go_ opens.

  std::mutex mutex_;  // Guards the rest. No worker takes it inside its timed loop.
  std::condition_variable changed_;
  size_t running_ = 0;
  bool is_catching_up_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Schedule Schedule::For(RankShare share, size_t workers) const {
  if (share.ranks == 1 || !steps_per_second) return *this;
  Schedule own = *this;
  own.steps_per_second = *steps_per_second * Ratio(share.CountOf(workers), workers);
  own.seed = Random(seed, share.rank).Next();
  if (arrivals == Arrivals::kEven) own.next_arrival = Ratio(share.rank, share.ranks);
  return own;
}

Measurement TimeOnce(const std::function<void()>& operation, Duration head_start) {
  const Duration cpu_before = ThreadCpuTime();
  const Clock::time_point start = Clock::now();
  operation();
  Measurement measurement;
  measurement.elapsed = head_start + (Clock::now() - start);
  measurement.cpu = ThreadCpuTime() - cpu_before;
  measurement.operations = 1;
  const auto recorder = std::make_unique<LatencyRecorder>();
  recorder->Record(measurement.elapsed);
  recorder->AddTo(measurement.latency);
  return measurement;
}

std::vector<Measurement> RunPools(const std::vector<WorkerPool>& pools, const Watcher& watcher) {
  return Run(pools).Execute(watcher);
}

}  // namespace mtbench
