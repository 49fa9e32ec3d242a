// Open loops against queueing theory. Time is counted here and not measured, unless a test says so.

#include <gtest/gtest.h>

#include <numeric>
#include <queue>

#include "engine/worker_thread.h"
#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

Schedule PoissonAt(double rate, uint64_t seed = 1) {
  return {.steps_per_second = rate, .arrivals = Arrivals::kPoisson, .seed = seed};
}

// The waits of `count` arrivals at `servers` that each take `service` seconds for one.
std::vector<double> WaitsAt(const Schedule& schedule, size_t servers, double service,
                            size_t count) {
  ArrivalQueue queue(schedule);
  std::priority_queue free_at{std::greater(), std::vector<double>(servers)};
  std::vector<double> waits(count);
  for (double& wait : waits) {
    const double due = queue.SecondsTo(queue.Take());
    wait = std::max(0.0, free_at.top() - due);
    free_at.pop();
    free_at.push(due + wait + service);
  }
  return waits;
}

// Crommelin's equations for an M/D/c queue. One service time later, all who were being served have
// left, and those who waited are joined by a Poisson number. Gives the chance of each number in
// the system.
std::vector<double> OccupancyOfMDc(size_t servers, double load) {
  constexpr size_t kStates = 80;
  const double mean = load * static_cast<double>(servers);
  std::vector<double> arrive = {std::exp(-mean)};
  for (size_t n = 1; n < kStates; ++n) arrive.push_back(arrive.back() * Ratio(mean, n));
  std::vector<double> chances = arrive;
  for (int step = 0; step < 600; ++step) {
    std::vector<double> next(kStates);
    for (size_t n = 0; n < kStates; ++n) {
      const size_t waiting = n - std::min(n, servers);
      for (size_t more = 0; waiting + more < kStates; ++more)
        next[waiting + more] += chances[n] * arrive[more];
    }
    chances = next;
  }
  return chances;
}

TEST(Arrivals, PoissonOnesWaitAsInAnMDcQueue) {
  for (const auto& [servers, load] : {std::pair<size_t, double>{1, 0.72}, {2, 0.88}, {8, 0.88}}) {
    const double rate = load * static_cast<double>(servers);
    const std::vector<double> waits = WaitsAt(PoissonAt(rate), servers, 1, 500'000);
    const std::vector<double> chances = OccupancyOfMDc(servers, load);
    double waiting = 0;
    for (size_t n = servers; n < chances.size(); ++n)
      waiting += static_cast<double>(n - servers) * chances[n];
    const double mean = Ratio(std::accumulate(waits.begin(), waits.end(), 0.0), waits.size());
    EXPECT_NEAR(mean / (waiting / rate), 1, 0.05) << servers;  // Little's law.

    // To wait over k service times is to find at least (k + 1) c in the system.
    for (const size_t k : {0, 1, 2}) {
      const auto longer =
          std::ranges::count_if(waits, [k](double wait) { return wait > static_cast<double>(k); });
      const double expected =
          std::accumulate(chances.begin() + (k + 1) * servers, chances.end(), 0.0);
      EXPECT_NEAR(Ratio(longer, waits.size()), expected, 0.01) << servers << " " << k;
    }
  }
}

TEST(Arrivals, EvenOnesFormNoQueue) {
  EXPECT_EQ(std::ranges::max(WaitsAt({.steps_per_second = 0.88 * 2}, 2, 1, 1000)), 0);
}

TEST(Arrivals, FollowFromTheSeed) {
  EXPECT_EQ(WaitsAt(PoissonAt(0.9, 7), 1, 1, 100), WaitsAt(PoissonAt(0.9, 7), 1, 1, 100));
  EXPECT_NE(WaitsAt(PoissonAt(0.9, 7), 1, 1, 100), WaitsAt(PoissonAt(0.9, 8), 1, 1, 100));
}

TEST(Arrivals, AreEachTakenOnceByThreadsThatRace) {
  std::vector<double> taken(40'000);
  ArrivalQueue shared(PoissonAt(1));
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (size_t first = 0; first < 4; ++first) {
      threads.emplace_back([&, first] {
        for (size_t i = first; i < taken.size(); i += 4) taken[i] = shared.Take();
      });
    }
  }
  std::ranges::sort(taken);
  ArrivalQueue alone(PoissonAt(1));
  for (const double arrival : taken) ASSERT_EQ(arrival, alone.Take());
}

// In real time. A slow machine can only make the waits longer.
TEST(Arrivals, TheEngineChargesTheirQueue) {
  using std::chrono::milliseconds;
  const Step step = [] {
    std::this_thread::sleep_for(milliseconds(10));
    return kOneOperation;
  };
  Schedule schedule = PoissonAt(176);
  schedule.duration = milliseconds(600);
  const Measurement measured =
      RunPools({{Workers(2, {step, [] {}}), schedule}}, [](const Snapshot&) {}).at(0);
  const std::vector<double> waits = WaitsAt(schedule, 2, 0.01, measured.operations);
  const double waited = std::accumulate(waits.begin(), waits.end(), 0.0);
  EXPECT_GT(waited, 0);
  EXPECT_GE(Seconds(measured.latency.total() - measured.service_time.total()), 0.95 * waited);
}

// The share of the seeds with which a run of 400 arrivals at two connections counts as overloaded.
double OverloadedShare(double load) {
  constexpr size_t kPlanned = 400;
  constexpr uint64_t kSeeds = 200;
  int overloaded = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const Schedule schedule = PoissonAt(2 * load, seed);
    ArrivalQueue queue(schedule);
    Measurement measured;
    measured.elapsed = measured.scheduled = FromSeconds(kPlanned / (2 * load));
    for (const double wait : WaitsAt(schedule, 2, 1, 2 * kPlanned)) {
      const double due = queue.SecondsTo(queue.Take());
      if (due >= Seconds(measured.scheduled)) break;
      ++measured.steps_planned;
      if (due + wait >= Seconds(measured.scheduled)) ++measured.steps_unsent;
    }
    if (IsOverloaded(measured, Arrivals::kPoisson)) ++overloaded;
  }
  return Ratio(overloaded, kSeeds);
}

TEST(Arrivals, ABurstAtTheEndIsNoOverload) {
  EXPECT_LE(OverloadedShare(0.88), 0.05);
  EXPECT_GE(OverloadedShare(1.2), 0.95);
}

}  // namespace
}  // namespace mtbench
