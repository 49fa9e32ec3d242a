#include <set>

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

// A small pool reports a smaller chunk, and one instance, whatever a larger one would get.
PoolRounding PoolRoundingOf(const NamedValues& settings) {
  const uint64_t chunk = settings["innodb_buffer_pool_chunk_size"];
  const std::optional<uint64_t> instances = settings.Number("innodb_buffer_pool_instances");
  // MariaDB has none, and from 10.8 on it fits its chunks to the pool.
  if (!instances) return {.takes_any_size = chunk < PoolRounding::kUsualChunk};
  return {std::max(PoolRounding::kUsualChunk, chunk),
          std::max(PoolRounding::kUsualInstances, *instances)};
}

constexpr FindingKind kCurve{"curve", "Curve",
                             "   active    per s      mean  misses   defs  pages  (per operation)"};
constexpr FindingKind kCurvePoint{
    "point", "", "{active:>9} {rate:>8} {mean:>9} {misses:>7} {definitions:>6} {pages:>6}  {bar}"};

// Under uniform choices, the share of tables that are neither open nor in the dictionary's cache.
// It takes the smaller of the two caches to lie within the larger, which is so well past both.
double ShareInNeither(const CachePoint& point, uint64_t capacity) {
  return std::clamp(1 - Ratio(capacity, point.active), 0.0, point.missed());
}

bool IsWellPast(const CachePoint& point, uint64_t capacity) {
  return ShareInNeither(point, capacity) >= 1.0 / 3;
}

bool Contradicts(const CachePoint& point, uint64_t capacity) {
  if (!point.reads_dictionary()) return IsWellPast(point, capacity);
  return point.missed() >= kCliff && point.active <= capacity * 9 / 10;
}

constexpr FindingKind kCliffNear{"cliff", "Cliff",
                                 "{cache}, near {capacity} tables; per operation at {active}:"};
constexpr FindingKind kCliffBy{"cliff", "Cliff",
                               "{cache}, by {active} tables; per operation at {active}:"};
constexpr FindingKind kCounterRose{"evidence", "", "  {counter} {rate}{limit}"};
constexpr FindingKind kFilesReopened{"evidence", "",
                                     "  Innodb_num_open_files at {files} while pages are read or "
                                     "written (innodb_open_files={limit})"};

using WhichRate = CacheRates::Rate CacheRates::*;

Finding Evidence(const char* counter, CacheRates::Rate rate, const std::string& limit = "") {
  return kCounterRose("counter"_a = counter, "rate"_a = as::Number(rate.value()),
                      "limit"_a = limit.empty() ? "" : " (" + limit + ")");
}

// The first point at which `rate` passes kCliff.
const CachePoint* FirstPast(const CacheCurve& curve, WhichRate rate) {
  return FirstWhere(curve, [&](const CachePoint& point) { return point.rates.*rate >= kCliff; });
}

uint64_t Held(const CachePoint& point, double missed) {
  return std::llround(static_cast<double>(point.active) * (1 - missed));
}

// A table that is still open needs no dictionary, so this cliff never comes before that one.
Cliff DictionaryCliff(const CachePoint& at, const std::optional<DictionaryCache>& dictionary) {
  const auto evidence = [&](const std::string& limit) {
    return Evidence("Innodb_system_rows_read", at.rates.dictionary_reads, limit);
  };
  if (!dictionary)
    return {kDictionaryCliff, at.active, std::nullopt,
            evidence("it holds as many tables as max_connections was at start-up")};
  return {
      kDictionaryCliff, at.active, std::max(dictionary->capacity, Held(at, at.missed())),
      evidence(fmt::format("max_connections={0} makes it hold {0} tables", dictionary->capacity))};
}

constexpr FindingKind kSettingsHold{"settings_hold", "Advice",
                                    "the present settings hold {active} active tables"};
constexpr auto kNoSettingHolds =
    ProblemKind("no_setting_holds", "Advice",
                "no setting holds {active} active tables: {server} caches at most {most}",
                "split them over several servers");
constexpr FindingKind kLargerCaches{
    "larger_caches", "Advice", "", Severity::kInfo,
    "to hold {active} active tables, start the server with\n  {settings}"};
constexpr FindingKind kMoreDescriptors{"more_descriptors", "", "", Severity::kInfo,
                                       "and with a descriptor limit of {descriptors} or more "
                                       "(ulimit -n, LimitNOFILE), or it shrinks the caches"};
constexpr FindingKind kDictionaryByConnections{"dictionary_size", "",
                                               "max_connections sizes the dictionary cache, at "
                                               "start-up only; it also admits that many clients"};
constexpr FindingKind kAdviceUntried{"advice_untried", "",
                                     "these settings were not tried; once filled, they may take "
                                     "{memory} more, going by {each} for an open table",
                                     Severity::kInfo, "--mode tune measures gain and memory"};
constexpr FindingKind kHoldTables{
    "hold_tables", "", "To hold {active} active tables, start the server with larger caches."};

// With its definition, as the example shop's have on MySQL 8.4. Wide tables take more.
constexpr uint64_t kBytesOfOpenTable = 32 * kKiB;

// The point that is most like `tables`, which the catalog may be too small for.
const CachePoint& PointFor(const CacheCurve& curve, uint64_t tables) {
  const auto found = std::ranges::lower_bound(curve, tables, {}, &CachePoint::active);
  return found == curve.end() ? curve.back() : *found;
}

// A table's pages are either in the pool or read when it is chosen. A quarter is added, since
// InnoDB keeps pages free, and it grows its pool in chunks.
uint64_t PoolBytesFor(uint64_t tables, const CachePoint& point, const CacheLimits& limits) {
  const double pages_each = Ratio(limits.pool_pages, point.active) + point.rates.page_reads.value();
  const double bytes = 1.25 * pages_each * static_cast<double>(tables * limits.page_bytes);
  return limits.pool_rounding.Up(
      std::max(limits.pool_rounding.chunk, static_cast<uint64_t>(bytes)));
}

// Settings, as NAME=VALUE, and what follows from them.
struct Remedy {
  void Add(std::string_view name, uint64_t value) {
    settings.push_back(fmt::format("{}={}", name, value));
  }

  Strings settings;
  uint64_t descriptors = 0;
  uint64_t bytes = 0;  // Of memory, beyond what the present settings take.
  bool sizes_dictionary = false;
};

Remedy EnlargeTableCaches(const CacheDemand& demand, uint64_t most, const CacheLimits& limits) {
  const uint64_t need = std::min(WithHeadroom(demand.tables), most);
  const bool sizes_dictionary = limits.dictionary && *limits.dictionary < demand.tables;
  CacheLimits larger = limits;
  if (sizes_dictionary) larger.connections = std::min(need, kMostConnections);
  const uint64_t parts =
      larger.InstancesFor(need, limits.instances, demand.descriptor_ceiling.value_or(UINT64_MAX));

  Remedy remedy{.descriptors = limits.dialect.DescriptorsFor(need * parts, larger.connections),
                .sizes_dictionary = sizes_dictionary};

  remedy.bytes = (need * parts - std::min(need * parts, limits.open_tables)) * kBytesOfOpenTable;
  remedy.Add("table_open_cache", limits.OpenCacheFor(need, parts));
  if (parts != limits.instances) remedy.Add("table_open_cache_instances", parts);

  remedy.Add("table_definition_cache", std::max(need, limits.table_definition_cache));
  if (sizes_dictionary) remedy.Add("max_connections", larger.connections);
  for (const auto& [name, value] : limits.SchemaCacheSettings(demand.schemas))
    remedy.Add(name, value);

  return remedy;
}

}  // namespace

CacheLimits::CacheLimits(const ServerInfo& server)
    : dialect(server.dialect),
      table_open_cache(server.settings["table_open_cache"]),
      instances(
          std::max<uint64_t>(1, server.settings.Number("table_open_cache_instances").value_or(1))),
      open_tables(table_open_cache / (dialect.divides_table_cache() ? instances : 1)),
      table_definition_cache(server.settings["table_definition_cache"]),
      definitions(std::max(table_definition_cache, open_tables)),
      innodb_open_files(server.settings["innodb_open_files"]),
      page_bytes(server.page_size()),
      pool_pages(server.settings["innodb_buffer_pool_size"] / page_bytes),
      pool_rounding(PoolRoundingOf(server.settings)),
      connections(server.settings["max_connections"]),
      dictionary(dialect.has_data_dictionary() ? std::optional(connections) : std::nullopt),
      schemas(server.settings.Number("schema_definition_cache")),
      descriptors(server.settings["open_files_limit"]) {}

std::vector<uint64_t> CacheLimits::Points(uint64_t tables, uint64_t wanted) const {
  std::vector<uint64_t> candidates = {tables, wanted};
  const auto surround = [&](uint64_t limit) {
    Extend(candidates, {limit * 4 / 5, limit * 5 / 4, limit * 2});
  };
  surround(open_tables);
  surround(definitions);
  if (dictionary > open_tables) surround(*dictionary);
  Extend(candidates, {innodb_open_files * 5 / 4, pool_pages * 5 / 4});
  for (uint64_t power = 100; power < tables; power *= 10) candidates.push_back(power);

  // Earlier candidates win over later ones that are nearly the same.
  std::set<uint64_t> points;
  for (const uint64_t candidate : candidates) {
    const auto near = points.lower_bound(candidate - candidate / 16);
    const bool crowded =
        near != points.end() && *near <= candidate + candidate / 16 && candidate != wanted;
    if (candidate > 0 && candidate <= tables && !crowded) points.insert(candidate);
  }
  return {points.begin(), points.end()};
}

uint64_t CacheLimits::MostOpenTables(uint64_t parts, uint64_t most_descriptors) const {
  const uint64_t spare = Less(most_descriptors, dialect.DescriptorsFor(0, connections));
  return std::min(spare / 2 / parts, dialect.max_table_open_cache() / OpenCacheFor(1, parts));
}

uint64_t CacheLimits::InstancesFor(uint64_t tables, uint64_t parts,
                                   uint64_t most_descriptors) const {
  while (parts > 1 && tables > MostOpenTables(parts, most_descriptors)) --parts;
  return parts;
}

Settings CacheLimits::OpenCacheSettings(uint64_t tables, uint64_t parts) const {
  Settings settings;
  if (const uint64_t size = OpenCacheFor(tables, parts); size > table_open_cache)
    settings["table_open_cache"] = size;
  if (parts != instances) settings["table_open_cache_instances"] = parts;
  return settings;
}

Settings CacheLimits::SchemaCacheSettings(uint64_t all_schemas) const {
  if (!schemas || *schemas >= all_schemas) return {};
  return {{"schema_definition_cache",
           std::min(WithHeadroom(all_schemas), dialect.max_table_definition_cache())}};
}

// While the pool has room, a page is read only because this is its first use.
bool CachePoint::EvictsPages(const CacheLimits& limits) const {
  return rates.page_reads >= kCliff && limits.PoolIsFull(rates.free_pages);
}

// InnoDB counts no reopenings. It needs a file only for I/O, so a full list costs only with I/O.
bool CachePoint::ReopensFiles(const CacheLimits& limits) const {
  const double io = rates.page_reads.value_or(0) + rates.page_writes.value_or(0);
  return active > limits.innodb_open_files && limits.FileListIsFull(rates.open_files) &&
         io >= kCliff;
}

Finding DrawCurve(const CacheCurve& curve) {
  constexpr double kBarWidth = 24;
  double fastest = 0;
  for (const CachePoint& point : curve) fastest = std::max(fastest, point.per_second);

  Finding table = kCurve;
  for (const CachePoint& point : curve) {
    const std::string bar(std::lround(std::ceil(kBarWidth * Ratio(point.per_second, fastest))),
                          '#');
    Finding line =
        kCurvePoint("active"_a = point.active, "rate"_a = as::Rate(point.per_second),
                    "mean"_a = as::Micros(point.mean_us),
                    "misses"_a = IfKnown(point.rates.misses, as::Number, "-"),
                    "definitions"_a = IfKnown(point.rates.definition_loads, as::Number, "-"),
                    "pages"_a = IfKnown(point.rates.page_reads, as::Number, "-"), "bar"_a = bar);
    table.With(line.MarkedIf(point.machine_busy));
  }
  return table;
}

std::optional<DictionaryCache> FitDictionary(const CacheCurve& curve, const CacheLimits& limits) {
  if (!limits.dictionary || curve.empty()) return std::nullopt;
  const uint64_t capacity = *limits.dictionary;
  for (const CachePoint& point : curve) {
    if (Contradicts(point, capacity)) return std::nullopt;
  }
  const CachePoint& last = curve.back();
  if (!IsWellPast(last, capacity)) return DictionaryCache{capacity};
  return DictionaryCache{capacity,
                         last.rates.dictionary_reads.value() / ShareInNeither(last, capacity)};
}

Finding Cliff::Describe() const {
  return (capacity ? kCliffNear : kCliffBy)("cache"_a = cache.title,
                                            "capacity"_a = IfKnown(capacity, as::Count),
                                            "active"_a = first_point)
      .With(evidence);
}

std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits) {
  std::vector<Cliff> cliffs;
  if (const CachePoint* at = FirstPast(curve, &CacheRates::misses)) {
    std::string limit = fmt::format("table_open_cache={}", limits.table_open_cache);
    if (limits.dialect.divides_table_cache())
      limit += fmt::format(" over {} instances", limits.instances);
    cliffs.push_back({kOpenTableCliff, at->active, Held(*at, at->missed()),
                      Evidence("Table_open_cache_misses", at->rates.misses, limit)});
  }
  if (const CachePoint* at = FirstPast(curve, &CacheRates::definition_loads))
    cliffs.push_back(
        {{"definition", "definition cache"},
         at->active,
         Held(*at, at->loaded()),
         Evidence("Opened_table_definitions", at->rates.definition_loads,
                  fmt::format("table_definition_cache={}", limits.table_definition_cache))});
  if (const CachePoint* at = FirstWhere(curve, &CachePoint::reads_dictionary))
    cliffs.push_back(DictionaryCliff(*at, FitDictionary(curve, limits)));
  const auto evicts = [&](const CachePoint& point) { return point.EvictsPages(limits); };
  if (const CachePoint* at = FirstWhere(curve, evicts))
    cliffs.push_back({{"buffer_pool", "buffer pool"},
                      at->active,
                      std::nullopt,
                      Evidence("Innodb_buffer_pool_reads", at->rates.page_reads,
                               fmt::format("a pool of {} pages", FormatCount(limits.pool_pages)))});
  const auto reopens = [&](const CachePoint& point) { return point.ReopensFiles(limits); };
  if (const CachePoint* at = FirstWhere(curve, reopens))
    cliffs.push_back({{"open_files", "InnoDB open files"},
                      at->active,
                      std::nullopt,
                      kFilesReopened("files"_a = *at->rates.open_files,
                                     "limit"_a = std::to_string(limits.innodb_open_files))});
  std::ranges::stable_sort(cliffs, {}, &Cliff::first_point);
  return cliffs;
}

Finding AdviseOnCaches(const CacheDemand& demand, const CacheCurve& curve,
                       const CacheLimits& limits) {
  const Fact tables = "active"_a = demand.tables;
  const Dialect& dialect = limits.dialect;
  const uint64_t most =
      std::min(dialect.max_table_open_cache(), dialect.max_table_definition_cache());
  if (demand.tables > most)
    return kNoSettingHolds(tables, "server"_a = dialect.Series(), "most"_a = most);

  Remedy remedy;
  if (demand.tables > limits.open_tables * 9 / 10)
    remedy = EnlargeTableCaches(demand, most, limits);
  const CachePoint& point = PointFor(curve, demand.tables);
  if (point.EvictsPages(limits)) {
    const uint64_t pool = PoolBytesFor(demand.tables, point, limits);
    remedy.Add("innodb_buffer_pool_size", pool);
    remedy.bytes += Less(pool, limits.pool_pages * limits.page_bytes);
  }
  // Its files need no descriptors of their own: a server asks for two for each open table.
  if (point.ReopensFiles(limits)) remedy.Add("innodb_open_files", WithHeadroom(demand.tables));
  if (remedy.settings.empty()) return kSettingsHold(tables);

  Finding advice = kLargerCaches(tables, "settings"_a = Join(remedy.settings, " "));
  if (remedy.descriptors > demand.descriptor_ceiling.value_or(limits.descriptors))
    advice.With(kMoreDescriptors("descriptors"_a = std::to_string(remedy.descriptors)));
  if (remedy.sizes_dictionary) advice.With(kDictionaryByConnections);
  return advice.With(kAdviceUntried("memory"_a = as::RoughBytes(remedy.bytes),
                                    "each"_a = as::Bytes(kBytesOfOpenTable)));
}

std::optional<Action> AsAction(const Finding& advice) {
  if (advice.kind != &kLargerCaches) return std::nullopt;
  Action action{advice, Split(advice.Text("settings"), ' ')};
  action.finding.kind = &kHoldTables;
  return action;
}

}  // namespace mtbench
