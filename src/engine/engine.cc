#include "mtbench/engine/engine.h"

#include <condition_variable>
#include <ctime>
#include <latch>
#include <mutex>
#include <thread>

#include "mtbench/engine/lane.h"

namespace mtbench {
namespace {

constexpr std::chrono::milliseconds kTick(100);
// How long a step in flight may take to end by itself once the run is stopping.
constexpr std::chrono::seconds kGrace(2);

Duration ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// The threads of one run, and what they share.
class Run {
 public:
  Run(const Workers& workers, const Schedule& schedule, const CpuList& cpus)
      : workers_(workers),
        schedule_(schedule),
        cpus_(cpus),
        lanes_(workers.size()),
        cpu_times_(workers.size()) {}

  Measurement Execute(const Watcher& watcher) {
    Measurement measurement;
    {
      std::vector<std::jthread> threads;
      try {
        for (size_t i = 0; i < workers_.size(); ++i) threads.emplace_back([this, i] { Work(i); });
      } catch (const std::system_error& error) {
        Fail(std::make_exception_ptr(
            Failure("cannot start a thread: {}; use fewer --threads", error.what())));
      }
      StartTogether(threads.size());
      Watch(watcher, measurement.timeline);
    }
    static_cast<Snapshot&>(measurement) = TakeSnapshot(end_);
    measurement.timeline.Add(measurement.elapsed, measurement.operations);
    for (size_t i = 0; i < lanes_.size(); ++i) {
      lanes_[i].service_time.AddTo(measurement.service_time);
      measurement.steps_unsent += lanes_[i].steps_unsent;
      measurement.cpu += cpu_times_[i];
    }
    measurement.busiest_cpu =
        Ratio(BusiestCpuTime(measurement.cpu).count(), measurement.elapsed.count());
    measurement.failure = failure_;
    return measurement;
  }

 private:
  void Work(size_t index) {
    if (!cpus_.empty() && !ConfineTo({cpus_[index % cpus_.size()]})) {
      Fail(std::make_exception_ptr(Failure("cannot pin a worker: {}; use --pin off", ErrnoText())));
    }
    Update([&] { ++running_; });
    go_.wait();

    const Duration cpu_before = ThreadCpuTime();
    try {
      lanes_[index].Run(workers_[index], schedule_, {index, lanes_.size()}, start_, stop_);
    } catch (...) {
      Fail(std::current_exception());
    }
    cpu_times_[index] = ThreadCpuTime() - cpu_before;
    Update([&, now = Clock::now()] {
      --running_;
      end_ = std::max(end_, now);
    });
  }

  void StartTogether(size_t threads) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_ == threads; });
    start_ = end_ = Clock::now();
    go_.count_down();
  }

  void Watch(const Watcher& watcher, Timeline& timeline) {
    while (!stop_ && !AllEndWithin(kTick)) {
      const Snapshot snapshot = TakeSnapshot(Clock::now());
      timeline.Add(snapshot.elapsed, snapshot.operations);
      try {
        watcher(snapshot);
      } catch (...) {
        Fail(std::current_exception());
      }
    }
    while (!AllEndWithin(kGrace)) {
      for (const Worker& worker : workers_) worker.abort();
    }
  }

  bool AllEndWithin(Duration timeout) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, timeout, [&] { return running_ == 0; });
  }

  void Update(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_one();
  }

  void Fail(const std::exception_ptr& failure) {
    Update([&] {
      if (!failure_) failure_ = failure;
    });
    stop_ = true;
  }

  Snapshot TakeSnapshot(Clock::time_point now) const {
    Snapshot snapshot;
    snapshot.elapsed = now - start_;
    for (const Lane& lane : lanes_) {
      snapshot.operations += lane.operations.get();
      lane.latency.AddTo(snapshot.latency);
    }
    return snapshot;
  }

  // Pinned workers add up on their CPU. Unpinned ones can at best spread evenly.
  Duration BusiestCpuTime(Duration total) const {
    const size_t places = cpus_.empty() ? cpu_times_.size() : cpus_.size();
    std::vector<Duration> by_place(places);
    for (size_t i = 0; i < cpu_times_.size(); ++i) by_place[i % places] += cpu_times_[i];
    const Duration even_spread = total / static_cast<int64_t>(AllowedCpus().size());
    return std::max(even_spread, *std::max_element(by_place.begin(), by_place.end()));
  }

  const Workers& workers_;
  const Schedule& schedule_;
  const CpuList& cpus_;
  std::vector<Lane> lanes_;
  std::vector<Duration> cpu_times_;
  std::latch go_{1};
  Clock::time_point start_;  // Set before go_ opens.
  std::atomic<bool> stop_{false};

  std::mutex mutex_;  // Guards the rest. No worker takes it inside its timed loop.
  std::condition_variable changed_;
  size_t running_ = 0;
  Clock::time_point end_;
  std::exception_ptr failure_;
};

}  // namespace

void Measurement::Append(const Measurement& other) {
  elapsed += other.elapsed;
  operations += other.operations;
  latency += other.latency;
  service_time += other.service_time;
  steps_unsent += other.steps_unsent;
  cpu += other.cpu;
  machine.capacity += other.machine.capacity;
  machine.foreign += other.machine.foreign;
  machine.server += other.machine.server;
  busiest_cpu = std::max(busiest_cpu, other.busiest_cpu);
}

Measurement TimeOnce(const std::function<void()>& operation) {
  const Duration cpu_before = ThreadCpuTime();
  const Clock::time_point start = Clock::now();
  operation();
  Measurement measurement;
  measurement.elapsed = Clock::now() - start;
  measurement.cpu = ThreadCpuTime() - cpu_before;
  measurement.operations = 1;
  const auto recorder = std::make_unique<LatencyRecorder>();
  recorder->Record(measurement.elapsed);
  recorder->AddTo(measurement.latency);
  return measurement;
}

Measurement RunWorkers(const Workers& workers, const Schedule& schedule, const CpuList& cpus,
                       const Watcher& watcher) {
  return Run(workers, schedule, cpus).Execute(watcher);
}

}  // namespace mtbench
