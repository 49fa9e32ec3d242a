#include <nlohmann/json.hpp>

#include "capture/fleet.h"
#include "capture/sample_dump.h"
#include "mtbench/log/excerpt.h"

namespace mtbench {
namespace {

constexpr const char* kFactsFile = "twin.json";
constexpr const char* kExperimentFile = "twin.toml";
constexpr const char* kSettingsFile = "my.cnf";

constexpr std::string_view kHoldsData =
    "The folder holds customers' data, so only you can read it. With --mask it would have none of "
    "their text.";
constexpr std::string_view kWhatRemains =
    "The folder is masked, but not anonymous. It still has the definitions of the schemas, "
    "numbers, dates, punctuation, the sizes of values, and how often they repeat. Only you can "
    "read it.";

std::string DumpFile(size_t tenant_class) { return fmt::format("class-{}.sql", tenant_class + 1); }

std::string HowToRecord(const ServerInfo& server) {
  const auto now = [&](const char* name) { return server.settings.Text(name).value_or(""); };
  return fmt::format(
      "\nWithout a log, the twin has no traffic. Record a few busy minutes on the server that has "
      "the traffic:\n"
      "  SET GLOBAL log_output = 'FILE', long_query_time = 0, slow_query_log = ON;\n"
      "Turn that off again, with the values that this server has now:\n"
      "  SET GLOBAL slow_query_log = {}, long_query_time = {}, log_output = {};\n"
      "Then capture again with --workload and the file of slow_query_log_file. If you cannot reach "
      "its files, record with log_output = 'TABLE', and give --workload {}.\n",
      now("slow_query_log"), now("long_query_time"), QuoteText(now("log_output")), kSlowLogTable);
}

// Without a further privilege, a server lists no routine and gives no sign of that.
bool CanSeeRoutines(Production& production) {
  const std::optional<Grants>& grants = production.grants();
  bool can = !grants || grants->HasGlobal("SELECT") || grants->HasGlobal("SHOW_ROUTINE");
  production.Read([&](Connection& connection) {
    can = can || connection.ForEachRowUnless({}, "SELECT 1 FROM mysql.proc LIMIT 0",
                                             [](Connection::Row) {});
  });
  return can;
}

class Capturer {
 public:
  // Looks at the fleet and its log, and chooses the samples.
  Capturer(const CaptureRequest& request, const Notify& notify)
      : request_(request), notify_(notify), production_(request, notify) {
    twin_.server = production_.server().dialect.Name();
    twin_.is_masked = request.masks;
    std::vector<FleetTenant> fleet = ListFleet(production_, request.schemas, twin_.lacks);
    twin_.fleet = {fleet.size(), SumOf(fleet, &FleetTenant::tables),
                   SumOf(fleet, &FleetTenant::bytes)};
    notify(fmt::format("{} has {} with {}", twin_.server, FormatCountOf(fleet.size(), "tenant"),
                       FormatCountOf(twin_.fleet.tables, "table")));
    if (request.reads_log_table || !request.log_files.empty()) ReadLog(fleet);
    classes_ = Classify(fleet, request.classes);
    for (const FleetClass& each : classes_) AddClass(each);
    CheckMaskedNumbers();
    settings_ = ReadSettings(production_, twin_.lacks);
    twin_.machine = ServerMachine::Measure(production_.server().dialect,
                                           std::bind_front(&Production::Read, &production_));
    NoteWhatClassesLack();
  }

  std::string DescribePlan() const {
    std::string text = fmt::format(
        "Dry run; nothing is written. Of {}, it has read the statistics and the settings. It would "
        "read all rows and definitions of:\n",
        twin_.server);
    for (const FleetClass& each : classes_)
      text += fmt::format("  {} ({}, about {})\n", each.sample.schema,
                          FormatCountOf(each.sample.tables, "table"),
                          FormatBytes(each.sample.row_bytes));
    return text + twin_.Describe() + (log_ ? "" : HowToRecord(production_.server()));
  }

  std::string Write(const fs::path& path) {
    TwinFolder folder(path, SumOf(classes_, [](auto& each) { return each.sample.row_bytes; }));
    if (request_.masks) MakeMasks();
    std::string privacy(request_.masks ? kWhatRemains : kHoldsData);
    for (size_t i = 0; i < classes_.size(); ++i) {
      const FleetTenant& sample = classes_[i].sample;
      const Twin::Class& made = twin_.classes[i];
      notify_(fmt::format("Dumping {} ({} of {}, about {})", made.name, i + 1, classes_.size(),
                          FormatBytes(sample.row_bytes)));
      const DumpedSample dumped = DumpSample(production_, sample.schema, made.name,
                                             MaskOf(sample.schema), folder.Add(DumpFile(i)));
      Extend(twin_.lacks, dumped.lacks);
      if (!dumped.with_real_name.empty())
        privacy += fmt::format("\n{} has its schema's real name within the definitions of: {}",
                               DumpFile(i), Join(dumped.with_real_name, ", "));
    }
    if (log_) WriteLog(folder.Add(LogName()));
    folder.Add(kSettingsFile).Write(settings_);
    folder.Add(kFactsFile).Write(twin_.Json());
    folder.FinishWith(kExperimentFile, Experiment());
    return fmt::format(
        "A twin of {} is in {}\n{}\n{}\n{}\nNext: mtbench --config {} --mode checkup\n",
        twin_.server, path.string(), twin_.Describe(), privacy,
        log_ ? "" : HowToRecord(production_.server()),
        ShellQuote((path / kExperimentFile).string()));
  }

 private:
  void ReadLog(std::vector<FleetTenant>& fleet) {
    notify_("Reading the log");
    std::map<std::string, FleetTenant*> by_name;
    std::set<std::string> names;
    for (FleetTenant& tenant : fleet) by_name[*names.insert(tenant.schema).first] = &tenant;
    const QueryLog& log =
        log_.emplace(request_.reads_log_table ? std::vector{ReadSlowLogTable(production_)}
                                              : request_.log_files,
                     names)
            .log();
    if (log.has_only_slow_statements()) throw Refusal("{}", log.ExplainOnlySlow());
    for (const std::string& note : log.notes) notify_(note);

    double of_fleet = 0;
    for (const LoggedSchema& schema : log.schemas) {
      const auto tenant = by_name.find(schema.name);
      if (tenant == by_name.end()) continue;
      of_fleet += schema.all().statements;
      if (schema.uses_tables()) tenant->second->statements = schema.in_units.statements;
    }
    const double replayed = SumOf(fleet, &FleetTenant::statements);
    if (replayed == 0)
      throw Refusal(
          "{} is {}, and has no statement on a table of these schemas; is it from another server?",
          log.origin, log.InWords());
    twin_.traffic = {log.seconds, log.is_pooled, log.connections};
    twin_.fleet.statements_per_second = Ratio(of_fleet, log.seconds);
    NoteUnlessZero(log.all().statements - of_fleet, "ran outside these schemas");
    NoteUnlessZero(of_fleet - replayed, "are DDL, administration, failed or cut off");
    if (log.seconds == 0) twin_.lacks.emplace_back("the rates, since the log covers no time");
  }

  void NoteUnlessZero(double statements, std::string_view which) {
    if (statements >= 1)
      twin_.lacks.push_back(
          fmt::format("{} of the log's statements, which {}",
                      FormatPercent(statements / log_.value().log().all().statements), which));
  }

  void AddClass(const FleetClass& each) {
    const std::string& schema = each.sample.schema;
    if (!request_.masks && (Contains(schema, ",") || Trim(schema) != schema))
      throw Refusal("--tenant-mix could not name a class '{}'; add --mask, or narrow --schemas",
                    schema);
    twin_.classes.push_back(
        {request_.masks ? fmt::format("class_{}", twin_.classes.size() + 1) : schema,
         each.tenants.size(), each.sample.tables, each.sample.bytes,
         Ratio(each.Mean(&FleetTenant::statements), twin_.traffic ? twin_.traffic->seconds : 0)});
  }

  void NoteWhatClassesLack() {
    const uint64_t unlike = SumOf(classes_, [](const FleetClass& each) {
      return each.tenants.size() -
             std::ranges::count(each.tenants, each.sample.structure, &FleetTenant::structure);
    });
    if (unlike > 0)
      twin_.lacks.push_back(
          fmt::format("the tables of {}, which differ from those of the sample; raise --classes",
                      FormatCountOf(unlike, "tenant")));
    if (!CanSeeRoutines(production_))
      twin_.lacks.emplace_back("any procedures and functions, which take SELECT ON *.* to be seen");
    twin_.lacks.emplace_back("accounts, replicas, and the free space within pages");
  }

  // A misspelt name must not leave its column as it is.
  void CheckMaskedNumbers() {
    Strings unmatched = request_.masked_numbers;
    const auto match = [&](Connection::Row row) {
      std::erase_if(unmatched, [&](auto& given) { return NamesColumn(given, row[0], row[1]); });
    };
    for (const FleetClass& each : classes_) {
      if (unmatched.empty()) return;
      production_.Read([&](Connection& connection) {
        connection.ForEachRow(
            fmt::format("SELECT table_name, column_name FROM information_schema.columns WHERE "
                        "table_schema = {0} AND numeric_precision IS NOT NULL AND "
                        "data_type <> 'bit' AND table_name NOT IN (SELECT table_name FROM "
                        "information_schema.views WHERE table_schema = {0})",
                        QuoteText(each.sample.schema)),
            match);
      });
    }
    if (!unmatched.empty())
      throw UsageError(
          "--mask-columns names {}, and no table of a sample has such a numeric column; text is "
          "masked in any case",
          Join(unmatched, ", "));
  }

  Strings Samples() const {
    return Map(classes_, [](auto& each) { return each.sample.schema; });
  }

  void MakeMasks() {
    for (size_t i = 0; i < classes_.size(); ++i) {
      const std::string& schema = classes_[i].sample.schema;
      masks_.try_emplace(schema, schema, twin_.classes[i].name, production_.server().dialect,
                         request_.masked_numbers);
    }
    if (log_)
      log_->ForEachStatementOf(Samples(), [&](const LogEntry& entry) {
        MaskOf(entry.schema)->StudyStatement(entry.sql);
      });
  }

  TenantMask* MaskOf(std::string_view schema) {
    return request_.masks ? &masks_.at(std::string(schema)) : nullptr;
  }

  std::string LogName() const { return log_.value().log().has_rows() ? "slow.log" : "general.log"; }

  void WriteLog(TwinFolder::File& file) {
    notify_("Writing the samples' part of the log");
    LogWriter writer(log_.value().log().format);
    log_.value().ForEachStatementOf(Samples(), [&](LogEntry entry) {
      std::string masked;
      if (TenantMask* mask = MaskOf(entry.schema)) {
        entry.sql = masked = mask->MaskStatement(entry.sql);
        entry.schema = mask->new_name();
        entry.plan = {};
      }
      file.Write(writer.TextOf(entry));
    });
  }

  std::string Experiment() const {
    Strings files;
    Strings shares;
    for (const Twin::Class& each : twin_.classes) {
      files.push_back(fmt::format("\"{}\"", DumpFile(files.size())));
      shares.push_back(fmt::format("{}={}", each.name, each.tenants));
    }
    return fmt::format(
        "# A twin, in format version {}. Run it with: mtbench --config {} --mode checkup\n"
        "twin = \"{}\"\ntenant = [{}]\ntenant-mix = {}\n{}server-config = \"{}\"\n",
        Twin::kFormatVersion, kExperimentFile, kFactsFile, Join(files, ", "),
        nlohmann::json(Join(shares, ",")).dump(),
        log_ ? fmt::format("workload = \"{}\"\n", LogName()) : "", kSettingsFile);
  }

  const CaptureRequest& request_;
  const Notify& notify_;
  Production production_;
  std::optional<LogIndex> log_;
  std::vector<FleetClass> classes_;
  std::map<std::string, TenantMask> masks_;  // By the samples' schemas.
  std::string settings_;
  Twin twin_;
};

}  // namespace

std::string Capture(const CaptureRequest& request, const Notify& notify) {
  if (request.folder) TwinFolder::Check(*request.folder);
  Capturer capturer(request, notify);
  return request.folder ? capturer.Write(*request.folder) : capturer.DescribePlan();
}

}  // namespace mtbench
