#pragma once

#include "modes/capacity/cause.h"

namespace mtbench {

// How a search ended.
struct Answer {
  uint64_t tenants() const { return passed ? passed->tenants : 0; }
  // The top of the limit's range: the fewest tenants whose own load is as high as one that failed.
  std::optional<uint64_t> most_tenants() const;
  // The probe whose figures the answer's row has.
  const Reading& shown() const { return passed ? *passed : failed.value(); }
  const Cause* cause() const { return diagnosis ? &diagnosis->cause : nullptr; }
  bool is_lower_bound() const {
    return !diagnosis || diagnosis->cause.is_of_measuring || was_disturbed() || is_wide_open();
  }
  // The time ended before a long run had passed.
  bool is_unconfirmed() const { return passed ? !passed->is_long : failed.value().tenants > 1; }
  // The time ended before the bracket around the limit was narrow.
  bool is_wide_open() const {
    return failed && Ratio(failed->tenants, tenants() + 1) > LimitSearch::kLastWidthInHaste;
  }
  bool was_disturbed() const {
    return failed && failed->machine_busy && !failed->FailsAtAnyPace(goal);
  }

  Goal goal;
  std::vector<Reading> probes{};         // In their order, with those that found the cause.
  std::optional<Reading> passed{};       // The latest run of the most that did.
  std::optional<Reading> failed{};       // The latest failure of the least that did.
  std::optional<Diagnosis> diagnosis{};  // Of that.
  bool is_at_bound = false;              // If none failed: at the user's, or else at the disk's,
  bool is_out_of_time = false;           // or where the time ended.
  bool is_too_busy = false;
  std::optional<double> data_bytes{};
};

// Gives a topology's catalog more tenants, as far as the user's bound and the disk allow.
class Grower {
 public:
  explicit Grower(Topology& topology) : topology_(topology), spec_(topology.setup().spec) {}

  // Those of the user's bound.
  std::optional<uint64_t> bound() const;
  // Within that bound, those that there are or that the disk has room for.
  uint64_t Most() const;
  // Those that there would be after so long, at the pace so far.
  uint64_t MostWithin(const TimeBudget& time) const;

  // False if the time is over before there are so many.
  bool GrowTo(uint64_t tenants, const TimeBudget& time);

  // Of the data folder, if it had so many. What a tenant takes is estimated if this made none.
  std::optional<double> BytesWith(uint64_t tenants) const;

 private:
  uint64_t TablesOf(uint64_t tenants) const;
  void Add(uint64_t tenants);
  DiskSpace FootprintOfTenant() const;
  uint64_t MostOnDisk() const;

  Topology& topology_;
  const CatalogSpec& spec_;
  uint64_t added_tenants_ = 0;
  double added_bytes_ = 0;
  Duration growing_{};  // What those took.
};

// What a climb needs of a server. Settings are changes to those that it began with.
class ProvingGround {
 public:
  virtual ~ProvingGround() = default;

  // `from` tenants have passed with these settings, unless it is zero.
  virtual Answer Search(const Settings& settings, uint64_t from) = 0;
  // A short probe is repeated if it is a close call. Nothing if there is no time for so many.
  virtual std::optional<Reading> Try(const Settings& settings, LimitSearch::Probe probe) = 0;
  // The most tenants that the bound, the disk and the time allow.
  virtual uint64_t Reach() const = 0;
  virtual Demand DemandOf(uint64_t tenants) const = 0;
  // For a try, and for the search after it.
  virtual bool HasTimeForStep() const = 0;
};

struct SearchTerms {
  std::optional<Duration> budget{};        // Of all searches and tries.
  std::optional<Duration> climb_budget{};  // Of those after the first search.
  double first_share = 1;  // Of the budget, for the first search to narrow its bracket.
  bool settles = true;     // Whether long runs go on to a steady state.
  // Of the rows under the first settings, and of those under any other.
  Labels first_labels{};
  std::function<Labels(size_t number)> other_labels{};
};

// Searches a topology for the most tenants that meet a goal. A search throws Failure if the load
// does not do its work. Borrows the topology and the load.
class CapacitySearch : public ProvingGround {
 public:
  CapacitySearch(Topology& topology, const Load& load, const Goal& goal, SearchTerms terms);

  Answer Search(const Settings& settings, uint64_t from) override;
  std::optional<Reading> Try(const Settings& settings, LimitSearch::Probe probe) override;
  uint64_t Reach() const override;
  Demand DemandOf(uint64_t tenants) const override;
  bool HasTimeForStep() const override;

  // Gives the server its first settings back, as a case must.
  void Finish() { prober_.Use({}, {}); }

 private:
  void Use(const Settings& settings);
  Reading Take(LimitSearch::Probe probe);
  void Bracket(LimitSearch& search, Answer& answer);
  Diagnosis DiagnoseAt(const Reading& failed, Answer& answer);
  uint64_t TenantsThatStayCached() const;
  [[noreturn]] void EndWithoutAnswer(const Reading& reading) const;

  Topology& topology_;
  const Load& load_;
  Goal goal_;
  SearchTerms terms_;
  TimeBudget time_{terms_.budget};
  Grower grower_{topology_};
  Prober prober_;
  std::vector<Settings> tried_;  // But for the first.
  Labels labels_;
  bool has_searched_ = false;
};

}  // namespace mtbench
