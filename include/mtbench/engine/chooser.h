#pragma once

#include "mtbench/base/random.h"
#include "mtbench/base/text.h"

namespace mtbench {

enum class Distribution { kUniform, kZipf, kPareto, kSequential, kLocal };
inline constexpr Choices<Distribution, 5> kDistributions{
    {"uniform", "zipf", "pareto", "sequential", "local"}};

struct Popularity {
  Distribution distribution = Distribution::kUniform;
  double zipf_exponent = 0.99;
  double pareto_share = 0.8;  // This share of the choices goes to the other share of the items.
};

// One worker's choices among `items` ranks, 0 being the most popular, in constant time and memory.
// Not thread-safe.
class Chooser {
 public:
  Chooser(const Popularity& popularity, uint64_t items, size_t worker, size_t workers,
          Random random);

  uint64_t Next();

 private:
  uint64_t NextZipf();
  double ZipfArea(double x) const;
  double InverseZipfArea(double area) const;

  Distribution distribution_;
  uint64_t items_;
  Random random_;
  uint64_t own_first_;  // This worker's slice: where it starts in sequence, and stays if local.
  uint64_t own_count_;
  uint64_t next_in_sequence_;
  double pareto_power_;
  double zipf_exponent_;
  double zipf_lowest_area_;
  double zipf_highest_area_;
};

}  // namespace mtbench
