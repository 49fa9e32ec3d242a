#include "mtbench/log/query_log.h"

#include "log/digest.h"
#include "log/sample.h"
#include "log/units.h"
#include "mtbench/base/record_codec.h"

namespace mtbench {
namespace {

// A log is a live file, so its last compressed block may be missing.
Blocks AsFarAsItGoes(const Blocks& blocks, const std::function<void()>& on_cut) {
  return [=]() -> std::string_view {
    ThrowIfInterrupted();
    try {
      return blocks();
    } catch (const TruncatedFile&) {
      on_cut();
      return {};
    }
  };
}

std::string StartOf(const TextFile& file) {
  const Blocks blocks = AsFarAsItGoes(file.ReadWithBinary(), [] {});
  std::string start;
  for (std::string_view block; start.size() < LogEntry::kLongest && !(block = blocks()).empty();)
    start += block;
  return start;
}

// Its first time, and then what else tells the start of a log from that of any other.
using Opening = std::pair<double, std::string>;

Opening OpeningOf(const LogFile& log) {
  constexpr int kEntries = 20;
  std::optional<double> time;
  std::string marks;
  int entries = 0;
  const std::string start = StartOf(log.file);
  ReadLogEntries(BlocksOf(start), log.format, [&](const LogEntry& entry) {
    if (!time) time = entry.time;
    if (++entries <= kEntries)
      marks += fmt::format("{} {} {:.100}", entry.connection, entry.seconds, entry.sql);
  });
  return {time.value_or(0), entries > 0 ? marks : log.name};
}

// Gives each text a number. It can be asked without a copy of the text.
class Numbering {
 public:
  std::optional<size_t> Find(std::string_view text) const {
    const auto found = numbers_.find(text);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }
  size_t Add(std::string_view text) {
    return numbers_.emplace(text, numbers_.size()).first->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> numbers_;
};

constexpr std::string_view kStandIn = "/* left out: ";

std::optional<Omission> OmissionBehind(std::string_view sql) {
  constexpr std::string_view kEnd = " */";
  if (!sql.starts_with(kStandIn) || !sql.ends_with(kEnd)) return std::nullopt;
  return kOmissions.Find(sql.substr(kStandIn.size(), sql.size() - kStandIn.size() - kEnd.size()));
}

std::optional<Omission> OmissionOf(const LogEntry& entry) {
  if (entry.is_replicated) return Omission::kReplication;
  if (entry.kind == LogEntry::Kind::kBroken) return Omission::kBroken;
  if (entry.has_failed) return Omission::kFailed;
  return OmissionBehind(entry.sql);
}

// Takes a log's entries, and keeps what is needed of them.
class LogDigest {
 public:
  LogDigest(QueryLog& log, const DigestTerms& terms)
      : log_(log), terms_(terms), sample_(terms.sample_bytes) {
    PlaceOfSchema("");
  }

  void Add(const LogEntry& entry) {
    ++log_.entries;
    if (entry.time) PassTime(*entry.time, entry.follows_banner);
    if (entry.kind == LogEntry::Kind::kConnect) cutter_.EndConnection(entry.connection);
    if (entry.kind == LogEntry::Kind::kConnect || entry.kind == LogEntry::Kind::kCommand) return;

    const bool is_broken = entry.kind == LogEntry::Kind::kBroken;
    fingerprint_.Assign(is_broken ? "" : entry.sql);
    auto [fingerprint, purpose] = KnownFingerprint();
    if (const auto omission = OmissionOf(entry)) purpose.omission = omission;
    const bool names_schema = !fingerprint_.schema.empty() && !IsSystemSchema(fingerprint_.schema);
    SentStatement sent{{{},
                        fingerprint,
                        purpose.role == StatementPurpose::Role::kSetting,
                        entry.rows_returned,
                        entry.rows_examined,
                        entry.rows_changed > 0},
                       purpose,
                       PlaceOfSchema(names_schema ? fingerprint_.schema : entry.schema),
                       log_.entries,
                       entry.time.value_or(latest_.value_or(0)),
                       entry.seconds,
                       static_cast<double>(entry.stands_for)};
    if (!is_broken) least_seconds_ = std::min(least_seconds_, entry.seconds);
    log_.is_sampled_alone |= entry.is_sampled_alone;
    LoggedSchema& schema = log_.schemas[sent.schema];
    if (purpose.omission) {
      schema.omitted[*purpose.omission] += TotalsOf(sent);
      if (terms_.on_placed) terms_.on_placed(sent);
      return;
    }
    if (purpose.names_table) ConsiderSampling(sent.schema);
    if (!entry.plan.empty() && is_sampled_[sent.schema] && entry.plan.size() < kLongestPlan)
      schema.by_fingerprint[fingerprint].plan = entry.plan;
    sent.logged.sql = entry.sql;
    cutter_.Add(entry, std::move(sent));
  }

  void Finish() {
    cutter_.Finish(log_);
    log_.least_seconds = std::isinf(least_seconds_) ? 0 : least_seconds_;
    for (size_t i = 0; i < log_.schemas.size(); ++i) {
      if (is_sampled_[i]) log_.schemas[i].sample = sample_.Take(i);
    }
  }

 private:
  static constexpr size_t kLongestPlan = 4 * kKiB;

  static LogTotals TotalsOf(const SentStatement& sent) {
    return LogTotals{1, sent.seconds, static_cast<double>(sent.logged.rows_returned),
                     static_cast<double>(sent.logged.rows_examined)}
        .Times(sent.stands_for);
  }

  // Entries are nearly in order. During a long pause, or before a banner, the log may have been
  // off.
  void PassTime(double time, bool follows_banner) {
    constexpr double kLongPause = 600;
    const double gap = time - latest_.value_or(time);
    const bool starts_anew = !latest_ || follows_banner || std::abs(gap) > kLongPause;
    if (!starts_anew && gap > 0) log_.seconds += gap;
    if (starts_anew || gap > 0) latest_ = time;
  }

  std::pair<uint32_t, StatementPurpose> KnownFingerprint() {
    constexpr size_t kLongestText = 2000;
    constexpr std::string_view kOthers = "(further statements)";
    const std::string& text = fingerprint_.text;
    const std::string_view key = std::string_view(text).substr(0, kLongestText);
    const bool is_cut = key.size() < text.size();
    const std::optional<size_t> known = fingerprints_.Find(key);
    if (known && !is_cut && fingerprint_.is_well_quoted) return {*known, purposes_[*known]};

    const StatementPurpose purpose = StatementPurpose::Of(fingerprint_);
    if (!fingerprint_.is_well_quoted) return {0, purpose};
    const std::string_view name =
        known || purposes_.size() < QueryLog::kMostFingerprints ? key : kOthers;
    const size_t place = fingerprints_.Add(name);
    if (place == purposes_.size()) {
      purposes_.push_back(purpose);
      log_.fingerprints.emplace_back(name);
    }
    return {place, purpose};
  }

  size_t PlaceOfSchema(std::string_view name) {
    constexpr size_t kLongestName = 256;
    name = name.substr(0, kLongestName);
    if (const auto known = schemas_.Find(name)) return *known;
    if (IsSystemSchema(name)) return 0;
    if (log_.schemas.size() > QueryLog::kMostSchemas)
      throw UsageError("it has over {} schemas; record a shorter one",
                       FormatCount(QueryLog::kMostSchemas));
    log_.schemas.emplace_back().name = name;
    is_class_.push_back(terms_.is_class(name));
    is_sampled_.push_back(is_class_.back() && terms_.sample_bytes > 0);
    return schemas_.Add(name);
  }

  void ConsiderSampling(size_t schema) {
    if (is_sampled_[schema] || terms_.guesses == 0) return;
    is_sampled_[schema] = schema == 0 || guesses_ < terms_.guesses;
    if (schema != 0) ++guesses_;
  }

  // A unit that uses several schemas becomes one for each. What names no table, such as a SET or a
  // COMMIT, goes with that of a class.
  void AddUnit(const UnitCutter::Unit& unit) {
    std::vector<size_t> schemas;
    for (const SentStatement& each : unit.statements) {
      if (each.purpose.names_table && (schemas.empty() || schemas.back() != each.schema))
        schemas.push_back(each.schema);
    }
    if (schemas.empty()) schemas.push_back(unit.statements.back().schema);
    const size_t* of_class = FirstWhere(schemas, [&](size_t place) { return is_class_[place]; });
    const size_t main = of_class == nullptr ? schemas.back() : *of_class;
    for (SentStatement& each : unit.statements) {
      if (!each.purpose.names_table) each.schema = main;
    }
    if (schemas.size() > 1) std::ranges::stable_sort(unit.statements, {}, &SentStatement::schema);
    for (std::span rest = unit.statements; !rest.empty();) {
      const auto end =
          std::ranges::upper_bound(rest, rest.front().schema, {}, &SentStatement::schema);
      AddToSchema({{rest.begin(), end}, unit.settings, unit.connection});
      rest = {end, rest.end()};
    }
  }

  void AddToSchema(const UnitCutter::Unit& unit) {
    constexpr size_t kFirstFingerprints = 8;
    const SentStatement& first = unit.statements.front();
    LoggedSchema& schema = log_.schemas[first.schema];
    const bool is_sampled = is_sampled_[first.schema];
    LoggedUnit kept{.connection = unit.connection, .place = first.place};
    double longest = 0;
    for (SentStatement& each : unit.statements) {
      schema.in_units += TotalsOf(each);
      if (terms_.on_placed) terms_.on_placed(each);
      if (each.purpose.names_table && schema.first_fingerprints.size() < kFirstFingerprints)
        AddOnce(schema.first_fingerprints, each.logged.fingerprint);
      kept.weight = std::max(kept.weight, each.stands_for);
      if (!is_sampled) continue;
      schema.by_fingerprint[each.logged.fingerprint].totals += TotalsOf(each);
      longest = std::max(longest, each.seconds);
      kept.seconds += each.seconds;
      kept.writes |= each.purpose.writes;
      kept.statements.push_back(std::move(each.logged));
    }
    schema.units += kept.weight;
    if (!is_sampled) return;
    kept.settings = unit.settings;
    sample_.Add(first.schema, std::move(kept), longest);
  }

  QueryLog& log_;
  const DigestTerms& terms_;
  UnitSample sample_;
  UnitCutter cutter_{std::bind_front(&LogDigest::AddUnit, this), terms_.all_pooled};
  Fingerprint fingerprint_;  // Of the latest statement.
  Numbering fingerprints_;
  std::vector<StatementPurpose> purposes_;
  Numbering schemas_;
  std::vector<bool> is_class_;
  std::vector<bool> is_sampled_;
  size_t guesses_ = 0;  // Named schemas that are sampled although no class has their name.
  std::optional<double> latest_;
  double least_seconds_ = INFINITY;
};

// A lone class takes a lone schema, whatever its name, or even without one.
DigestTerms TermsFor(const Strings& classes, uint64_t sample_bytes) {
  const auto is_class = [&classes](std::string_view schema) {
    return std::ranges::any_of(classes, std::bind_front(EqualsIgnoreCase, schema));
  };
  const size_t for_classes = classes.size() == 1 ? 1 : 0;
  return {is_class, sample_bytes, classes.empty() ? kMostClasses : for_classes};
}

}  // namespace

std::string StandInFor(Omission reason) {
  return fmt::format("{}{} */", kStandIn, kOmissions.Name(reason));
}

bool IsStandIn(std::string_view sql) { return OmissionBehind(sql).has_value(); }

LogTotals& LogTotals::operator+=(const LogTotals& other) {
  statements += other.statements;
  seconds += other.seconds;
  rows_returned += other.rows_returned;
  rows_examined += other.rows_examined;
  return *this;
}

LogTotals LogTotals::Times(double factor) const {
  return {statements * factor, seconds * factor, rows_returned * factor, rows_examined * factor};
}

LogTotals LoggedSchema::all() const {
  LogTotals sum = in_units;
  for (const auto& [reason, totals] : omitted) sum += totals;
  return sum;
}

std::optional<LogFile> LogFile::Of(const TextFile& file, std::string name) {
  const std::optional<LogFormat> format = RecogniseLog(StartOf(file));
  if (!format) return std::nullopt;
  return LogFile{file, std::move(name), *format};
}

std::vector<LogFile> InOrder(const std::vector<LogFile>& files) {
  std::map<Opening, const LogFile*> in_order;
  for (const LogFile& each : files) {
    const auto [other, is_new] =
        in_order.emplace(files.size() > 1 ? OpeningOf(each) : Opening(), &each);
    if (!is_new)
      throw UsageError(
          "{} and {} begin with the same entries, which would count twice; leave one out",
          other->second->name, each.name);
  }
  return Map(in_order, [](const auto& each) { return *each.second; });
}

Strings ReadEntriesOf(const LogFile& file, const std::function<void(const LogEntry&)>& take) try {
  Strings notes;
  const auto note = [&](std::string_view text) {
    notes.push_back(fmt::format("{}: {}", file.name, text));
  };
  const auto on_cut = [&] { note("its compressed data was cut short, and is read that far"); };
  const uint64_t stray =
      ReadLogEntries(AsFarAsItGoes(file.file.ReadWithBinary(), on_cut), file.format, take);
  if (stray > 0)
    note(fmt::format("left out {} outside its entries, as where a log is cut",
                     FormatBytes(static_cast<double>(stray))));
  return notes;
} catch (const UsageError& error) {
  throw UsageError("cannot use {}: {}", file.name, error.what());
}

QueryLog DigestLog(const std::vector<LogFile>& in_order, const DigestTerms& terms) {
  QueryLog log{.origin = in_order.back().name, .format = in_order.front().format};
  LogDigest digest(log, terms);
  for (const LogFile& file : in_order)
    Extend(log.notes, ReadEntriesOf(file, std::bind_front(&LogDigest::Add, &digest)));
  digest.Finish();
  if (log.has_only_slow_statements()) log.notes.push_back(log.ExplainOnlySlow());
  return log;
}

QueryLog QueryLog::Read(const std::vector<LogFile>& files, const Strings& classes,
                        uint64_t sample_bytes) {
  return DigestLog(InOrder(files), TermsFor(classes, sample_bytes));
}

QueryLog QueryLog::OfTwin(const std::vector<LogFile>& files, const Strings& classes,
                          const FleetTraffic& fleet) {
  DigestTerms terms = TermsFor(classes, kSampleBytes);
  terms.all_pooled = fleet.is_pooled;
  QueryLog log = DigestLog(InOrder(files), terms);
  log.seconds = fleet.seconds;
  log.is_pooled = fleet.is_pooled;
  log.connections = fleet.connections;
  log.is_masked = fleet.is_masked;
  log.statements_per_second = fleet.statements_per_second;
  return log;
}

bool QueryLog::writes() const {
  return std::ranges::any_of(schemas, [](const LoggedSchema& schema) {
    return std::ranges::any_of(schema.sample, &LoggedUnit::writes);
  });
}

std::string QueryLog::ExplainOnlySlow() const {
  return fmt::format(
      "{} has no statement under {}, so it is a log of slow statements and no sample of the "
      "traffic. "
      "Record one for a few minutes with SET GLOBAL slow_query_log=1, long_query_time=0; "
      "docs/query-logs.md has the steps",
      origin, FormatDuration(FromSeconds(least_seconds)));
}

std::string QueryLog::InWords() const {
  const auto statements = static_cast<uint64_t>(std::min(all().statements, 1e18));
  return fmt::format(
      "a {} log of {} {}{}{}", has_rows() ? "slow" : "general", FormatCount(entries),
      entries == 1 ? "entry" : "entries",
      statements == entries ? "" : " (" + FormatCountOf(statements, "statement") + ")",
      seconds > 0 ? " over " + FormatDuration(FromSeconds(seconds)) : "");
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LogTotals, statements, seconds, rows_returned, rows_examined)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SessionSettings::Setting, fingerprint, sql)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SessionSettings, all)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoggedStatement, sql, fingerprint, is_setting, rows_returned,
                                   rows_examined, changed_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoggedUnit, statements, settings, connection, place, writes,
                                   weight, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoggedSchema::OfFingerprint, totals, plan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoggedSchema, name, units, in_units, omitted, first_fingerprints,
                                   by_fingerprint, sample)

void Fields(QueryLog& log, const Field& field) {
  field("origin", log.origin);
  field("format", log.format);
  field("entries", log.entries);
  field("seconds", log.seconds);
  field("least_seconds", log.least_seconds);
  field("is_sampled_alone", log.is_sampled_alone);
  field("is_pooled", log.is_pooled);
  field("connections", log.connections);
  field("is_masked", log.is_masked);
  field("fingerprints", log.fingerprints);
  field("schemas", log.schemas);
  field("notes", log.notes);
  field("statements_per_second", log.statements_per_second);
}

std::string QueryLog::Encode() const { return EncodeRecord(*this); }

QueryLog QueryLog::Decode(std::string_view bytes) { return DecodeRecord<QueryLog>(bytes); }

}  // namespace mtbench
