#include "mtbench/stats/measurement.h"

#include <algorithm>

namespace mtbench {

Snapshot& Snapshot::operator+=(const Snapshot& other) {
  elapsed += other.elapsed;
  operations += other.operations;
  latency += other.latency;
  return *this;
}

void Measurement::Append(const Measurement& other) {
  *this += other;
  accompanied += other.accompanied;
  scheduled += other.scheduled;
  runs += other.runs;
  client_wait += other.client_wait;
  latency_by_kind.resize(std::max(latency_by_kind.size(), other.latency_by_kind.size()));
  for (size_t kind = 0; kind < other.latency_by_kind.size(); ++kind)
    latency_by_kind[kind] += other.latency_by_kind[kind];
  service_time += other.service_time;
  steps_planned += other.steps_planned;
  steps_unsent += other.steps_unsent;
  cpu += other.cpu;
  machine.capacity += other.machine.capacity;
  machine.foreign += other.machine.foreign;
  machine.server += other.machine.server;
  busiest_cpu += (other.busiest_cpu - busiest_cpu) * Ratio(other.elapsed.count(), elapsed.count());
}

}  // namespace mtbench
