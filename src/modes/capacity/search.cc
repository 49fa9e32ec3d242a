#include "modes/capacity/search.h"

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

using Length = ProbeOrder::Length;

constexpr uint64_t kTablesToBeginWith = 1000;
// However short a budget is, a first answer is worth this long.
constexpr std::chrono::seconds kLeastBudget(30);
// Of the time that is left when a search begins. The rest is to wind up, and for the cause.
constexpr double kShareForBracket = 0.75;
// Of the time that is left before a step. Its tries and probes take the rest.
constexpr double kShareForGrowth = 1.0 / 3;
// Of the whole budget.
constexpr double kShareForStep = 1.0 / 6;

std::optional<Duration> AtLeast(std::optional<Duration> budget, Duration least) {
  return budget ? std::optional(std::max(*budget, least)) : std::nullopt;
}

// Of the rows and indexes of so many tenants, by the statistics of one of each class.
uint64_t BytesOfPages(const Topology& topology, uint64_t tenants) {
  const CatalogSpec& spec = topology.setup().spec;
  const std::vector<uint64_t> counts = spec.CountClasses(tenants);
  uint64_t bytes = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const std::string schema = spec.SchemaName(spec.FirstSchemaOf(i).value_or(0));
    bytes += counts[i] * topology.primary().admin().Number(
                             "SELECT SUM(data_length + index_length) FROM "
                             "information_schema.tables WHERE table_schema=" +
                             QuoteText(schema));
  }
  return bytes;
}

}  // namespace

std::optional<uint64_t> Answer::most_tenants() const {
  if (is_lower_bound()) return std::nullopt;
  return std::llround(failed.value().load());
}

std::optional<uint64_t> Grower::bound() const {
  const std::optional<uint64_t> tables = topology_.setup().most_tables;
  if (!tables) return std::nullopt;
  return spec_.SchemaOf(*tables - 1) + 1;
}

uint64_t Grower::Most() const { return std::min(bound().value_or(UINT64_MAX), MostOnDisk()); }

uint64_t Grower::MostWithin(const TimeBudget& time) const {
  const std::optional<Duration> left = time.left();
  if (!left || added_tenants_ == 0) return UINT64_MAX;
  return spec_.schemas() +
         static_cast<uint64_t>(Ratio(*left, growing_) * static_cast<double>(added_tenants_));
}

DiskSpace Grower::FootprintOfTenant() const {
  const Storage storage = Storage::Of(topology_.primary().info());
  // The estimate has a part that does not grow with the tenants.
  const uint64_t tenants = spec_.numbering().cycle_schemas();
  CatalogSpec grown = spec_;
  grown.tables = kMostTables;
  const DiskSpace one = EstimateFootprint(grown, spec_.FirstTableOf(tenants), storage);
  const DiskSpace two = EstimateFootprint(grown, spec_.FirstTableOf(2 * tenants), storage);
  return {(two.bytes - one.bytes) / tenants, (two.inodes - one.inodes) / tenants};
}

uint64_t Grower::MostOnDisk() const {
  const uint64_t most = spec_.SchemaOf(kMostTables);
  const std::optional<fs::path>& folder = topology_.primary().local().data_folder;
  if (!folder) return most;

  const DiskSpace each = FootprintOfTenant();
  const DiskSpace usable = FileSystem(*folder).Usable();
  // The probes write too, and each server holds all tenants.
  const double share = Ratio(0.8, topology_.servers());
  double more = share * Ratio(usable.bytes, each.bytes);
  if (each.inodes > 0) more = std::min(more, share * Ratio(usable.inodes, each.inodes));
  // Each probe then has a copy of all.
  if (AnyLastingChange(topology_.setup().operations))
    more = std::max(0.0, (more - static_cast<double>(spec_.schemas())) / 2);
  return std::min(most, spec_.schemas() + static_cast<uint64_t>(more));
}

// In parts that each take half of the time left at most, so that a slower pace does no harm.
bool Grower::GrowTo(uint64_t tenants, const TimeBudget& time) {
  constexpr uint64_t kFewestToTime = 4;
  while (spec_.tables < TablesOf(tenants)) {
    const uint64_t there = spec_.schemas();
    const bool is_pace_unknown = time.left() && added_tenants_ == 0;
    const uint64_t most = is_pace_unknown ? there + kFewestToTime : MostWithin(time.Part(0.5));
    const bool is_hardly_more = !is_pace_unknown && most < tenants && most <= there + there / 50;
    if (there < tenants && (time.is_over() || is_hardly_more)) return false;
    Add(std::min(tenants, most) - there);
  }
  return true;
}

uint64_t Grower::TablesOf(uint64_t tenants) const {
  return std::min(spec_.FirstTableOf(tenants), topology_.setup().most_tables.value_or(kMostTables));
}

void Grower::Add(uint64_t tenants) {
  const auto bytes = [&] { return topology_.primary().local().DataBytes().value_or(0); };
  const uint64_t before = bytes();
  const auto began = Clock::now();
  topology_.Grow(TablesOf(spec_.schemas() + tenants));
  Trial(topology_).PrepareCatalog();
  topology_.recorder().report.findings.clear();  // They were of a part of the catalog.
  growing_ += Clock::now() - began;
  added_tenants_ += tenants;
  added_bytes_ += static_cast<double>(Less(bytes(), before));
}

std::optional<double> Grower::BytesWith(uint64_t tenants) const {
  const std::optional<uint64_t> all = topology_.primary().local().DataBytes();
  if (!all) return std::nullopt;

  const double each =
      added_bytes_ > 0 ? Ratio(added_bytes_, added_tenants_)
                       : std::min<double>(FootprintOfTenant().bytes, Ratio(*all, spec_.schemas()));
  const double more = static_cast<double>(tenants) - static_cast<double>(spec_.schemas());
  return std::max(0.0, static_cast<double>(*all) + each * more);
}

CapacitySearch::CapacitySearch(Topology& topology, const Load& load, const Goal& goal,
                               SearchTerms terms)
    : topology_(topology),
      load_(load),
      goal_(goal),
      terms_(std::move(terms)),
      prober_(topology, load, goal_, TimeBudget(AtLeast(terms_.budget, kLeastBudget))) {}

Answer CapacitySearch::Search(const Settings& settings, uint64_t from) {
  Use(settings);
  LimitSearch search(from > 0 ? from : topology_.setup().spec.SchemaOf(kTablesToBeginWith));
  Answer answer{goal_};
  Bracket(search, answer);

  for (const Reading& reading : answer.probes) {
    const bool passes = Passes(Judge(reading, goal_));
    if (passes && reading.tenants <= search.most_passed() && reading.tenants >= answer.tenants())
      answer.passed = reading;
    if (!passes && reading.tenants == search.least_failed()) answer.failed = reading;
  }
  // The time has ended in the middle of the first close call.
  if (!answer.passed && !answer.failed)
    (Passes(Judge(answer.probes.back(), goal_)) ? answer.passed : answer.failed) =
        answer.probes.back();
  // Only if no size passed. Then it is the workload that fails, and not the server.
  if (goal_.work.FailsTooOften(answer.shown().outcome)) EndWithoutAnswer(answer.shown());

  answer.is_at_bound = answer.tenants() == grower_.bound();
  answer.is_out_of_time = terms_.budget && answer.tenants() < grower_.Most();
  answer.data_bytes = grower_.BytesWith(answer.tenants());
  if (answer.failed) answer.diagnosis = DiagnoseAt(*answer.failed, answer);
  if (!std::exchange(has_searched_, true)) time_ = time_.AtMost(terms_.climb_budget);
  return answer;
}

void CapacitySearch::Bracket(LimitSearch& search, Answer& answer) {
  const TimeBudget to_grow = time_.Part(kShareForBracket);
  // Only once a size has failed can later searches need any time.
  std::optional<TimeBudget> to_narrow;
  uint64_t most = UINT64_MAX;
  while (const auto probe = search.Next(std::min(most, grower_.Most()))) {
    if (!grower_.GrowTo(probe->size, to_grow)) {
      most = topology_.setup().spec.schemas();
      continue;
    }
    if (probe->is_long && time_.left().value_or(Duration::max()) < prober_.TimeToConfirm()) return;
    const Reading& reading = answer.probes.emplace_back(Take(*probe));
    search.Add(*probe, Judge(reading, goal_), GuessLimit(reading, goal_));

    if (search.least_failed() && !to_narrow)
      to_narrow = to_grow.Part(has_searched_ ? 1 : terms_.first_share);
    if (to_narrow.value_or(to_grow).is_over()) search.WindUp();
    answer.is_too_busy = search.least_failed() && prober_.is_machine_too_busy();
    const bool may_end = search.most_passed() > 0 || prober_.is_out_of_time();
    if (answer.is_too_busy || (time_.is_over() && may_end)) return;
  }
}

std::optional<Reading> CapacitySearch::Try(const Settings& settings, LimitSearch::Probe probe) {
  if (!grower_.GrowTo(probe.size, time_.Part(0.5))) return std::nullopt;
  Use(settings);
  Reading reading = Take(probe);
  if (!probe.is_long && !IsClear(Judge(reading, goal_)) && !time_.is_over())
    reading.Add(Take(probe));
  return reading;
}

uint64_t CapacitySearch::Reach() const {
  return std::min(grower_.Most(), grower_.MostWithin(time_.Part(kShareForGrowth)));
}

Demand CapacitySearch::DemandOf(uint64_t tenants) const {
  Demand demand = Demand::Of(topology_, load_, tenants);
  demand.data_bytes =
      Less(static_cast<uint64_t>(grower_.BytesWith(tenants).value_or(0)), demand.redo_bytes);
  // Files have unused space, which needs no pool. But statistics can lag behind the rows.
  const CacheLimits limits(topology_.primary().info());
  const uint64_t in_use = BytesOfPages(topology_, tenants) * 5 / 4;
  if (in_use > limits.pool_pages * limits.page_bytes)
    demand.data_bytes = std::min(demand.data_bytes, in_use);
  demand.memory = std::min(goal_.memory.value_or(UINT64_MAX), demand.memory * 4 / 5);
  return demand;
}

bool CapacitySearch::HasTimeForStep() const {
  const std::optional<Duration> left = time_.left();
  if (prober_.is_machine_too_busy() || time_.is_over()) return false;
  const Duration whole = std::min(terms_.budget.value_or(Duration::max()),
                                  terms_.climb_budget.value_or(Duration::max()));
  return !left || Ratio(*left, whole) >= kShareForStep;
}

void CapacitySearch::Use(const Settings& settings) {
  if (!settings.empty() && AddOnce(tried_, settings))
    topology_.recorder().Note("Trying " + OnOneLine(settings));
  const size_t number = std::ranges::find(tried_, settings) - tried_.begin() + 1;
  labels_ = settings.empty() ? terms_.first_labels : terms_.other_labels(number);
  prober_.Use(settings, labels_);
}

Reading CapacitySearch::Take(LimitSearch::Probe probe) {
  ProbeOrder order{.tenants = probe.size, .has_operations = !topology_.setup().operations.empty()};
  if (probe.is_long) {
    order.name = "confirm";
    order.purpose = "long run";
    order.length = terms_.settles ? Length::kToSteadyState : Length::kLong;
  }
  Reading reading = prober_.Take(order);
  if (goal_.work.IsUnlikeLife(reading.outcome)) EndWithoutAnswer(reading);
  topology_.recorder().Note(
      fmt::format("{}: {}{}", FormatCountOf(reading.tenants, "tenant"), Verdict(reading, goal_),
                  reading.rate > 0 ? ", with a p99 of " + FormatDuration(reading.p99()) : ""));
  return reading;
}

Diagnosis CapacitySearch::DiagnoseAt(const Reading& failed, Answer& answer) {
  const Operations& operations = topology_.setup().operations;
  const uint64_t few = TenantsThatStayCached();
  // The operations are blamed if a run without them passes, so that run must be no milder.
  const Length length = failed.is_long && !operations.empty() ? Length::kLong : Length::kShort;
  Controls controls{.few = few};
  if (!prober_.is_out_of_time()) {
    controls.watch_alone = [&](StateCounts& states) {
      topology_.recorder().Note("Looking for what gives out at " +
                                FormatCountOf(failed.tenants, "tenant"));
      return answer.probes.emplace_back(
          prober_.Take({.name = "watch",
                        .purpose = operations.empty() ? "watched" : "alone",
                        .tenants = failed.tenants,
                        .length = length,
                        .states = &states}));
    };
  }
  if (!prober_.is_out_of_time() && failed.tenants > few) {
    controls.concentrate = [&] {
      return answer.probes.emplace_back(
          prober_.Take({.name = "control",
                        .purpose = fmt::format("their load on {}", FormatCount(few)),
                        .tenants = failed.tenants,
                        .active = few,
                        .length = length}));
    };
  }
  return Diagnose(
      failed,
      {.goal = goal_,
       .connections = load_.pacing.connections.value_or(topology_.recorder().name.threads),
       .operations = Join(NamesOf(operations), ", "),
       .can_restart = topology_.primary().can_restart(),
       .is_too_busy = answer.is_too_busy},
      controls);
}

uint64_t CapacitySearch::TenantsThatStayCached() const {
  constexpr uint64_t kFewTables = 100;
  const CacheLimits limits(topology_.primary().info());
  const uint64_t by_tables =
      topology_.setup().spec.SchemaOf(std::min(kFewTables, limits.open_tables / 2));
  const double bytes_each = grower_.BytesWith(1).value_or(0) - grower_.BytesWith(0).value_or(0);
  const double by_pool =
      Ratio(limits.pool_pages * limits.page_bytes / 2, std::max(1.0, bytes_each));
  return std::max<uint64_t>(1, std::min(by_tables, static_cast<uint64_t>(by_pool)));
}

void CapacitySearch::EndWithoutAnswer(const Reading& reading) const {
  GiveNoAnswer(topology_, *reading.row, labels_, reading.outcome,
               goal_.work.Objection(reading.outcome).value());
}

}  // namespace mtbench
