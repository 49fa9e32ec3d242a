#include "modes/growth.h"

#include <cstring>

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr Metric kRateKept{"rate_kept", kShare, kHigher, "share of the early rate"};
constexpr Metric kFellAt{"fell_at_bytes", kBytes, kHigher, "data when the rate fell"};

constexpr FindingKind kDecay{"decay", "Decay",
                             "{kept} of the early rate of {early} rows/s remained"};
constexpr FindingKind kFall{"fall", "", "it stayed below {share} from {size} on"};
constexpr auto kDataFitted =
    CaveatKind("decay_unknown", "Decay",
               "this run proves nothing about it: the data never outgrew the buffer pool");
constexpr auto kOverTooSoon = CaveatKind(
    "decay_unknown", "Decay", "this run proves nothing about it: it was over within a few seconds");
constexpr FindingKind kRatePastPool{
    "rate_past_pool", "", "Past the buffer pool, {kept} of the early insert rate remained."};
constexpr FindingKind kGrowthPace{
    "growth_pace", "", "Rows went in at {rate} a second; the run was too small to show decay."};

void ConcludeDecay(const Row& row, Conclusions& conclusions) {
  if (const auto kept = row.Typical(kRateKept)) {
    conclusions.AddHeadline(row, kRatePastPool("kept"_a = as::Share(*kept)), kRateKept);
  } else {
    conclusions.AddHeadline(row, kGrowthPace("rate"_a = row.Usual(metric::kRate)), metric::kRate);
  }
}

constexpr Metric kPoolSize{"pool_bytes", kBytes, kNeither, "buffer pool"};
constexpr Metric kPageWrites{"page_writes_per_op", kNumber, kLower, "pages written/op"};

constexpr FindingKind kDataAgainstPool{"data", "Data",
                                       "{data}, {factor} times the buffer pool of {pool}"};
constexpr FindingKind kPagesPerRow{"pages", "Pages", "{read} read and {written} written per row"};

// Follows an insert load second by second: the size of its data against the buffer pool, and the
// pages read and written per row. Reports how much of the early rate remained. The size is that of
// the pages that InnoDB created meanwhile, server-wide. Borrows the connection.
class DataGrowth : public Observer {
 public:
  DataGrowth(Connection& admin, const ServerInfo& server)
      : admin_(admin),
        page_size_(server.page_size()),
        pool_bytes_(server.settings["innodb_buffer_pool_size"]) {}

  void Start() override { first_ = ReadGlobalStatus(admin_); }
  void Sample(const Snapshot& so_far, Figures& line) override {
    const NamedValues status = ReadGlobalStatus(admin_);
    const auto rise = [&](std::string_view name) {
      const auto value = status.RiseSince(first_, name);
      if (!value) throw Failure("the server does not show {}, which --mode growth goes by", name);
      return static_cast<double>(*value);
    };
    const GrowthPoint before = points_.back();
    const GrowthPoint& now = points_.emplace_back(
        GrowthPoint{Seconds(so_far.elapsed), static_cast<double>(so_far.operations),
                    rise("Innodb_pages_created") * static_cast<double>(page_size_),
                    rise("Innodb_pages_read"), rise("Innodb_pages_written")});
    data_bytes_ = static_cast<uint64_t>(now.bytes);
    line.Set(metric::kDataSize, now.bytes);
    line.Set(kPoolSize, pool_bytes_);
    if (const double rows = now.rows - before.rows; rows > 0) {
      line.Set(metric::kPageReads, (now.page_reads - before.page_reads) / rows);
      line.Set(kPageWrites, (now.page_writes - before.page_writes) / rows);
    }
  }

  void Report(Result& result) override {
    const GrowthPoint& end = points_.back();
    const double read = result.PerOperation(end.page_reads);
    const double written = result.PerOperation(end.page_writes);
    result.figures.Set(metric::kDataSize, end.bytes);
    result.figures.Set(kPoolSize, pool_bytes_);
    result.figures.Set(metric::kPageReads, read);
    result.figures.Set(kPageWrites, written);
    result.Add(kDataAgainstPool("data"_a = as::Bytes(end.bytes),
                                "factor"_a = as::Factor(Ratio(end.bytes, pool_bytes_)),
                                "pool"_a = as::Bytes(pool_bytes_)));
    result.Add(kPagesPerRow("read"_a = as::Fine(read), "written"_a = as::Fine(written)));
    ReportDecay(points_, pool_bytes_, result);
  }

  // As of the last sample. Any thread may ask.
  uint64_t data_bytes() const { return data_bytes_; }

 private:
  Connection& admin_;
  uint64_t page_size_;
  double pool_bytes_;
  NamedValues first_;
  std::vector<GrowthPoint> points_{GrowthPoint{}};
  std::atomic<uint64_t> data_bytes_{0};
};

enum class Pattern { kAppend, kRandom, kPrefixed };
constexpr Choices<Pattern, 3> kPatterns{{"append", "random", "prefixed"}};

// What the workers of one run share.
struct Quota {
  const CatalogSpec& spec;
  Pattern pattern;
  uint64_t rows_each;  // In a statement.
  uint64_t rows;
  uint64_t bytes;
  std::shared_ptr<DataGrowth> growth;
  std::atomic<uint64_t> rows_taken{0};
};

constexpr std::string_view kInsert = "INSERT INTO {schema}.{table} (b,c) VALUES ";
constexpr std::string_view kRowStart = "(NOW(),'";
constexpr std::string_view kRowEnd = "'),";
constexpr size_t kRowBytes = kRowStart.size() + kGrowthKeyBytes + kRowEnd.size();
constexpr size_t kPrefixBytes = 26;  // As long as a timestamp with microseconds.

// One worker's loop body: an INSERT of several rows into a random table.
class alignas(64) Inserter {
 public:
  static std::string SampleSql() {
    return fmt::format("{}{}<{} bytes>{} ...", kInsert, kRowStart, kGrowthKeyBytes, kRowEnd);
  }

  Inserter(Client& client, Quota& quota, Random random)
      : client_(client), quota_(quota), random_(random) {}

  StepResult operator()() {
    const uint64_t first = quota_.rows_taken.fetch_add(quota_.rows_each);
    if (first >= quota_.rows || quota_.growth->data_bytes() >= quota_.bytes) return kFinished;
    const uint64_t rows = std::min(quota_.rows_each, quota_.rows - first);
    char* end = head_.Write(buffer_.data(), random_.Below(quota_.spec.tables), 0);
    for (uint64_t row = first; row < first + rows; ++row) {
      end = std::copy(kRowStart.begin(), kRowStart.end(), end);
      WriteKey(end, row);
      end = std::copy(kRowEnd.begin(), kRowEnd.end(), end + kGrowthKeyBytes);
    }
    client_.Run({buffer_.data(), end - 1});
    return {.succeeded = static_cast<uint32_t>(rows)};
  }

 private:
  void WriteKey(char* key, uint64_t row) {
    // Eight characters at a time, each from 0x30 to 0x4F: none of those needs escaping.
    for (size_t at = 0; at < kGrowthKeyBytes; at += sizeof(uint64_t)) {
      const uint64_t characters = (random_.Next() & 0x1F1F1F1F1F1F1F1F) + 0x3030303030303030;
      std::memcpy(key + at, &characters, sizeof characters);
    }
    if (quota_.pattern != Pattern::kPrefixed) return;
    for (size_t digit = kPrefixBytes; digit-- > 0; row /= 10)
      key[digit] = static_cast<char>('0' + row % 10);
  }

  Client& client_;
  Quota& quota_;
  Random random_;
  SqlTemplate head_ = quota_.spec.Template(kInsert);
  std::string buffer_ = std::string(head_.max_size() + quota_.rows_each * kRowBytes, ' ');
};

const auto kGrowthTimeFlag = kTimeFlag.WithDefault(60s);
const Flag kPatternFlag("pattern", takes::List(takes::OneOf("NAME", kPatterns)), Pattern::kRandom,
                        "The index's keys: append, random or prefixed");
const Flag kRowsFlag("rows", takes::Count(1, UINT32_MAX), "Stop after this many rows");
const Flag kSizeFlag("size", takes::Bytes(), "Stop at this much data, such as 2G");
const Flag kRowsPerInsertFlag("rows-per-insert", takes::Count(1, 5000), 100,
                              "Rows in each statement");

constexpr FindingKind kLatencyOfInserts{"latency_is", "Latency is",
                                        "that of a statement with {rows} rows"};

class Growth : public OneTrial {
 public:
  explicit Growth(const Arguments& arguments)
      : pattern_(arguments.Get(kPatternFlag)),
        rows_(arguments.Find(kRowsFlag)),
        bytes_(arguments.Find(kSizeFlag)),
        time_(rows_ || bytes_ ? arguments.Find(kGrowthTimeFlag) : arguments.Get(kGrowthTimeFlag)),
        rows_each_(arguments.Get(kRowsPerInsertFlag)) {}

  Needs needs() const override {
    return {.effect = Effect::kWrites,
            .privileges = {"INSERT", "DROP"},
            .effort = {time_.value_or(kGrowthTimeFlag.default_value.value())}};
  }

  StrategyTraits traits() const override {
    return {.shape = GrowthShape(kPatterns.Name(pattern_), pattern_ != Pattern::kAppend)};
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    if (!spec.is_innodb())
      throw Refusal("--mode growth goes by InnoDB's buffer pool; leave --engine out");
  }

  void Prepare(Trial& trial) const override {
    const bool used_before = trial.catalog().stored().has_value();
    BuildCatalog(trial);
    if (!used_before) return;
    ChooseLayout(trial);
    trial.catalog().record().ForgetSeeds();
    trial.Prepare(EachTable(trial, "Emptying tables", IndexSet::FirstOf(trial.spec().tables),
                            "TRUNCATE TABLE {schema}.{table}", Send));
  }

  void Measure(Trial& trial) const override {
    Quota quota{trial.spec(),
                pattern_,
                rows_each_,
                rows_.value_or(UINT64_MAX),
                bytes_.value_or(UINT64_MAX),
                std::make_shared<DataGrowth>(trial.server().admin(), trial.server().info())};
    const auto make_step = [&](Client& client, size_t worker) -> Step {
      return Inserter(client, quota, Random(trial.setup().seed, worker));
    };
    Result& result = trial.Measure(
        {.title = "Inserting",
         .lead = {.unit = "row", .operations = rows_, .schedule = {time_}, .make_step = make_step},
         .fills_disk = true,
         .observers = {quota.growth}});
    result.AddFirst(kLatencyOfInserts("rows"_a = rows_each_));
  }

  Strings SampleSql(const CatalogSpec& /*spec*/) const override { return {Inserter::SampleSql()}; }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"pattern", kPatterns.Name(pattern_)}};
  }
  uint64_t DefaultTables(const ServerInfo* /*server*/) const override { return 1; }

 private:
  Pattern pattern_;
  std::optional<uint64_t> rows_;
  std::optional<uint64_t> bytes_;
  std::optional<Duration> time_;
  uint64_t rows_each_;
};

}  // namespace

void ReportDecay(const std::vector<GrowthPoint>& points, double pool_bytes, Result& result) {
  const size_t last = points.size() - 1;
  if (points[last].bytes <= pool_bytes) return result.Add(kDataFitted);
  if (last < 4) return result.Add(kOverTooSoon);
  const auto rate_between = [&](size_t from, size_t to) {
    return Ratio(points[to].rows - points[from].rows, points[to].seconds - points[from].seconds);
  };
  // Early is while the data fitted into the pool; late is the last fifth of the time.
  const size_t window = std::max<size_t>(2, last / 5);
  size_t early_end = 1;
  while (early_end < last - window && points[early_end + 1].bytes <= pool_bytes) ++early_end;
  const double early = rate_between(0, early_end);
  const double kept = Ratio(rate_between(last - window, last), early);
  result.figures.Set(kRateKept, kept);

  Finding& decay =
      result.findings.emplace_back(kDecay("kept"_a = as::Share(kept), "early"_a = as::Rate(early)));
  if (constexpr double kFallen = 0.75; kept < kFallen) {
    size_t fell = last - window;
    while (fell > 1 && rate_between(fell - 1, fell + 1) < kFallen * early) --fell;
    result.figures.Set(kFellAt, points[fell].bytes);
    decay.With(kFall("share"_a = as::Share(kFallen), "size"_a = as::Bytes(points[fell].bytes)));
  }
}

Mode GrowthMode() {
  return {.name = "growth",
          .summary = "Insert until the data outgrows the buffer pool, and watch the rate",
          .flags = {&kGrowthTimeFlag, &kPatternFlag, &kRowsFlag, &kSizeFlag, &kRowsPerInsertFlag},
          .make = Make<Growth>,
          .conclude_row = ConcludeDecay};
}

}  // namespace mtbench
