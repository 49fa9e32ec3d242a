#include <gtest/gtest.h>
#include <sched.h>

#include <cmath>
#include <thread>

#include "mtbench/engine/engine.h"

namespace mtbench {
namespace {

using std::chrono::milliseconds;

void NoWatcher(const Snapshot& /*unused*/) {}

Measurement RunWorkers(const Workers& workers, const Schedule& schedule, const CpuList& cpus,
                       const Watcher& watcher) {
  return RunPools({{workers, schedule, cpus}}, watcher).at(0);
}

Workers Copies(size_t count, const Step& step) {
  return Workers(count, {step, [] {}});
}

TEST(Engine, CountsOnlyWhatSucceeded) {
  const Step step = [i = 0]() mutable {
    return StepResult{.succeeded = i % 2 == 0 ? 3U : 0U, .finished = ++i == 1000};
  };
  const Measurement measured = RunWorkers(Copies(4, step), {}, {}, NoWatcher);
  EXPECT_EQ(measured.operations, 4 * 500 * 3);
  EXPECT_EQ(measured.latency.count(), 4 * 500);
  EXPECT_FALSE(measured.failure);
}

TEST(Engine, EveryWorkerStepsOnceInAnyTimeButNone) {
  const Workers workers = Copies(4, [] { return kOneOperation; });
  EXPECT_EQ(RunWorkers(workers, {Duration(1)}, {}, NoWatcher).operations, 4);
  EXPECT_EQ(RunWorkers(workers, {Duration(0)}, {}, NoWatcher).operations, 0);
}

TEST(Engine, AnOpenLoopThatIsOverEarlyHasOnlyThatMuchOfASchedule) {
  const WorkerPool pool{.workers = Copies(2, [] { return kOneOperation; }),
                        .schedule = {.duration = std::chrono::hours(1), .steps_per_second = 100},
                        .is_over = [](const Snapshot& so_far) { return so_far.operations >= 10; }};
  const Measurement measured = RunPools({pool}, NoWatcher).at(0);
  EXPECT_GE(measured.operations, 10);
  EXPECT_LE(measured.scheduled, measured.elapsed);
  EXPECT_NEAR(measured.steps_planned, 100 * Seconds(measured.scheduled), 2);
}

TEST(Engine, PinsWorkersInTurn) {
  const CpuList cpus = AllowedCpus();
  std::vector<CpuList> seen(2 * cpus.size());
  Workers workers;
  for (CpuList& own : seen) {
    workers.push_back({[&own] {
                         own = AllowedCpus();
                         return kFinished;
                       },
                       [] {}});
  }
  RunWorkers(workers, {}, cpus, NoWatcher);
  for (size_t i = 0; i < seen.size(); ++i) EXPECT_EQ(seen[i], CpuList{cpus[i % cpus.size()]});
}

TEST(Engine, WorkersAddUpOnTheCpuThatTheyShare) {
  const Workers spinning = Copies(3, [] { return kOneOperation; });
  const Measurement measured =
      RunWorkers(spinning, {milliseconds(100)}, {AllowedCpus().front()}, NoWatcher);
  EXPECT_GT(measured.busiest_cpu, 0);
  EXPECT_LE(measured.busiest_cpu, 1.01);
  EXPECT_NEAR(measured.busiest_cpu * measured.elapsed.count(), measured.cpu.count(), 1000);
}

TEST(Engine, WaitingIsNoClientCpu) {
  const Workers waiting = Copies(1, [] {
    std::this_thread::sleep_for(milliseconds(50));
    return kFinished;
  });
  EXPECT_LT(RunWorkers(waiting, {}, {}, NoWatcher).busiest_cpu, 0.1);
}

TEST(Engine, OneFailureEndsAllAndKeepsThePartialCount) {
  Workers workers = Copies(3, [] { return kNoOperation; });
  workers.push_back({[]() -> StepResult { throw PartialStep(5, Failure("broken")); }, [] {}});
  const Measurement measured = RunWorkers(workers, {}, {}, NoWatcher);
  EXPECT_EQ(measured.operations, 5);
  EXPECT_THROW(std::rethrow_exception(measured.failure), PartialStep);
}

TEST(Engine, AbortsAStepThatDoesNotReturn) {
  std::atomic<bool> aborted{false};
  const Step stuck = [&]() -> StepResult {
    while (!aborted) std::this_thread::sleep_for(milliseconds(1));
    throw Failure("aborted");
  };
  const Measurement measured = RunWorkers({{stuck, [&] { aborted = true; }}}, {}, {},
                                          [](const Snapshot&) { throw Refusal("first"); });
  EXPECT_THROW(std::rethrow_exception(measured.failure), Refusal);
}

TEST(Engine, SnapshotsGrowWhileWorkersRun) {
  uint64_t last = 0;
  const Measurement measured = RunWorkers(Copies(2, [] { return kOneOperation; }),
                                          {milliseconds(500)}, {}, [&](const Snapshot& now) {
                                            EXPECT_GE(now.operations, last);
                                            last = now.operations;
                                          });
  EXPECT_GT(last, 0);
  EXPECT_EQ(measured.latency.count(), measured.operations);
  EXPECT_GT(measured.busiest_cpu, 0);
}

TEST(Engine, OpenLoopChargesAStallToTheStepsBehindIt) {
  const Step step = [i = 0]() mutable {
    if (i++ == 0) std::this_thread::sleep_for(milliseconds(300));
    return kOneOperation;
  };
  const Measurement measured =
      RunWorkers(Copies(1, step), {milliseconds(1000), 1000}, {}, NoWatcher);
  EXPECT_EQ(measured.operations + measured.steps_unsent, 1000);
  EXPECT_GT(measured.latency.Percentile(0.9), milliseconds(190));
  EXPECT_LT(measured.service_time.Percentile(0.9), milliseconds(100));
}

TEST(Engine, AStepGoesToAnyWorkerThatIsFree) {
  std::atomic<int> done = 0;
  // The first cannot go on before the other has done all the rest, or the time is long over.
  const Step stuck = [&, deadline = Clock::now() + 3s] {
    while (done < 4 && Clock::now() < deadline) std::this_thread::sleep_for(milliseconds(1));
    return kFinished;
  };
  const Step quick = [&] { return StepResult{.succeeded = 1, .finished = ++done == 4}; };
  const Workers workers = {{stuck, [] {}}, {quick, [] {}}};
  // Five steps are planned, and taking turns would leave the second worker two of them.
  EXPECT_EQ(RunWorkers(workers, {milliseconds(1000), 5}, {}, NoWatcher).operations, 4);
}

TEST(Engine, TheStepsThatAnAwaitedWorkerPoolHeldUpToItsEndStillCount) {
  std::atomic<bool> is_held = true;
  const Step waits = [&] {
    while (is_held) std::this_thread::sleep_for(milliseconds(1));
    std::this_thread::sleep_for(milliseconds(1));
    return kOneOperation;
  };
  const Step holds = [&] {
    std::this_thread::sleep_for(milliseconds(600));
    is_held = false;
    return kFinished;
  };
  const Measurement lead = RunPools({{Copies(1, waits), {milliseconds(500), 20}},
                                     {.workers = Copies(1, holds), .is_awaited = true}},
                                    NoWatcher)
                               .at(0);
  EXPECT_GE(lead.accompanied.operations, 12);
  EXPECT_GE(lead.accompanied.latency.Percentile(0.5), milliseconds(250));
}

TEST(Engine, ARunTakesOverTheBacklogOfTheOneBeforeIt) {
  const Step slow = [] {
    std::this_thread::sleep_for(milliseconds(200));
    return kOneOperation;
  };
  Schedule schedule{milliseconds(100), 100};
  const Measurement first = RunWorkers(Copies(1, slow), schedule, {}, NoWatcher);
  EXPECT_EQ(first.next_arrival, first.operations);
  schedule.earlier = first.scheduled;
  schedule.next_arrival = first.next_arrival;
  const Measurement second =
      RunWorkers(Copies(1, [] { return kOneOperation; }), schedule, {}, NoWatcher);
  EXPECT_EQ(first.operations + second.steps_planned, 20);
  EXPECT_GE(second.latency.max(), milliseconds(89));
}

TEST(Engine, AWorkerPoolBesideTheLeadHasItsOwnFiguresAndEndsWithIt) {
  const Step three = [] { return StepResult{.succeeded = 3}; };
  const auto measured =
      RunPools({{Copies(1, [] { return kOneOperation; }), {milliseconds(50)}}, {Copies(2, three)}},
               NoWatcher);
  EXPECT_EQ(measured.at(0).operations, measured[0].latency.count());
  EXPECT_EQ(measured.at(1).operations, 3 * measured[1].latency.count());
  EXPECT_GE(measured[0].elapsed, milliseconds(50));
}

TEST(Engine, AStalledWorkerPoolBesideTheLeadSendsAllThatWasDue) {
  const Step stalls_once = [i = 0]() mutable {
    if (i++ == 0) std::this_thread::sleep_for(milliseconds(400));
    return kOneOperation;
  };
  Duration last_seen{};
  const auto measured = RunPools({{Copies(1, [] { return kOneOperation; }), {milliseconds(100)}},
                                  {Copies(1, stalls_once), {.steps_per_second = 100}}},
                                 [&](const Snapshot& lead) { last_seen = lead.elapsed; });
  EXPECT_EQ(measured.at(1).operations, std::ceil(100 * Seconds(measured[0].elapsed)));
  EXPECT_GE(measured[1].latency.max(), milliseconds(400));
  EXPECT_LE(last_seen, measured[0].elapsed);
}

TEST(Engine, AStepThatWasDueBesideAWorkerPoolCountsThereHoweverLateItEnds) {
  std::atomic<bool> has_begun = false;
  const Step stalls_once = [&] {
    if (!has_begun.exchange(true)) std::this_thread::sleep_for(milliseconds(300));
    return kOneOperation;
  };
  const Step leaves_then = [&] { return StepResult{.finished = has_begun}; };
  const Measurement lead =
      RunPools({{Copies(1, stalls_once), {milliseconds(500)}}, {Copies(1, leaves_then)}}, NoWatcher)
          .at(0);
  EXPECT_EQ(lead.accompanied.operations, 1);
  EXPECT_GE(lead.accompanied.latency.max(), milliseconds(300));
  EXPECT_LT(lead.accompanied.elapsed, lead.elapsed);
}

TEST(Engine, AFailureBesideTheLeadEndsTheLeadToo) {
  const auto measured = RunPools({{Copies(1, [] { return kNoOperation; })},
                                  {Copies(1, []() -> StepResult { throw Failure("broken"); })}},
                                 NoWatcher);
  EXPECT_THROW(std::rethrow_exception(measured.at(0).failure), Failure);
}

TEST(Engine, OpenLoopCountsWhatItCouldNotSend) {
  const Step slow = [] {
    std::this_thread::sleep_for(milliseconds(10));
    return kOneOperation;
  };
  const Measurement measured = RunWorkers(Copies(3, slow), {milliseconds(250), 4e6}, {}, NoWatcher);
  EXPECT_LE(measured.operations, 3 * 26);
  EXPECT_EQ(measured.operations + measured.steps_unsent, 1'000'000);
}

}  // namespace

}  // namespace mtbench
