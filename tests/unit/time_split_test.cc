#include <gtest/gtest.h>

#include "mtbench/observe/profiling.h"

namespace mtbench {
namespace {

// Ten statements of a millisecond each.
Result TenStatements() {
  const auto recorder = std::make_unique<LatencyRecorder>();
  for (int i = 0; i < 10; ++i) recorder->Record(1ms);
  Result result;
  recorder->AddTo(result.measurement.latency);
  return result;
}

double TimeFigure(const Result& result, const std::string& part) {
  return result.figures.by_name().at("time_" + part + "_us").value;
}

std::string HeadlinesOf(const Result& result) {
  const Row row{{&result}, {result.figures}};
  Conclusions conclusions;
  ConcludeTimeSplit(row, conclusions);
  ConcludeLockWaits(row, conclusions);
  std::string text;
  for (const Headline& headline : conclusions.headlines) text += Word(headline.finding) + "\n";
  return text;
}

TEST(TimeSplit, AddsUpToTheMeanLatency) {
  Result result = TenStatements();
  EXPECT_EQ(ReportTimeSplit({2000, 500, 1000, 6000, 0}, result), 10000);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "cpu"), 200);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "cpu_wait"), 50);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "locks"), 100);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "syncs"), 600);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "page_reads"), 0);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "rest"), 50);
  EXPECT_EQ(HeadlinesOf(result),
            "60% of the latency was spent waiting for syncs and redo, and 20% on CPU.\n");
}

TEST(TimeSplit, SpreadsASlightExcess) {
  Result result = TenStatements();
  ReportTimeSplit({5250, 0, 5250, 0, 0}, result);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "cpu"), 500);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "rest"), 0);
}

TEST(TimeSplit, HasNoFigureForWhatSamplesCannotSee) {
  Result result = TenStatements();
  ReportTimeSplit({.cpu_us = 3000}, result);
  EXPECT_EQ(result.figures.by_name().size(), 2);
  EXPECT_DOUBLE_EQ(TimeFigure(result, "rest"), 700);
  EXPECT_EQ(HeadlinesOf(result), "30% of the latency was spent on CPU.\n");
}

TEST(TimeSplit, IsWithheldIfTheTimeIsNotTheRowsOwn) {
  for (const auto& [cpu_us, accompanied] : {std::pair(12000.0, 0), {0, 0}, {5000, 1}}) {
    Result result = TenStatements();
    result.measurement.accompanied.operations = accompanied;
    EXPECT_FALSE(ReportTimeSplit({.cpu_us = cpu_us}, result));
    EXPECT_TRUE(result.figures.by_name().empty());
    EXPECT_EQ(result.findings.at(0).kind->severity, Severity::kCaveat);
    EXPECT_EQ(HeadlinesOf(result), "");
  }
}

TEST(LockHeadline, NamesOnlyALockThatCostStatementsMuch) {
  const auto headline = [](double statement_us, std::optional<double> latency_us) {
    Result result = TenStatements();
    result.findings.push_back(
        LongestWaits(kLockWaits,
                     {{"mutex", "of_purge", "", 1, latency_us ? 9000.0 : 100.0, 0, ""},
                      {"mutex", "LOCK_open", "", 1, statement_us, statement_us, "opening"}},
                     latency_us));
    return HeadlinesOf(result);
  };
  EXPECT_EQ(headline(3000, 10000),
            "30% of the latency was a wait for LOCK_open (mutex), chiefly while opening.\n");
  EXPECT_EQ(headline(200, 10000), "");
  EXPECT_EQ(headline(200, std::nullopt), "");
  EXPECT_EQ(headline(1900, std::nullopt),
            "95% of the lock waiting was on LOCK_open (mutex), chiefly while opening.\n");
}

}  // namespace
}  // namespace mtbench
