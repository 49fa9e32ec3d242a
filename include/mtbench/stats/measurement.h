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
  friend void Fields(Timeline& timeline, const class Field& field);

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
  std::exception_ptr failure;  // The first thing that ended the run early, if any did.

  // The rate in each fifth of the operations. Empty if they were too few.
  std::vector<double> Trend() const {
    constexpr size_t kParts = 5;
    return latency.count() >= kParts * kParts ? timeline.RatesByShare(kParts)
                                              : std::vector<double>();
  }

  // Adds a run that came before or after this one. The timeline is left alone.
  void Append(const Measurement& other);

  // For another machine. A failure keeps its message and its exit status.
  std::string Encode() const;
  static Measurement Decode(std::string_view bytes);  // Throws Failure.
};

}  // namespace mtbench
