#include "mtbench/stats/measurement.h"

#include "mtbench/base/lists.h"
#include "mtbench/base/record_codec.h"

namespace mtbench {

void Timeline::Add(Duration elapsed, uint64_t operations) {
  constexpr size_t kMaxPoints = 1024;
  if (points_.size() > kMaxPoints) {
    for (size_t i = 0; 2 * i < points_.size(); ++i) points_[i] = points_[2 * i];
    points_.resize((points_.size() + 1) / 2);
    stride_ *= 2;
  }
  if (added_++ % stride_ != 0) points_.pop_back();
  points_.push_back({Seconds(elapsed), static_cast<double>(operations)});
}

std::vector<double> Timeline::RatesByShare(size_t parts) const {
  const double share = Ratio(points_.back().operations, parts);
  if (points_.size() < 2 * parts || share < 1) return {};
  std::vector<double> rates;
  for (size_t part = 0; part < parts; ++part) {
    const double done = share * static_cast<double>(part);
    rates.push_back(Ratio(share, SecondsUntil(done + share) - SecondsUntil(done)));
  }
  return rates;
}

double Timeline::SecondsUntil(double operations) const {
  const auto after = std::find_if(points_.begin() + 1, points_.end() - 1, [&](const Point& point) {
    return point.operations >= operations;
  });
  const Point& before = *(after - 1);
  const double way = Ratio(operations - before.operations, after->operations - before.operations);
  return before.seconds + way * (after->seconds - before.seconds);
}

Snapshot& Snapshot::operator+=(const Snapshot& other) {
  elapsed += other.elapsed;
  operations += other.operations;
  latency += other.latency;
  return *this;
}

Outages& Outages::operator+=(const Outages& other) {
  reconnects += other.reconnects;
  longest_gap = std::max(longest_gap, other.longest_gap);
  was_elsewhere = was_elsewhere || other.was_elsewhere;
  return *this;
}

void Measurement::AddCounts(const Measurement& other) {
  operations += other.operations;
  latency += other.latency;
  accompanied.operations += other.accompanied.operations;
  accompanied.latency += other.accompanied.latency;
  client_wait += other.client_wait;
  latency_by_kind.resize(std::max(latency_by_kind.size(), other.latency_by_kind.size()));
  for (size_t kind = 0; kind < other.latency_by_kind.size(); ++kind)
    latency_by_kind[kind] += other.latency_by_kind[kind];
  service_time += other.service_time;
  steps_planned += other.steps_planned;
  steps_unsent += other.steps_unsent;
  cpu += other.cpu;
  outages += other.outages;
}

void Measurement::Append(const Measurement& other) {
  AddCounts(other);
  elapsed += other.elapsed;
  accompanied.elapsed += other.accompanied.elapsed;
  scheduled += other.scheduled;
  runs += other.runs;
  machine.capacity += other.machine.capacity;
  machine.foreign += other.machine.foreign;
  machine.server += other.machine.server;
  busiest_cpu += (other.busiest_cpu - busiest_cpu) * Ratio(other.elapsed, elapsed);
}

void Measurement::Join(const Measurement& other) {
  AddCounts(other);
  elapsed = std::max(elapsed, other.elapsed);
  accompanied.elapsed = std::max(accompanied.elapsed, other.accompanied.elapsed);
  scheduled = std::max(scheduled, other.scheduled);
  busiest_cpu = std::max(busiest_cpu, other.busiest_cpu);
}

Duration Measurement::LocalCpu() const {
  return cpu - SumOf(ranks, [](auto& part) { return part.is_on_this_machine ? 0ns : part.cpu; });
}

void Fields(Histogram& histogram, const Field& field) {
  field("buckets", histogram.buckets_);
  field("count", histogram.count_);
  field("total", histogram.total_);
  field("max", histogram.max_);
}

void Fields(Timeline::Point& point, const Field& field) {
  field("seconds", point.seconds);
  field("operations", point.operations);
}

void Fields(Timeline& timeline, const Field& field) {
  field("points", timeline.points_);

  field("stride", timeline.stride_);
  field("added", timeline.added_);
}

void Fields(Snapshot& snapshot, const Field& field) {
  field("elapsed", snapshot.elapsed);
  field("operations", snapshot.operations);
  field("latency", snapshot.latency);
}

void Fields(MachineLoad& load, const Field& field) {
  field("capacity", load.capacity);
  field("foreign", load.foreign);
  field("server", load.server);
}

void Fields(Outages& outages, const Field& field) {
  field("reconnects", outages.reconnects);
  field("longest_gap", outages.longest_gap);
  field("was_elsewhere", outages.was_elsewhere);
}

void Fields(Measurement& measured, const Field& field) {
  field("scheduled", measured.scheduled);
  field("runs", measured.runs);
  field("latency_by_kind", measured.latency_by_kind);
  field("client_wait", measured.client_wait);
  field("service_time", measured.service_time);
  field("steps_planned", measured.steps_planned);
  field("steps_unsent", measured.steps_unsent);
  field("next_arrival", measured.next_arrival);
  field("cpu", measured.cpu);
  field("busiest_cpu", measured.busiest_cpu);
  field("machine", measured.machine);
  field("timeline", measured.timeline);
  field("accompanied", measured.accompanied);
  field("outages", measured.outages);
  Fields(static_cast<Snapshot&>(measured), field);

  std::optional<std::pair<int, std::string>> failure;
  try {
    if (measured.failure) std::rethrow_exception(measured.failure);
  } catch (const Error& error) {
    failure = {error.exit_status(), error.what()};
  } catch (const std::exception& error) {
    failure = {kExitFailed, error.what()};
  }
  field("failure", failure);
  if (failure) measured.failure = std::make_exception_ptr(Error(failure->first, failure->second));
}

}  // namespace mtbench
