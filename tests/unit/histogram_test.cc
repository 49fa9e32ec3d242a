#include <gtest/gtest.h>

#include <cmath>
#include <memory>

#include "mtbench/engine/chooser.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {
namespace {

Histogram HistogramOf(const std::vector<Duration>& samples) {
  const auto recorder = std::make_unique<LatencyRecorder>();
  for (const Duration sample : samples) recorder->Record(sample);
  Histogram histogram;
  recorder->AddTo(histogram);
  return histogram;
}

TEST(Histogram, IsWithinItsStatedErrorOfTheRawSamplesFromNanosecondsToDays) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed, 0);
    std::vector<Duration> samples(1 + random.Below(2000));
    for (Duration& sample : samples)
      sample = Duration(std::llround(std::pow(10, 14.5 * random.Fraction())));
    const Histogram histogram = HistogramOf(samples);
    std::sort(samples.begin(), samples.end());
    EXPECT_EQ(histogram.max(), samples.back());
    for (const double share : {0.001, 0.5, 0.95, 0.99, 0.999, 1.0}) {
      const double exact = Seconds(
          samples[static_cast<size_t>(std::ceil(share * static_cast<double>(samples.size()))) - 1]);
      EXPECT_NEAR(Seconds(histogram.Percentile(share)), exact, exact / 128) << "seed " << seed;
    }
  }
}

TEST(Histogram, HasABucketForTheLongestDuration) {
  EXPECT_EQ(Buckets::IndexOf(Duration::max().count()), Buckets::kCount - 1);
}

TEST(Histogram, SinceLeavesOnlyTheLaterSamples) {
  const Histogram earlier = HistogramOf({Duration(90)});
  Histogram later = earlier;
  later += HistogramOf({Duration(10), Duration(30)});
  const Histogram interval = later.Since(earlier);
  EXPECT_EQ(interval.count(), 2);
  EXPECT_EQ(interval.total(), Duration(40));
  EXPECT_EQ(interval.max(), Duration(30));
}

TEST(Timeline, KeepsTheShapeOfALongRun) {
  Timeline timeline;
  uint64_t operations = 0;
  for (int second = 1; second <= 30'000; ++second)
    timeline.Add(std::chrono::seconds(second), operations += second <= 10'000 ? 200 : 100);
  const std::vector<double> rates = timeline.RatesByShare(2);
  ASSERT_EQ(rates.size(), 2);
  EXPECT_NEAR(rates[0], 200, 1);
  EXPECT_NEAR(rates[1], 100, 1);
}

}  // namespace

}  // namespace mtbench
