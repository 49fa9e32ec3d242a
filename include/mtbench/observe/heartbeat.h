#pragma once

#include <condition_variable>
#include <mutex>

#include "mtbench/observe/counters.h"

namespace mtbench {

// Numbered beats, from 1, that are sent and later seen in order. A beat's lag is the time between.
class LagLedger {
 public:
  void Send(Clock::time_point now) { unseen_.push_back(now); }
  // All up to this one, as far as they have been sent.
  void See(uint64_t beat, Clock::time_point now);

  // For how long the oldest unseen beat has waited. Nothing if all were seen.
  std::optional<Duration> Wait(Clock::time_point now) const;
  // The longest lag since the last call, be it of a beat that is still waiting.
  Duration TakeLongest(Clock::time_point now);

  const std::vector<double>& lags_us() const { return lags_us_; }
  Clock::time_point last_arrival() const { return last_arrival_; }

 private:
  std::deque<Clock::time_point> unseen_;
  std::vector<double> lags_us_;
  Duration longest_{};
  Clock::time_point last_arrival_;
};

namespace metric {
inline constexpr Metric kLongestLag{"lag_max_us", Unit::kMicros, Better::kLower, "longest lag",
                                    /*is_carried=*/true};
inline constexpr Metric kCatchUp{"catch_up_us", Unit::kMicros, Better::kLower, "time to catch up",
                                 /*is_carried=*/true};
}  // namespace metric

// A replica's lag by this process's clock. One thread counts up in a row on the source ten times a
// second, and another watches for each number on the replica. For one phase; borrows `replica`.
class Heartbeat : public Observer {
 public:
  // `table` has one row, with a column `beat`.
  Heartbeat(const Endpoint& source, Node& replica, std::string table);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() override;

  void Start() override;
  void Sample(const Snapshot& so_far, Figures& line) override;
  void Stop() override;  // Sends a last beat.
  void Report(Result& result) override;

  // Returns once that has arrived. Throws Failure if replication breaks, or if it stands still for
  // as long as the timeout.
  void AwaitLastBeat();

 private:
  void Beat();
  void Listen();
  std::jthread RunGuarded(void (Heartbeat::*loop)());

  Node& replica_;
  std::string table_;
  Connection to_source_;
  Connection to_replica_;
  uint64_t first_ = 0;  // What the row held before.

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

}  // namespace mtbench
