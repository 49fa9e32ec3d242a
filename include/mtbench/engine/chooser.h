#pragma once

#include <cstdint>

#include "mtbench/base/choices.h"

namespace mtbench {

enum class Distribution { kUniform, kZipf, kPareto, kSequential, kLocal };
inline constexpr Choices<Distribution, 5> kDistributions{
    {"uniform", "zipf", "pareto", "sequential", "local"}};

struct Popularity {
  Distribution distribution = Distribution::kUniform;
  double zipf_exponent = 0.99;
  double pareto_share = 0.8;  // This share of the choices goes to the other share of the items.
};

// SplitMix64. Unlike the distributions of <random>, it gives the same numbers with every compiler.
class Random {
 public:
  // Generators with one seed and different streams are unrelated.
  Random(uint64_t seed, uint64_t stream) : state_(Mix(Mix(seed) + stream)) {}

  uint64_t Next() { return Mix(state_ += 0x9E3779B97F4A7C15); }
  uint64_t Below(uint64_t bound) { return (static_cast<__uint128_t>(Next()) * bound) >> 64U; }
  double Fraction() { return static_cast<double>(Next() >> 11U) * 0x1p-53; }

 private:
  static uint64_t Mix(uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EB;
    return z ^ (z >> 31U);
  }

  uint64_t state_;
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
