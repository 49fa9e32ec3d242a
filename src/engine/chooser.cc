#include "mtbench/engine/chooser.h"

#include <cmath>
#include <utility>

namespace mtbench {

Chooser::Chooser(const Popularity& popularity, uint64_t items, size_t worker, size_t workers,
                 Random random)
    : distribution_(popularity.distribution),
      items_(items),
      random_(random),
      own_first_(items * worker / workers),
      own_count_(std::max<uint64_t>(1, items * (worker + 1) / workers - own_first_)),
      next_in_sequence_(own_first_),
      pareto_power_(std::log(1 - popularity.pareto_share) / std::log(popularity.pareto_share)),
      zipf_exponent_(popularity.zipf_exponent),
      zipf_lowest_area_(ZipfArea(1.5) - 1),
      zipf_highest_area_(ZipfArea(static_cast<double>(items) + 0.5)) {}

uint64_t Chooser::Next() {
  switch (distribution_) {
    case Distribution::kUniform:
      return random_.Below(items_);
    case Distribution::kZipf:
      return NextZipf();
    case Distribution::kPareto: {
      // Self-similar: the same split holds again within the popular part.
      const double place = std::pow(random_.Fraction(), pareto_power_);
      return std::min(items_ - 1, static_cast<uint64_t>(place * static_cast<double>(items_)));
    }
    case Distribution::kSequential:
      return std::exchange(next_in_sequence_, (next_in_sequence_ + 1) % items_);
    case Distribution::kLocal:
      return own_first_ + random_.Below(own_count_);
  }
  return 0;
}

// Rejection-inversion (Hörmann and Derflinger, 1996): draw from the area under x^-s, and keep the
// draw if it lies in the part of its column that is exactly k^-s large. Nearly every draw does.
uint64_t Chooser::NextZipf() {
  for (;;) {
    const double area = std::lerp(zipf_lowest_area_, zipf_highest_area_, random_.Fraction());
    const double k =
        std::clamp(std::round(InverseZipfArea(area)), 1.0, static_cast<double>(items_));
    if (area >= ZipfArea(k + 0.5) - std::pow(k, -zipf_exponent_))
      return static_cast<uint64_t>(k) - 1;
  }
}

double Chooser::ZipfArea(double x) const {
  const double power = 1 - zipf_exponent_;
  return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
}

double Chooser::InverseZipfArea(double area) const {
  const double power = 1 - zipf_exponent_;
  return std::exp(power == 0 ? area : std::log1p(std::max(-1.0, power * area)) / power);
}

}  // namespace mtbench
