#include "modes/tune/candidates.h"

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

// For each transaction. With fewer, there is nothing to gain.
constexpr double kWorthTrying = 0.01;

std::string Each(double count, std::string_view what) {
  return fmt::format("{} {} for each transaction", FormatNumber(count), what);
}

// `most`, its half and its quarter, as far as those are well above `present`.
std::vector<uint64_t> Halvings(uint64_t most, uint64_t present) {
  std::vector<uint64_t> sizes;
  for (const uint64_t size : {most, most / 2, most / 4}) {
    if (size > present + (size == most ? 0 : present / 2)) sizes.push_back(size);
  }
  return sizes;
}

uint64_t RoutinesOf(const CatalogSpec& spec, uint64_t tenants) {
  const auto is_routine = [](const TemplateObject& other) {
    return other.object.kind == ObjectKind::kProcedure ||
           other.object.kind == ObjectKind::kFunction;
  };
  const std::vector<uint64_t> counts = spec.CountClasses(tenants);
  uint64_t routines = 0;
  for (size_t i = 0; i < counts.size(); ++i)
    routines += counts[i] * std::ranges::count_if(spec.classes()[i].contents->others, is_routine);
  return routines;
}

class Proposer {
 public:
  Proposer(const Observation& seen, const Demand& demand) : seen_(seen), demand_(demand) {}

  Candidate WholeTableCache() const {
    Candidate candidate = ForTableCache(std::string(kAllOpenTables));
    if (candidate.evidence.empty() || limits_.open_tables >= need_) return candidate;
    uint64_t parts = limits_.instances;
    // More instances than can be in use at once would only cost memory.
    if (limits_.dialect.divides_table_cache())
      parts = std::min({parts, demand_.connections, demand_.cpus});
    parts = limits_.InstancesFor(need_, parts, demand_.descriptors);
    if (need_ > limits_.MostOpenTables(parts, demand_.descriptors)) return candidate;
    candidate.sizes.push_back(limits_.OpenCacheSettings(need_, parts));
    if (parts > 1 && limits_.dialect.divides_table_cache())
      candidate.sizes.push_back(limits_.OpenCacheSettings(need_, 1));
    return candidate;
  }

  Candidate PartOfTableCache() const {
    Candidate candidate = ForTableCache("some open tables");
    if (candidate.evidence.empty()) return candidate;
    const uint64_t allowed = limits_.MostOpenTables(1, demand_.descriptors) / 100 * 100;
    for (const uint64_t tables :
         Halvings(need_ > allowed ? allowed : need_ / 2, limits_.open_tables * 3 / 2))
      candidate.sizes.push_back(limits_.OpenCacheSettings(tables, 1));
    return candidate;
  }

  Candidate Definitions() const {
    if (caches_.definition_loads <= kWorthTrying) return {};
    return Simple("table_definition_cache",
                  Each(caches_.definition_loads.value(), "definitions loaded"),
                  Halvings(std::min(need_, limits_.dialect.max_table_definition_cache()),
                           limits_.table_definition_cache));
  }

  Candidate Dictionary() const {
    // Only a table that is opened anew asks for it; saving statistics reads its rows too.
    if (!limits_.dictionary || std::min(caches_.dictionary_reads, caches_.misses) <= kWorthTrying)
      return {};
    const uint64_t spare =
        Less(demand_.descriptors, limits_.dialect.DescriptorsFor(limits_.table_open_cache, 0));
    Candidate candidate =
        Simple("max_connections", Each(caches_.dictionary_reads.value(), "dictionary rows read"),
               Halvings(std::min({need_, kMostConnections, spare}), limits_.connections));
    if (const Settings schemas = limits_.SchemaCacheSettings(demand_.schemas); !schemas.empty()) {
      if (candidate.sizes.empty()) candidate.sizes.emplace_back();
      for (Settings& size : candidate.sizes) size.insert(schemas.begin(), schemas.end());
    }
    return candidate;
  }

  Candidate Pool() const {
    if (caches_.page_reads <= kWorthTrying || !limits_.PoolIsFull(caches_.free_pages)) return {};
    const uint64_t present = limits_.pool_pages * limits_.page_bytes;
    // Each page has a descriptor beside it.
    const uint64_t affordable = present + Less(demand_.memory, seen_.memory) * 9 / 10;
    const PoolRounding& rounding = limits_.pool_rounding;
    const uint64_t wanted = rounding.Up(std::max(demand_.data_bytes, rounding.chunk));
    std::vector<uint64_t> sizes;
    for (const uint64_t bytes : Halvings(std::min(wanted, affordable), present)) {
      const uint64_t rounded = rounding.Down(bytes);
      if (rounded > present && (sizes.empty() || rounded < sizes.back())) sizes.push_back(rounded);
    }
    return Simple("innodb_buffer_pool_size", Each(caches_.page_reads.value(), "pages read"), sizes);
  }

  // InnoDB needs a file only for I/O.
  Candidate OpenFiles() const {
    const double io = caches_.page_reads.value_or(0) + caches_.page_writes.value_or(0);
    const uint64_t files = std::min(need_, limits_.descriptors / 2);
    if (io <= kWorthTrying || !limits_.FileListIsFull(caches_.open_files) ||
        files <= limits_.innodb_open_files * 3 / 2)
      return {};
    return Simple("innodb_open_files",
                  Each(io, "pages read or written") + ", with all files in use", {files});
  }

  Candidate Redo() const {
    constexpr double kTooSoon = 60;
    const double seconds = Ratio(demand_.redo_bytes, seen_.redo_bytes_per_second);
    const auto wanted = static_cast<uint64_t>(5 * kTooSoon * seen_.redo_bytes_per_second);
    const uint64_t bytes = std::clamp(std::bit_ceil(wanted), 128 * kMiB, kGiB);
    const ServerOption option = limits_.dialect.RedoSizeOption(bytes);
    if (seconds == 0 || seconds > kTooSoon || bytes < 2 * demand_.redo_bytes) return {};
    return Simple(option.setting(), "the redo log fills in " + FormatDuration(FromSeconds(seconds)),
                  {option.Number().value()});
  }

  // A session empties its own cache once that is over the limit. MySQL 8 has one for all, too.
  Candidate StoredPrograms() const {
    constexpr uint64_t kMostPrograms = 524'288;
    Settings settings;
    for (const char* name : {"stored_program_cache", "stored_program_definition_cache"}) {
      if (const auto size = seen_.server.settings.Number(name); size && *size < demand_.routines)
        settings[name] = std::min(WithHeadroom(demand_.routines), kMostPrograms);
    }
    if (settings.empty()) return {};
    return {"stored programs",
            fmt::format("the tenants have {} routines", FormatCount(demand_.routines)),
            {settings}};
  }

  Candidate Threads() const {
    const uint64_t size = 2 * demand_.connections + 8;
    if (seen_.new_threads <= kWorthTrying ||
        seen_.server.settings.Number("thread_cache_size") >= size)
      return {};
    return Simple("thread_cache_size", Each(seen_.new_threads, "threads started"), {size});
  }

  Candidate SmallerPool() const {
    constexpr uint64_t kLeastPool = 16 * kMiB;
    const uint64_t used =
        Less(limits_.pool_pages, caches_.free_pages.value_or(0)) * limits_.page_bytes;
    std::vector<uint64_t> sizes;
    for (const uint64_t bytes : {used * 2 / 3, used / 3}) {
      if (bytes >= kLeastPool) AddOnce(sizes, limits_.pool_rounding.Down(bytes));
    }
    return Simple("innodb_buffer_pool_size", "the pool holds " + FormatBytes(used), sizes);
  }

  Candidate SmallerTableCache() const {
    constexpr uint64_t kLeastTables = 100;
    constexpr uint64_t kLeastDefinitions = 400;  // No server takes less.
    const uint64_t open = std::min(limits_.open_tables, demand_.tables);
    const uint64_t parts = std::min(limits_.instances, demand_.cpus);
    Candidate candidate{"fewer open tables", FormatCountOf(open, "table") + " can be open"};
    if (parts < limits_.instances && limits_.dialect.divides_table_cache())
      candidate.sizes.push_back({{"table_open_cache", limits_.OpenCacheFor(open, parts)},
                                 {"table_open_cache_instances", parts}});
    if (const uint64_t fewer = open / 3; fewer >= kLeastTables)
      candidate.sizes.push_back(
          {{"table_open_cache", limits_.OpenCacheFor(fewer, limits_.instances)},
           {"table_definition_cache",
            std::min(std::max(fewer, kLeastDefinitions), limits_.table_definition_cache)}});
    return candidate;
  }

 private:
  static Candidate Simple(const std::string& setting, std::string evidence,
                          const std::vector<uint64_t>& sizes) {
    Candidate candidate{setting, std::move(evidence)};
    for (const uint64_t size : sizes) candidate.sizes.push_back({{setting, size}});
    return candidate;
  }

  Candidate ForTableCache(std::string name) const {
    if (caches_.overflows.value_or(caches_.misses.value_or(0)) <= kWorthTrying) return {};
    return {std::move(name), Each(caches_.misses.value_or(0), "table-cache misses")};
  }

  const Observation& seen_;
  const CacheRates& caches_ = seen_.caches;
  CacheLimits limits_{seen_.server};
  const Demand& demand_;
  uint64_t need_ = WithHeadroom(demand_.tables);
};

std::vector<Candidate> ThatApply(std::vector<std::pair<Candidate, std::string_view>> all) {
  std::vector<Candidate> candidates;
  for (auto& [candidate, limit] : all) {
    if (!candidate.sizes.empty()) candidates.emplace_back(std::move(candidate)).lifts = limit;
  }
  return candidates;
}

}  // namespace

Strings AsOptions(const Settings& settings) {
  return Map(settings, [](const auto& setting) {
    const auto& [name, value] = setting;
    const bool is_size = value >= kMiB && value % kMiB == 0 && name.starts_with("innodb_");
    return fmt::format("{}={}{}", name, is_size ? value / kMiB : value, is_size ? "M" : "");
  });
}

std::string OnOneLine(const Settings& settings) { return Join(AsOptions(settings), " "); }

std::string AsOptionLines(const Settings& settings) {
  std::string text;
  for (const std::string& option : AsOptions(settings)) {
    if (option.starts_with("max_connections="))
      text += "# It sizes the dictionary cache, and also admits that many clients.\n";
    text += option + "\n";
  }
  return text;
}

Settings Merged(Settings base, const Settings& change) {
  for (const auto& [name, value] : change) base[name] = value;
  return base;
}

uint64_t MemoryOf(Server& server, uint64_t start_pool_pages) {
  const CacheLimits limits(server.info());
  const uint64_t added = Less(limits.pool_pages, start_pool_pages);
  const uint64_t free = ReadGlobalStatus(server.admin())["Innodb_buffer_pool_pages_free"];
  return server.local().ResidentBytes().value_or(0) + std::min(added, free) * limits.page_bytes;
}

Observation Observation::Of(Server& server, const Measurement& measured,
                            const CacheCounters& counters, uint64_t start_pool_pages) {
  return {.server = server.info(),
          .measured = measured,
          .memory = MemoryOf(server, start_pool_pages),
          .caches = counters.RatesOver(measured.operations),
          .redo_bytes_per_second =
              Ratio(counters.RiseOf("Innodb_os_log_written"), Seconds(measured.elapsed)),
          .new_threads = Ratio(counters.RiseOf("Threads_created"), measured.operations)};
}

uint64_t CpusOf(const SandboxSettings& sandbox) {
  const auto cpus = static_cast<uint64_t>(std::ceil(UsableCpus()));
  return sandbox.cpus.empty() ? cpus : std::min<uint64_t>(cpus, sandbox.cpus.size());
}

Demand Demand::Of(const Topology& topology, const Load& load, uint64_t tenants) {
  const Server& server = topology.primary();
  const SandboxSettings& sandbox = server.sandbox()->settings();
  const CatalogSpec& spec = topology.setup().spec;
  const uint64_t available = AvailableMemoryBytes() + server.local().ResidentBytes().value_or(0);
  return {.tables = tenants == spec.schemas() ? spec.tables : spec.FirstTableOf(tenants),
          .schemas = tenants,
          .routines = load.AsPart()->needs().users_sql ? RoutinesOf(spec, tenants) : 0,
          .connections = load.pacing.connections.value_or(topology.recorder().name.threads),
          .cpus = CpusOf(sandbox),
          .descriptors =
              server.local().DescriptorCeiling().value_or(CacheLimits(server.info()).descriptors),
          .memory = available / topology.servers(),
          .redo_bytes = RedoBytes(sandbox, server.dialect())};
}

std::vector<Candidate> Propose(const Observation& seen, const Demand& demand) {
  const Proposer proposer(seen, demand);
  return ThatApply({{proposer.WholeTableCache(), kTableCache},
                    {proposer.Dictionary(), kTableCache},
                    {proposer.Definitions(), kTableCache},
                    {proposer.Pool(), kBufferPool},
                    {proposer.PartOfTableCache(), kTableCache},
                    {proposer.OpenFiles(), "the list of open files"},
                    {proposer.Redo(), "the redo log"},
                    {proposer.StoredPrograms(), "the cache of stored programs"},
                    {proposer.Threads(), "the thread cache"}});
}

std::vector<Candidate> ProposeSavings(const Observation& seen, const Demand& demand) {
  const Proposer proposer(seen, demand);
  return ThatApply({{proposer.SmallerPool(), "memory"}, {proposer.SmallerTableCache(), "memory"}});
}

std::vector<Settings> BeyondLimit(const Observation& seen, const Demand& demand,
                                  uint64_t Demand::*limit) {
  constexpr uint64_t kPlenty = uint64_t{1} << 50U;
  Demand unlimited = demand;
  unlimited.*limit = kPlenty;
  const std::vector<Candidate> allowed = Propose(seen, demand);
  std::vector<Settings> beyond;
  for (const Candidate& wanted : Propose(seen, unlimited)) {
    const auto is_it = [&](const Candidate& each) { return each.sizes[0] == wanted.sizes[0]; };
    if (std::ranges::none_of(allowed, is_it)) beyond.push_back(wanted.sizes[0]);
  }
  return beyond;
}

uint64_t DescriptorsOf(const ServerInfo& server) {
  const CacheLimits limits(server);
  return limits.dialect.DescriptorsFor(
      limits.table_open_cache * (limits.dialect.divides_table_cache() ? 1 : limits.instances),
      limits.connections);
}

}  // namespace mtbench
