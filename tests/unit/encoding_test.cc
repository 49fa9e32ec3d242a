// A load and its measurement can go to another machine and back.

#include <gtest/gtest.h>

#include "mtbench/base/random.h"
#include "mtbench/base/record_codec.h"
#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

template <typename Value>
Value Sent(const Value& value) {
  return DecodeRecord<Value>(EncodeRecord(value));
}

constexpr std::string_view kWorkloadText =
    "-- name: look, weight: 3\nSELECT '\xC3\xA9', {int:1:9};\n";

TEST(Encoding, ALoadOfEachKindComesBackWhole) {
  const Pacing pacing{90s, 1500ms, 2.5, Arrivals::kEven, 8, 300};
  const Popularity popularity{Distribution::kZipf, 1.25, 0.9};
  const auto script = std::make_shared<WorkloadScript>(std::string(kWorkloadText), "w.sql");

  const Load ping = Sent(Load{pacing, Ping()});
  EXPECT_TRUE(std::holds_alternative<Ping>(ping.work));
  EXPECT_EQ(std::tie(ping.pacing.time, ping.pacing.warmup, ping.pacing.rate, ping.pacing.arrivals,
                     ping.pacing.batch, ping.pacing.connections),
            std::tie(pacing.time, pacing.warmup, pacing.rate, pacing.arrivals, pacing.batch,
                     pacing.connections));

  const auto rows = std::get<RowAccess>(
      Sent(Load{{}, RowAccess{Op::kInsert, Placement::kPacked, 70, popularity}}).work);
  EXPECT_EQ(std::tuple(rows.op, rows.placement, rows.active),
            std::tuple(Op::kInsert, Placement::kPacked, 70U));
  EXPECT_EQ(rows.popularity.zipf_exponent, 1.25);

  const Load sent = Sent(Load{{}, Workload{script, nullptr, Reach::kConnect, 16, popularity, 5}});
  const auto& workload = std::get<Workload>(sent.work);
  EXPECT_EQ(sent.pacing.rate, std::nullopt);
  EXPECT_EQ(std::tuple(workload.reach, workload.prepared, workload.active),
            std::tuple(Reach::kConnect, 16U, 5U));
  EXPECT_EQ(workload.popularity.pareto_share, 0.9);
  EXPECT_EQ(workload.script->text(), kWorkloadText);
  EXPECT_EQ(workload.script->preview().transactions.at(0).weight, 3);
}

Histogram RandomLatencies(Random& random) {
  LatencyRecorder recorder;
  for (int i = 0; i < 500; ++i)
    recorder.Record(Duration(1 + random.Below(uint64_t{1} << random.Below(34))));
  Histogram latencies;
  recorder.AddTo(latencies);
  return latencies;
}

Measurement RandomMeasurement(Random& random) {
  Measurement measured{{.operations = 500, .latency = RandomLatencies(random)}};
  measured.service_time = RandomLatencies(random);
  measured.accompanied.latency = RandomLatencies(random);
  measured.latency_by_kind = {RandomLatencies(random), RandomLatencies(random)};
  for (uint64_t done = 1; done <= measured.operations; ++done)
    measured.timeline.Add(measured.elapsed += Duration(1 + random.Below(1000)), done);
  measured.steps_planned = random.Next() >> 1U;
  measured.cpu = Duration(random.Below(1'000'000));
  measured.machine = {10s, 2s, 3s};
  return measured;
}

TEST(Encoding, MeasurementsComeBackWholeAndStillAddUp) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, 0);
    Measurement here = RandomMeasurement(random);
    const Measurement other = RandomMeasurement(random);
    Measurement there = Sent(here);
    EXPECT_EQ(there.Trend(), here.Trend());

    here.Append(other);
    there.Append(Sent(other));
    for (const double share : {0.0, 0.5, 0.99, 1.0}) {
      EXPECT_EQ(there.latency.Percentile(share), here.latency.Percentile(share));
      EXPECT_EQ(there.service_time.Percentile(share), here.service_time.Percentile(share));
      EXPECT_EQ(there.latency_by_kind.at(1).Percentile(share),
                here.latency_by_kind[1].Percentile(share));
    }
    EXPECT_EQ(there.accompanied.latency.total(), here.accompanied.latency.total());
    EXPECT_EQ(std::tie(there.operations, there.elapsed, there.steps_planned, there.cpu,
                       there.machine.foreign),
              std::tie(here.operations, here.elapsed, here.steps_planned, here.cpu,
                       here.machine.foreign));
  }
}

TEST(Encoding, AFailureKeepsItsStatusAndOtherBytesAreRefused) {
  Measurement failed;
  failed.failure = std::make_exception_ptr(Refusal("no room"));
  try {
    std::rethrow_exception(Sent(failed).failure);
  } catch (const Error& error) {
    EXPECT_EQ(error.exit_status(), kExitRefused);
    EXPECT_STREQ(error.what(), "no room");
  }
  const std::string bytes = EncodeRecord(Load());
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(DecodeRecord<Load>(bytes.substr(0, size)), Failure);
  EXPECT_THROW(DecodeRecord<Measurement>(bytes), Failure);
}

}  // namespace
}  // namespace mtbench
