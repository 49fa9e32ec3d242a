#pragma once

#include <cstdint>

namespace mtbench {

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

}  // namespace mtbench
