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

// One crew at work.
struct Shift {
  explicit Shift(const Crew& its_crew)
      : crew(its_crew),
        lanes(std::min(crew.workers.size(), crew.most_threads)),
        loops(crew.workers.size()) {
    if (!crew.schedule.steps_per_second) return;
    // Left to themselves, the workers of the thread that wakes first would take a long stretch of
    // starts, and the threads would go on working one at a time.
    queue.emplace(crew.schedule);
    for (auto& loop : loops) loop = {&*queue, queue->Take()};
  }

  Snapshot SoFar(Duration elapsed) const {
    Snapshot snapshot{.elapsed = elapsed};
    for (const Lane& lane : lanes) {
      snapshot.operations += lane.operations.get();
      lane.latency.AddTo(snapshot.latency);
    }
    return snapshot;
  }

  // Once its threads are joined.
  Measurement Total(Clock::time_point start) const {
    Measurement total{SoFar(std::max(start, end) - start)};
    total.scheduled = limits.end.load() - start;
    total.runs = 1;
    total.latency_by_kind.resize(crew.kinds);
    for (const Lane& lane : lanes) {
      lane.service_time.AddTo(total.service_time);
      for (size_t kind = 0; kind < crew.kinds; ++kind)
        lane.latency_by_kind[kind].AddTo(total.latency_by_kind[kind]);
      if (lane.accompanied) lane.accompanied->AddTo(total.accompanied.latency);
      total.steps_planned += lane.steps_sent + lane.steps_unsent;
      total.steps_unsent += lane.steps_unsent;
      total.cpu += lane.cpu;
      if (lane.switchboard) total.client_wait += lane.switchboard->delay();
    }
    if (queue) {
      total.next_arrival = HUGE_VAL;
      for (const auto& loop : loops)
        total.next_arrival = std::min(total.next_arrival, loop->arrival);
    }
    total.busiest_cpu = Ratio(BusiestCpuTime(total.cpu).count(), total.elapsed.count());
    total.timeline = timeline;
    total.timeline.Add(total.elapsed, total.operations);
    total.accompanied.operations = total.accompanied.latency.count();
    total.accompanied.elapsed = std::min(total.elapsed, limits.alone_since.load() - start);
    return total;
  }

  // Pinned workers add up on their CPU. Unpinned ones can at best spread evenly.
  Duration BusiestCpuTime(Duration total) const {
    const size_t places = crew.cpus.empty() ? lanes.size() : crew.cpus.size();
    std::vector<Duration> by_place(places);
    for (size_t i = 0; i < lanes.size(); ++i) by_place[i % places] += lanes[i].cpu;
    const Duration even_spread = FromSeconds(Seconds(total) / UsableCpus());
    return std::max(even_spread, *std::ranges::max_element(by_place));
  }

  std::optional<ArrivalQueue> queue;
  const Crew& crew;
  std::vector<Lane> lanes;
  std::vector<std::optional<Lane::OpenLoop>> loops;  // For each worker.
  Limits limits;
  Timeline timeline;

  // Guarded by the mutex of the run.
  size_t running = 0;
  Clock::time_point end;
};

// The threads of one run, and what they share.
class Run {
 public:
  explicit Run(const std::vector<Crew>& crews) : shifts_(crews.begin(), crews.end()) {
    for (Shift& shift : shifts_) {
      for (size_t i = 0; i < shift.lanes.size(); ++i) Equip(shift, i);
    }
  }

  std::vector<Measurement> Execute(const Watcher& watcher) {
    {
      const std::vector<std::jthread> threads = StartThreads();
      StartTogether(threads.size());
      Watch(watcher);
    }
    std::vector<Measurement> measurements;
    for (const Shift& shift : shifts_)
      measurements.emplace_back(shift.Total(start_)).failure = failure_;
    return measurements;
  }

 private:
  // Workers go to the lanes in turn.
  void Equip(Shift& shift, size_t index) {
    Lane& lane = shift.lanes[index];
    const size_t lanes = shift.lanes.size();
    const size_t workers = shift.crew.workers.size();
    lane.latency_by_kind = std::vector<LatencyRecorder>(shift.crew.kinds);
    if (&shift == &shifts_.front() && shifts_.size() > 1)
      lane.accompanied = std::make_unique<LatencyRecorder>();
    if (workers == lanes) return;
    const auto work = [=, this, &shift, &lane](size_t seat) {
      Drive(shift, lane, index + seat * lanes);
    };
    lane.switchboard =
        std::make_unique<Switchboard>((workers + lanes - 1 - index) / lanes, work, shift.limits);
  }

  std::vector<std::jthread> StartThreads() {
    std::vector<std::jthread> threads;
    try {
      for (Shift& shift : shifts_) {
        for (size_t i = 0; i < shift.lanes.size(); ++i)
          threads.emplace_back([this, &shift, i] { Work(shift, i); });
      }
    } catch (const std::system_error& error) {
      Fail(std::make_exception_ptr(
          Failure("cannot start a thread: {}; use fewer --threads", error.what())));
    }
    return threads;
  }

  void Work(Shift& shift, size_t index) {
    const CpuList& cpus = shift.crew.cpus;
    if (!cpus.empty() && !ConfineTo({cpus[index % cpus.size()]}))
      Fail(std::make_exception_ptr(Failure("cannot pin a worker: {}; use --pin off", ErrnoText())));
    Arrive(shift);
    go_.wait();

    Lane& lane = shift.lanes[index];
    const Duration cpu_before = ThreadCpuTime();
    lane.switchboard ? lane.switchboard->Run() : Drive(shift, lane, index);
    lane.cpu = ThreadCpuTime() - cpu_before;
    Leave(shift, Clock::now());
  }

  void Drive(Shift& shift, Lane& lane, size_t worker) {
    try {
      lane.Run(shift.crew.workers[worker], shift.loops[worker], start_, shift.limits);
    } catch (...) {
      Fail(std::current_exception());
    }
  }

  void Arrive(Shift& shift) {
    const std::scoped_lock lock(mutex_);
    ++running_;
    ++shift.running;
    changed_.notify_one();
  }

  void Leave(Shift& shift, Clock::time_point now) {
    const std::scoped_lock lock(mutex_);
    --running_;
    shift.end = std::max(shift.end, now);
    Shift& lead = shifts_.front();
    if (--shift.running == 0 && &shift == &lead && !failure_) CutOffAt(shift.end);
    if (&shift != &lead && running_ == lead.running) lead.limits.alone_since = now;
    if (shift.crew.is_awaited && !IsAnyAwaited()) {
      lead.limits.end = std::max(EndOfSchedule(lead), now + (now - start_));
      is_catching_up_ = true;
      EndIfCaughtUp(now);
    }
    changed_.notify_one();
  }

  // The steps that an awaited crew held up to its end are those that show its stall.
  void EndIfCaughtUp(Clock::time_point now) {
    Shift& lead = shifts_.front();
    if (!is_catching_up_ || (lead.queue && lead.queue->HasBacklogAt(Seconds(now - start_)))) return;
    is_catching_up_ = false;
    lead.limits.end = std::clamp(now, EndOfSchedule(lead), lead.limits.end.load());
  }

  bool IsAnyAwaited() const {
    return std::ranges::any_of(
        shifts_, [](const Shift& shift) { return shift.crew.is_awaited && shift.running > 0; });
  }

  Clock::time_point EndOfSchedule(const Shift& shift) const {
    return start_ + shift.crew.schedule.duration.value_or(kEndless);
  }

  void Fail(const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = failure;
    CutOffAt(Clock::time_point::min());
  }

  void CutOffAt(Clock::time_point moment) {
    for (Shift& shift : shifts_) shift.limits.cutoff = moment;
  }

  void StartTogether(size_t threads) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_ == threads; });
    start_ = Clock::now();
    for (Shift& shift : shifts_) shift.limits.end = EndOfSchedule(shift);
    if (IsAnyAwaited()) shifts_.front().limits.end = start_ + kEndless;
    go_.count_down();
  }

  void Watch(const Watcher& watcher) {
    Shift& lead = shifts_.front();
    while (!AllEndWithin(kTick)) {
      // The lead's time stands still while the others finish.
      const Clock::time_point now = std::min(Clock::now(), lead.limits.cutoff.load());
      if (now == Clock::time_point::min()) break;
      {
        const std::scoped_lock lock(mutex_);
        EndIfCaughtUp(now);
      }
      const Snapshot snapshot = lead.SoFar(now - start_);
      lead.timeline.Add(snapshot.elapsed, snapshot.operations);
      try {
        watcher(snapshot);
      } catch (...) {
        Fail(std::current_exception());
      }
    }
    while (!AllEndWithin(kGrace)) {
      for (const Shift& shift : shifts_) {
        for (const Worker& worker : shift.crew.workers) worker.abort();
      }
    }
  }

  bool AllEndWithin(Duration timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [&] { return running_ == 0; });
  }

  std::deque<Shift> shifts_;
  std::latch go_{1};
  Clock::time_point start_;  // Set before go_ opens.

  std::mutex mutex_;  // Guards the rest. No worker takes it inside its timed loop.
  std::condition_variable changed_;
  size_t running_ = 0;
  bool is_catching_up_ = false;
  std::exception_ptr failure_;
};

}  // namespace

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

std::vector<Measurement> RunCrews(const std::vector<Crew>& crews, const Watcher& watcher) {
  return Run(crews).Execute(watcher);
}

}  // namespace mtbench
