#pragma once

#include <map>

#include "mtbench/log/entries.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

inline constexpr size_t kMostClasses = 100;  // Of tenants.

// Sums over statements of a log. One of a rate-limited log counts for all that it stands for.
struct LogTotals {
  LogTotals& operator+=(const LogTotals& other);
  LogTotals Times(double factor) const;

  double statements = 0;
  double seconds = 0;
  double rows_returned = 0;
  double rows_examined = 0;
};

// Why a statement of a log is not replayed.
enum class Omission {
  kReplication,
  kDefinition,
  kAdministration,
  kFailed,
  kBroken,
  kNoSchema,
  kOutside
};
inline constexpr Choices<Omission, 7> kOmissions{
    {"replication", "DDL", "administration", "failed in production",
     "cut off, too long or with a stray quote", "without a schema", "reach outside their schema"}};

// What stands for such a statement in a twin's log, where it still counts against the fidelity.
// The names of the reasons are thus stored, and must stay.
std::string StandInFor(Omission reason);
bool IsStandIn(std::string_view sql);

// The SET statements whose effect a session has: the latest of each fingerprint, in their order.
struct SessionSettings {
  static constexpr size_t kMost = 64;

  struct Setting {
    auto operator<=>(const Setting&) const =
        default;  // NOLINT(modernize-use-nullptr): a false alarm

    uint32_t fingerprint = 0;
    std::string sql;
  };

  void Apply(Setting setting);
  // Whether these replace all of the others, so that a session needs no reset in between.
  bool Cover(const SessionSettings& others) const;

  std::vector<Setting> all;
};

struct LoggedStatement {
  std::string sql;
  uint32_t fingerprint = 0;  // Its place in the log's list.
  bool is_setting = false;
  uint64_t rows_returned = 0;
  uint64_t rows_examined = 0;
  bool changed_rows = false;  // As far as the log tells.
};

// What is replayed as one operation: all that a short connection sent to one schema, or one
// transaction of a pooled connection.
struct LoggedUnit {
  std::vector<LoggedStatement> statements;
  SessionSettings settings;  // At its start.
  uint64_t connection = 0;
  uint64_t place = 0;  // Of its first entry in the log.
  bool writes = false;
  double weight = 1;   // So many of the log's units it stands for.
  double seconds = 0;  // That its statements took.
};

// What a log has on one schema.
struct LoggedSchema {
  struct OfFingerprint {
    LogTotals totals;
    std::string plan;  // As in LogEntry.
  };

  LogTotals all() const;
  // A schema that was only connected to, as by a monitor, does not.
  bool uses_tables() const { return !first_fingerprints.empty(); }

  std::string name;  // Empty for what had no schema, or one of the server's own.
  double units = 0;
  LogTotals in_units;
  std::map<Omission, LogTotals> omitted;
  std::vector<uint32_t> first_fingerprints;  // A few, of statements that name a table.

  // Only if it was sampled.
  std::map<uint32_t, OfFingerprint> by_fingerprint;
  std::vector<LoggedUnit> sample;  // In the log's order.
};

struct LogFile {
  // Nothing if it holds no log. Throws UsageError.
  static std::optional<LogFile> Of(const TextFile& file, std::string name);

  TextFile file;
  std::string name;
  LogFormat format;
};

// What a fleet's whole log said. A twin has only its samples' part of that.
struct FleetTraffic {
  // These four are as in QueryLog.
  double seconds = 0;
  bool is_pooled = false;
  size_t connections = 0;
  bool is_masked = false;
  std::map<std::string, double> statements_per_second{};  // Of a tenant, by its class.
};

// A query log of any size, boiled down to totals and a sample of its units. Plain data.
struct QueryLog {
  static constexpr size_t kMostFingerprints = 20'000;  // The rest share one.
  static constexpr size_t kMostSchemas = 300'000;
  static constexpr uint64_t kSampleBytes = 24 * kMiB;

  // The files may come in any order. The schemas that can belong to one of the `classes` are
  // sampled; without any, the first hundred. Throws UsageError.
  static QueryLog Read(const std::vector<LogFile>& files, const Strings& classes,
                       uint64_t sample_bytes = kSampleBytes);
  static QueryLog OfTwin(const std::vector<LogFile>& files, const Strings& classes,
                         const FleetTraffic& fleet);

  std::string Encode() const;
  static QueryLog Decode(std::string_view bytes);

  LogTotals all() const { return SumOf(schemas, &LoggedSchema::all); }
  bool writes() const;
  bool has_rows() const { return format == LogFormat::kSlow; }
  // With long_query_time=0 there is always something faster than a millisecond.
  bool has_only_slow_statements() const { return has_rows() && least_seconds > 0.001; }
  // If so, what to do about it.
  std::string ExplainOnlySlow() const;
  std::string InWords() const;  // "a slow log of 1,200 entries (1,100 statements) over 5 min"

  std::string origin;  // Names it in messages.
  LogFormat format = LogFormat::kSlow;
  uint64_t entries = 0;
  double seconds = 0;        // That it covers, without its long pauses. Zero if that is unknown.
  double least_seconds = 0;  // Of any statement.
  bool is_sampled_alone = false;  // As in LogEntry.
  bool is_pooled = false;         // Whether most statements came on pooled connections.
  size_t connections = 0;         // The most of that kind that were in use at once.
  bool is_masked = false;
  Strings fingerprints;
  std::vector<LoggedSchema> schemas;
  Strings notes;  // What a user should know before anything is built.
  std::map<std::string, double> statements_per_second;  // As in FleetTraffic, for a twin's log.
};

// What a log says of the classes of a catalog. Borrows the log.
struct ClassTraffic {
  // Throws Refusal if it says nothing of any.
  ClassTraffic(const QueryLog& log, const Strings& classes);

  // These two are by class. One that the log does not have is idle.
  std::vector<const LoggedSchema*> schemas;
  std::vector<double> units;  // That one of its tenants brings in the time of the log.

  // The schemas of no class: those that run the same application, and those that do not.
  size_t other_tenants = 0;
  std::vector<const LoggedSchema*> strangers;
  // What is left out of the classes' schemas, and their part of what belongs to no schema.
  std::map<Omission, LogTotals> omitted;
};

}  // namespace mtbench
