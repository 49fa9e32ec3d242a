#include <algorithm>
#include <cstring>

#include "mtbench/engine/chooser.h"
#include "mtbench/observe/data_growth.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

constexpr Flag kPatternFlag{"pattern", Flag::Kind::kList, "NAME,...",
                            "The index's keys: append, random or prefixed (random)"};
constexpr Flag kRowsFlag{"rows", Flag::Kind::kValue, "N", "Stop after this many rows"};
constexpr Flag kSizeFlag{"size", Flag::Kind::kValue, "BYTES", "Stop at this much data, such as 2G"};
constexpr Flag kRowsPerInsertFlag{"rows-per-insert", Flag::Kind::kValue, "N",
                                  "Rows in each statement (100)"};

enum class Pattern { kAppend, kRandom, kPrefixed };
constexpr Choices<Pattern, 3> kPatterns{{"append", "random", "prefixed"}};

constexpr std::string_view kInsert = "INSERT INTO {schema}.{table} (b,c) VALUES ";
constexpr std::string_view kRowStart = "(NOW(),'";
constexpr std::string_view kRowEnd = "'),";
constexpr size_t kKeyBytes = 512;
constexpr size_t kPrefixBytes = 26;  // As long as a timestamp with microseconds.

// What the workers of one run share.
struct Quota {
  uint64_t rows;
  uint64_t bytes;
  std::shared_ptr<DataGrowth> growth;
  std::atomic<uint64_t> rows_taken{0};
};

// One worker's loop body.
class alignas(64) Inserter {
 public:
  Inserter(Client& client, const CatalogSpec& spec, Pattern pattern, uint64_t rows_each,
           Quota& quota, Random random)
      : client_(client),
        head_(spec, kInsert),
        tables_(spec.tables),
        pattern_(pattern),
        rows_each_(rows_each),
        quota_(quota),
        random_(random),
        buffer_(head_.max_size() + rows_each * (kRowStart.size() + kKeyBytes + kRowEnd.size()),
                ' ') {}

  StepResult operator()() {
    const uint64_t first = quota_.rows_taken.fetch_add(rows_each_);
    if (first >= quota_.rows || quota_.growth->data_bytes() >= quota_.bytes) return kFinished;
    const uint64_t rows = std::min(rows_each_, quota_.rows - first);
    char* end = head_.Write(buffer_.data(), random_.Below(tables_), 0);
    for (uint64_t row = first; row < first + rows; ++row) {
      end = std::copy(kRowStart.begin(), kRowStart.end(), end);
      WriteKey(end, row);
      end = std::copy(kRowEnd.begin(), kRowEnd.end(), end + kKeyBytes);
    }
    client_.Run({buffer_.data(), end - 1});
    return {.succeeded = static_cast<uint32_t>(rows)};
  }

 private:
  void WriteKey(char* key, uint64_t row) {
    // Eight characters at a time, each from 0x30 to 0x4F: none of those needs escaping.
    for (size_t at = 0; at < kKeyBytes; at += sizeof(uint64_t)) {
      const uint64_t characters = (random_.Next() & 0x1F1F1F1F1F1F1F1F) + 0x3030303030303030;
      std::memcpy(key + at, &characters, sizeof characters);
    }
    if (pattern_ != Pattern::kPrefixed) return;
    for (size_t digit = kPrefixBytes; digit-- > 0; row /= 10)
      key[digit] = static_cast<char>('0' + row % 10);
  }

  Client& client_;
  SqlTemplate head_;
  uint64_t tables_;
  Pattern pattern_;
  uint64_t rows_each_;
  Quota& quota_;
  Random random_;
  std::string buffer_;
};

class Growth : public Workload {
 public:
  explicit Growth(const Arguments& arguments)
      : pattern_(arguments.Choice(kPatternFlag, kPatterns).value_or(Pattern::kRandom)),
        rows_(arguments.Count(kRowsFlag, 1, UINT32_MAX)),
        bytes_(arguments.Bytes(kSizeFlag)),
        time_(arguments.Time(kTimeFlag)),
        rows_each_(arguments.Count(kRowsPerInsertFlag, 1, 5000).value_or(100)) {
    if (!rows_ && !bytes_ && !time_) time_ = std::chrono::seconds(60);
  }

  void Check(Bench& bench) const override {
    if (!bench.spec().is_innodb())
      throw Refusal("--mode growth goes by InnoDB's buffer pool; leave --engine out");
  }

  void Run(Bench& bench) const override {
    const bool used_before = bench.catalog().stored().has_value();
    BuildCatalog(bench);
    if (used_before) {
      bench.catalog().ChooseLayout(bench.spec(), bench.globals());
      bench.Prepare(EachTable(bench, "Emptying tables", IndexSet::FirstOf(bench.spec().tables),
                              "TRUNCATE TABLE {schema}.{table}", Send));
    }

    Quota quota{rows_.value_or(UINT64_MAX), bytes_.value_or(UINT64_MAX),
                std::make_shared<DataGrowth>(bench.admin(), bench.server())};
    Result& result = bench.Measure({.activity = "Inserting",
                                    .unit = "row",
                                    .operations = rows_,
                                    .schedule = {.duration = time_},
                                    .fills_disk = true,
                                    .observers = {quota.growth},
                                    .make_step = [&](Client& client, size_t worker) -> Step {
                                      return Inserter(client, bench.spec(), pattern_, rows_each_,
                                                      quota, Random(bench.seed(), worker));
                                    }});
    result.findings.insert(
        result.findings.begin(),
        {"Latency is", fmt::format("that of a statement with {} rows", rows_each_)});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const Dialect& /*dialect*/) const override {
    return {fmt::format("{}{}<{} bytes>{} ...", kInsert, kRowStart, kKeyBytes, kRowEnd)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"pattern", kPatterns.Name(pattern_)}};
  }
  uint64_t DefaultTables(const ServerInfo* /*server*/) const override { return 1; }

  Needs needs() const override {
    const std::string columns = fmt::format(
        "(id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, b DATETIME, c VARBINARY({}), {})",
        kKeyBytes, pattern_ == Pattern::kAppend ? "KEY (b)" : "UNIQUE KEY (c)");
    return {.privileges = {"INSERT", "DROP"},
            .shape = Shape{.name = kPatterns.Name(pattern_), .columns = columns, .trees = 2}};
  }

 private:
  Pattern pattern_;
  std::optional<uint64_t> rows_;
  std::optional<uint64_t> bytes_;
  std::optional<Duration> time_;
  uint64_t rows_each_;
};

}  // namespace

Mode GrowthMode() {
  return {.name = "growth",
          .summary = "Insert until the data outgrows the buffer pool, and see what rate remains",
          .catalog_use = CatalogUse::kUses,
          .flags = {&kTimeFlag, &kPatternFlag, &kRowsFlag, &kSizeFlag, &kRowsPerInsertFlag},
          .make = Make<Growth>};
}

}  // namespace mtbench
