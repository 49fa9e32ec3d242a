#pragma once

#include <exception>

#include "mtbench/stats/histogram.h"

namespace mtbench {

// How many operations were done by when, in bounded memory: a long run thins its points out.
class Timeline {
 public:
  struct Point {
    double seconds = 0;
    double operations = 0;
  };

  // Both must not decrease from call to call.
  void Add(Duration elapsed, uint64_t operations);

  // Operations per second within each of `parts` equal shares of the operations. Empty if the run
  // was too short to tell the shares apart.
  std::vector<double> RatesByShare(size_t parts) const;

 private:
  friend void Fields(Timeline& timeline, const Field& field);

  double SecondsUntil(double operations) const;

  std::vector<Point> points_{Point{}};  // The last is always the latest.
  size_t stride_ = 1;
  size_t added_ = 0;
};

// What all workers have done so far.
struct Snapshot {
  double PerSecond() const { return Ratio(operations, Seconds(elapsed)); }
  Snapshot& operator+=(const Snapshot& other);

  Duration elapsed{};
  uint64_t operations = 0;
  Histogram latency;
};

// What the CPUs of client and server did during a run. The engine leaves it to its caller.
struct MachineLoad {
  double ShareOf(Duration time) const { return Ratio(time, capacity); }

  Duration capacity{};  // The time, once for each of those CPUs. Zero if nothing is known.
  Duration foreign{};   // Taken by other processes and by the hypervisor.
  Duration server{};
};

// What became of workers whose connections go through a proxy.
struct Outages {
  Outages& operator+=(const Outages& other);

  uint64_t reconnects = 0;
  Duration longest_gap{};      // From a worker's first failed step to its last new login.
  bool was_elsewhere = false;  // Whether any session was on another server with the same catalog.
};

// One rank's part in a measurement.
struct RankPart {
  std::string host;
  bool is_on_this_machine = true;
  uint64_t operations = 0;
  Histogram latency;
  Duration cpu{};
  double busiest_cpu = 0;
};

struct Measurement : Snapshot {
  Duration scheduled{};  // For how long steps were to begin.
  int64_t runs = 0;      // Of the engine: more than one if it went in slices.
  std::vector<Histogram> latency_by_kind;
  Duration client_wait{};  // The part of all latencies in which the thread served other workers.
  Histogram service_time;  // Open loop only: from the real start of each step.
  uint64_t steps_planned = 0;  // Open loop only.
  uint64_t steps_unsent = 0;   // Of those: not started before the end.
  double next_arrival = 0;     // Open loop only: the first step not started, in mean gaps.
  Duration cpu{};              // Of all workers together.
  double busiest_cpu = 0;      // The highest share of one CPU that workers took, from 0 to 1.
  MachineLoad machine;
  Timeline timeline;
  // Of the lead: the steps that were due while another pool was at work, however late they ended.
  Snapshot accompanied;
  Outages outages;
  std::vector<RankPart> ranks;  // In their order, if there were several. They are not encoded.
  std::exception_ptr failure;   // The first thing that ended the run early, if any did.

  // The rate in each fifth of the operations. Empty if they were too few.
  std::vector<double> Trend() const {
    constexpr size_t kParts = 5;
    return latency.count() >= kParts * kParts ? timeline.RatesByShare(kParts)
                                              : std::vector<double>();
  }

  // Adds a run that came before or after this one. The timeline is left alone.
  void Append(const Measurement& other);

  // Adds what another rank measured at the same time. The timeline and the machine are left alone.
  void Join(const Measurement& other);
  // The part of `cpu` that was taken on this machine.
  Duration LocalCpu() const;

 private:
  void AddCounts(const Measurement& other);
};

// For another rank. A failure keeps its message and its exit status.
void Fields(Snapshot& snapshot, const Field& field);
void Fields(Measurement& measured, const Field& field);

}  // namespace mtbench
