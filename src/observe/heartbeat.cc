#include "mtbench/observe/observers.h"
#include "mtbench/server/replication.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {
namespace {

constexpr std::chrono::milliseconds kBeatInterval(100);

constexpr Metric kLagOfInterval{"lag_us", kMicros, kLower, "replica's lag"};
constexpr Metric kMedianLag{"lag_p50_us", kMicros, kLower, "median lag",
                            /*is_carried=*/true};
constexpr FindingKind kReplicaLag{
    .id = "replica_lag",
    .topic = "Replica's lag",
    .wording = "p50 {p50}, max {max} ({beats} heartbeats); caught up {catch_up} after the end",
    .is_carried = true};

uint64_t ReadBeat(Connection& connection) {
  return connection.Number(fmt::format("SELECT beat FROM {}", kHeartbeatTable));
}

// The lag by this process's clock. One thread counts up in a row on the source ten times a
// second, and another watches for each number on the replica.
class Heartbeat : public Observer, Uncopyable {
 public:
  Heartbeat(const Endpoint& source, Server& replica)
      : replica_(replica), to_source_(source), to_replica_(replica.endpoint()) {}
  ~Heartbeat() override {
    const std::scoped_lock lock(mutex_);
    is_over_ = true;
    to_source_.Abort();
    to_replica_.Abort();
    changed_.notify_all();
  }

  void Start() override {
    beater_ = RunGuarded(&Heartbeat::Beat);
    listener_ = RunGuarded(&Heartbeat::Listen);
  }

  void Sample(const Snapshot& /*so_far*/, Figures& line) override {
    const std::scoped_lock lock(mutex_);
    line.Set(kLagOfInterval, Micros(ledger_.TakeLongest(Clock::now())));
  }

  // Sends a last beat.
  void Stop() override {
    const std::scoped_lock lock(mutex_);
    stopped_ = Clock::now();
    changed_.notify_all();
  }

  void Report(Result& result) override {
    try {
      AwaitLastBeat();
    } catch (const Error& error) {
      result.error = error.what();
      throw;
    }
    const std::vector<double>& lags = ledger_.lags_us();
    const double longest = *std::ranges::max_element(lags);
    const Duration catch_up = ledger_.last_arrival() - stopped_.value();
    result.figures.Set(kMedianLag, Median(lags));
    result.figures.Set(metric::kLongestLag, longest);
    result.figures.Set(metric::kCatchUp, Micros(catch_up));
    result.Add(kReplicaLag("p50"_a = as::Micros(Median(lags)), "max"_a = as::Micros(longest),
                           "beats"_a = lags.size(), "catch_up"_a = catch_up));
  }

  // Returns once that has arrived. Throws Failure if replication breaks, or if it stands still for
  // as long as the timeout.
  void AwaitLastBeat() {
    const Duration patience = to_replica_.endpoint().timeout;
    std::string position;
    Clock::time_point moved = stopped_.value();
    while (true) {
      std::unique_lock lock(mutex_);
      if (changed_.wait_for(lock, 500ms, [&] { return is_over_; }) && !failure_) return;
      const std::exception_ptr failure = failure_;

      lock.unlock();
      ThrowIfInterrupted();
      if (const std::string now = CheckReplication(replica_); std::exchange(position, now) != now)
        moved = Clock::now();
      if (failure) std::rethrow_exception(failure);
      if (Clock::now() - moved > patience)
        throw Failure("the replica applied nothing within --timeout; raise that");
    }
  }

 private:
  void Beat() {
    std::unique_lock lock(mutex_);
    for (uint64_t beat = first_ + 1; !has_sent_all_ && !is_over_; ++beat) {
      const bool is_last = stopped_.has_value();
      lock.unlock();
      to_source_.Execute(fmt::format("UPDATE {} SET beat={}", kHeartbeatTable, beat));
      lock.lock();
      ledger_.Send(Clock::now());
      has_sent_all_ = is_last;
      changed_.notify_all();
      changed_.wait_for(lock, kBeatInterval, [&] { return stopped_ || is_over_; });
    }
  }

  void Listen() {
    std::unique_lock lock(mutex_);
    while (!is_over_) {
      changed_.wait(lock, [&] { return is_over_ || ledger_.Wait(Clock::now()); });
      lock.unlock();
      const uint64_t seen = ReadBeat(to_replica_) - first_;
      lock.lock();
      ledger_.See(seen, Clock::now());
      if (const std::optional<Duration> wait = ledger_.Wait(Clock::now())) {
        // Often enough to know a lag within 2%, or a millisecond.
        const auto pause = std::clamp<Duration>(*wait / 50, 1ms, kBeatInterval / 5);
        changed_.wait_for(lock, pause, [&] { return is_over_; });
      } else if (has_sent_all_) {
        is_over_ = true;
      }
    }
    changed_.notify_all();
  }

  std::jthread RunGuarded(void (Heartbeat::*loop)()) {
    return std::jthread([this, loop] {
      try {
        (this->*loop)();
      } catch (const std::exception&) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
        is_over_ = true;
        changed_.notify_all();
      }
    });
  }

  Server& replica_;

  Connection to_source_;
  Connection to_replica_;
  uint64_t first_ = ReadBeat(to_source_);  // What the row held before.

  std::mutex mutex_;  // Guards these, and wakes all who wait for them.
  std::condition_variable changed_;
  LagLedger ledger_;
  std::optional<Clock::time_point> stopped_;
  bool has_sent_all_ = false;
  bool is_over_ = false;
  std::exception_ptr failure_;

  std::jthread beater_;
  std::jthread listener_;
};

}  // namespace

void LagLedger::See(uint64_t beat, Clock::time_point now) {
  for (; lags_us_.size() < beat && !unseen_.empty(); unseen_.pop_front()) {
    const Duration lag = now - unseen_.front();
    lags_us_.push_back(Micros(lag));
    longest_ = std::max(longest_, lag);
    last_arrival_ = now;
  }
}

std::optional<Duration> LagLedger::Wait(Clock::time_point now) const {
  if (unseen_.empty()) return std::nullopt;
  return now - unseen_.front();
}

Duration LagLedger::TakeLongest(Clock::time_point now) {
  return std::max(std::exchange(longest_, {}), Wait(now).value_or(Duration()));
}

std::shared_ptr<Observer> ObserveLag(const Endpoint& source, Server& replica) {
  return std::make_shared<Heartbeat>(source, replica);
}

void AwaitReplica(const Endpoint& source, Server& replica) {
  Heartbeat heartbeat(source, replica);
  heartbeat.Start();
  heartbeat.Stop();
  heartbeat.AwaitLastBeat();
}

}  // namespace mtbench
