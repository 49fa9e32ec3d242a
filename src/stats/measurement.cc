#include "mtbench/stats/measurement.h"

#include <algorithm>

namespace mtbench {

void Measurement::Append(const Measurement& other) {
  elapsed += other.elapsed;
  scheduled += other.scheduled;
  client_wait += other.client_wait;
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

}  // namespace mtbench
