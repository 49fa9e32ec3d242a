#include "modes/capacity/climb.h"

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

// A smaller gain could be the machine's drift, and is not worth a restart of production.
constexpr double kLeastStep = 1.15;
// A cure is tried further up than that, since a short probe is milder than a long run.
constexpr double kTriedStep = 1.25;
// A cure stays among others if the median latency is so many times as long without it.
constexpr double kMissed = 1.2;
// Tenants fit up to about this share of the most that the server gets done.
constexpr double kUsableCeiling = 0.8;

constexpr FindingKind kCured{"gave_out_cache", kGaveOut,
                             "{cache}: {evidence}\nat {tenants} tenants, {change} took p99[ from "
                             "{p99_of_all}] to {p99}"};

uint64_t Times(double factor, uint64_t tenants) {
  return static_cast<uint64_t>(std::ceil(factor * static_cast<double>(tenants)));
}

// From generous to cheap, for where memory is short.
using Sizes = std::vector<Cure>;

Sizes SizesOf(const Candidate& candidate) {
  return Map(candidate.sizes, [&](const Settings& size) {
    return Cure{std::string(candidate.lifts), candidate.evidence, size};
  });
}

// It is named after the first.
Cure Together(const std::vector<Cure>& cures) {
  Cure all = cures.front();
  for (const Cure& cure : cures) all.change = Merged(cure.change, all.change);
  return all;
}

bool IsCostly(std::string_view limit, const CacheRates& caches) {
  return (limit == kTableCache && caches.misses >= kCostlyMisses) ||
         (limit == kBufferPool && caches.page_reads >= kCostlyMisses);
}

// After those of the `needed` whose caches miss often, or else after all, and always in one order.
// Counts of misses come out the same in each run, and which cure saves more time does not.
void NameAfter(std::vector<Cure> needed, const CacheRates& caches, Cure& whole) {
  const auto is_costly = [&](const Cure& cure) { return IsCostly(cure.lifts, caches); };
  if (std::ranges::any_of(needed, is_costly)) needed = Filter(needed, is_costly);
  std::ranges::stable_sort(needed, {}, &Cure::lifts);
  Strings limits;
  Strings evidence;
  for (const Cure& cure : needed) {
    if (AddOnce(limits, cure.lifts)) evidence.push_back(cure.evidence);
  }
  whole.lifts = Join(limits, " and ");
  whole.evidence = Join(evidence, ", and ");
}

// What a server holds beside its pool grows with its tenants, so the pool must leave room for that.
// Where the memory cannot hold all of the `demand`, both get to grow by the same factor.
Demand LeavingRoomForTenants(Demand demand, const Reading& failed) {
  const Observation& seen = failed.seen.value();
  const CacheLimits limits(seen.server);
  const uint64_t beside_pool = Less(seen.memory, limits.pool_pages * limits.page_bytes);
  const double factor =
      std::min(Ratio(demand.schemas, failed.tenants), Ratio(demand.memory, seen.memory));
  demand.memory = Less(demand.memory, Less(Times(factor, beside_pool), beside_pool));
  return demand;
}

// With the same settings, so it is the machine that has become slower.
bool FailsWhereItPassed(const Answer& later, const CureTrial& proof) {
  return std::ranges::any_of(later.probes, [&](const Reading& probe) {
    return probe.purpose.empty() && probe.tenants <= proof.tenants &&
           Judge(probe, later.goal) == LimitSearch::Outcome::kClearFail;
  });
}

// With the same settings and more tenants, so it is the machine that has become faster.
bool GetsFarMoreDone(const Reading& later, const Answer& answer) {
  const double before = std::max(answer.shown().ceiling, answer.failed.value().ceiling);
  return later.ceiling > kTriedStep * before;
}

class Climber {
 public:
  explicit Climber(ProvingGround& ground) : ground_(ground) {}

  Staircase Run() && {
    staircase_.steps.push_back({ground_.Search({}, 0)});
    while (TakeStep()) {
    }
    return std::move(staircase_);
  }

 private:
  Staircase::Step& top() { return staircase_.steps.back(); }

  bool TakeStep() {
    const Answer& now = top().answer;
    if (!now.failed || now.is_too_busy || now.goal.work.FailsTooOften(now.failed->outcome))
      return false;
    const uint64_t target = SizeToTry(now);
    const std::vector<Sizes> cures = CuresFor(*now.failed, target);
    if (cures.empty()) return false;

    baseline_ = FindBaseline(target);
    if (baseline_ && GetsFarMoreDone(*baseline_, now) && SearchAgain(target)) return true;
    is_undecided_ = !baseline_;
    trials_.clear();
    if (const std::optional<CureTrial> proof = baseline_ ? FindCure(cures) : std::nullopt) {
      Answer answer = ground_.Search(Merged(top().settings, proof->cure.change), proof->tenants);
      if (AddStep(*proof, answer)) return true;
      const bool has_slowed = FailsWhereItPassed(answer, *proof);
      if (has_slowed && SearchAgain(answer.tenants())) return true;
      is_undecided_ = has_slowed || answer.is_lower_bound();
      if (is_undecided_) std::erase_if(trials_, std::mem_fn(&CureTrial::helps));
    }
    staircase_.passed_over = trials_;
    Diagnosis& diagnosis = top().answer.diagnosis.value();
    if (is_undecided_) {
      for (const Sizes& sizes : cures) {
        const auto is_it = [&](auto& trial) { return trial.cure.change == sizes[0].change; };
        if (std::ranges::none_of(trials_, is_it)) staircase_.untried.push_back(sizes[0]);
      }
    } else if (diagnosis.besides_caches && staircase_.RulesOutItsCures()) {
      diagnosis.cause = *diagnosis.besides_caches;
    }
    return false;
  }

  uint64_t SizeToTry(const Answer& now) const {
    uint64_t size = Times(kTriedStep, now.tenants());
    for (const Reading& probe : now.probes) {
      if (probe.purpose.empty() && Passes(Judge(probe, now.goal)))
        size = std::max(size, Times(kLeastStep, probe.tenants));
    }
    return std::max(now.failed.value().tenants, std::min(size, ground_.Reach()));
  }

  // A failure of the present settings, right before the cures, so that the machine's drift does not
  // pass for a gain. Short probes are mild, so that may take more tenants, or else a long run.
  std::optional<Reading> FindBaseline(uint64_t from) {
    for (LimitSearch::Probe probe{from}; ground_.HasTimeForStep();) {
      std::optional<Reading> reading = ground_.Try(top().settings, probe);
      if (!reading || !Passes(Judge(*reading, top().answer.goal))) return reading;
      if (probe.is_long) break;
      const uint64_t more = std::min(Times(kLeastStep, probe.size), ground_.Reach());
      probe = {std::max(more, probe.size), more <= probe.size};
    }
    return std::nullopt;
  }

  // That of the cause comes first. A cache is sized for the tenants at which the next limit is due,
  // or else for the most that the machine allows, so that one step does what a setting can.
  std::vector<Sizes> CuresFor(const Reading& failed, uint64_t target) {
    const Answer& now = top().answer;
    if (failed.Exceeds(now.goal.memory))
      return Map(ProposeSavings(failed.seen.value(), ground_.DemandOf(target)), SizesOf);

    const double uncached =
        now.diagnosis.value().uncached_per_second / (now.goal.tenant_rate * (1 + failed.reserve));
    const uint64_t wanted = std::max(static_cast<uint64_t>(kUsableCeiling * uncached), 2 * target);
    std::vector<Candidate> all;
    for (uint64_t size = std::max(target, std::min(wanted, ground_.Reach()));;
         size = std::max(target, size * 3 / 4)) {
      const Demand demand = LeavingRoomForTenants(ground_.DemandOf(size), failed);
      for (const Candidate& candidate : Propose(failed.seen.value(), demand)) {
        if (!Includes(all, candidate.name, &Candidate::name)) all.push_back(candidate);
      }
      if (size == target) break;
    }
    // Tables that stay open need no other cache.
    if (Includes(all, kAllOpenTables, &Candidate::name))
      std::erase_if(
          all, [](auto& each) { return each.lifts == kTableCache && each.name != kAllOpenTables; });
    std::ranges::stable_partition(all, [&](auto& each) { return each.lifts == now.cause()->name; });
    return Map(all, SizesOf);
  }

  // The machine's speed has changed since the answer. False if that has happened before, or time is
  // short.
  bool SearchAgain(uint64_t from) {
    if (!ground_.HasTimeForStep() || std::exchange(has_searched_again_, true)) return false;
    top().answer = ground_.Search(top().settings, from);
    return true;
  }

  // All at once, since caches often give out together, and if that is too slow, no part of it can
  // pass. Where memory is short, one at a time.
  std::optional<CureTrial> FindCure(const std::vector<Sizes>& cures) {
    if (!baseline_.value().Exceeds(top().answer.goal.memory)) {
      const std::vector<Cure> all = Map(cures, [](const Sizes& sizes) { return sizes.front(); });
      const std::optional<CureTrial> together = Try(Together(all));
      if (together && together->helps) return WithoutRiders(all, *together);
      if (!together || together->p99) return std::nullopt;
    }
    for (const Sizes& sizes : cures) {
      if (auto proof = TrySizes(sizes)) return proof;
    }
    return std::nullopt;
  }

  // Leaves out each of the cures in turn, the least likely first, and drops those that are not
  // missed. The rest name the limit.
  CureTrial WithoutRiders(std::vector<Cure> cures, CureTrial proof) {
    const Duration p50_with_all = proof.p50;
    for (size_t left = cures.size(); left > 0 && cures.size() > 1; --left) {
      std::vector<Cure> others = cures;
      others.erase(others.begin() + static_cast<ptrdiff_t>(left) - 1);
      const std::optional<CureTrial> trial = Try(Together(others));
      if (!trial) break;
      if (trial->helps && Ratio(trial->p50, p50_with_all) < kMissed) {
        cures = others;
        proof = *trial;
      }
    }
    NameAfter(cures, baseline_.value().caches, proof.cure);
    return proof;
  }

  std::optional<CureTrial> TrySizes(const Sizes& sizes) {
    for (const Cure& cure : sizes) {
      std::optional<CureTrial> trial = Try(cure);
      if (trial && trial->helps) return trial;
      if (!trial || trial->p99) break;
    }
    return std::nullopt;
  }

  // Nothing if it is undecided.
  std::optional<CureTrial> Try(const Cure& cure) {
    const auto is_it = [&](const CureTrial& each) { return each.cure.change == cure.change; };
    if (const CureTrial* known = FirstWhere(trials_, is_it)) return *known;
    const Goal& goal = top().answer.goal;
    const Reading& baseline = baseline_.value();
    const std::optional<Reading> reading =
        ground_.HasTimeForStep()
            ? ground_.Try(Merged(top().settings, cure.change), {baseline.tenants, baseline.is_long})
            : std::nullopt;
    is_undecided_ = !reading || (reading->machine_busy && !Passes(Judge(*reading, goal)) &&
                                 !reading->FailsAtAnyPace(goal));
    if (!reading || is_undecided_) return std::nullopt;
    CureTrial& trial = trials_.emplace_back(CureTrial{cure, baseline.tenants});
    if (!baseline.Exceeds(goal.memory)) trial.p99_without = baseline.p99();
    if (reading->Exceeds(goal.memory)) return trial;
    trial.p99 = reading->p99();
    trial.p50 = reading->latency.Percentile(0.5);
    trial.helps = Passes(Judge(*reading, goal)) &&
                  (!trial.p99_without || reading->p99() < *trial.p99_without * kClearShare);
    return trial;
  }

  // False if no more tenants fit after all.
  bool AddStep(const CureTrial& proof, const Answer& answer) {
    Answer& before = top().answer;
    if (answer.tenants() < before.failed.value().tenants ||
        (!answer.is_at_bound && answer.tenants() < Times(kLeastStep, before.tenants())))
      return false;
    if (!before.failed.value().Exceeds(before.goal.memory)) {
      before.diagnosis.value().cause = {
          proof.cure.lifts,
          kCured("cache"_a = proof.cure.lifts, "evidence"_a = proof.cure.evidence,
                 "tenants"_a = proof.tenants, "change"_a = OnOneLine(proof.cure.change),
                 "p99_of_all"_a = proof.P99Without(), "p99"_a = proof.p99.value())};
    }
    staircase_.steps.push_back({answer, proof, Merged(top().settings, proof.cure.change)});
    return true;
  }

  ProvingGround& ground_;
  Staircase staircase_;
  bool has_searched_again_ = false;
  // Of the step that is being looked for.
  std::optional<Reading> baseline_;
  std::vector<CureTrial> trials_;
  bool is_undecided_ = false;  // For lack of time, or of a quiet machine.
};

}  // namespace

Staircase Climb(ProvingGround& ground) { return Climber(ground).Run(); }

}  // namespace mtbench
