#pragma once

#include "modes/cache/miss_costs.h"

namespace mtbench {

// How long each part of a survey goes on.
struct Timetable {
  // Neighbouring turns meet the same noise, so only whole blocks count as independent.
  static constexpr size_t kBlocks = 8;
  static constexpr size_t kRoundsPerBlock = 3;
  static constexpr size_t kMostWindows = 10;

  explicit Timetable(Duration time_per_point);

  Duration point;
  Duration window;  // Of warming.
  Duration turn;
};

// Whether two windows of warming differ by no more than chance and a little drift.
bool AreSteady(const CachePoint& earlier, const CachePoint& later);

// Under uniform choices a full cache misses at the same rate whichever of the tables it holds, and
// each set contains the smaller ones. So the largest load of a group needs no warming between
// turns.
bool NeedsTour(const CacheLoad& load, const std::vector<CacheLoad>& group);

// The typical latency over a single table, and over all.
struct LatencyRange {
  double least_us = 0;
  double most_us = 0;
};

// For a survey of `points`, if the caches behave as their limits say.
Duration EstimateSurvey(const std::vector<uint64_t>& points, const CacheLimits& limits,
                        bool may_set_global, const Timetable& timetable, LatencyRange latency);

}  // namespace mtbench
