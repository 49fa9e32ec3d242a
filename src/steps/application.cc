
#include "mtbench/steps/lifecycle.h"
#include "steps/transaction_runner.h"

namespace mtbench {
namespace {

// With its placeholders as they were written.
std::string AsWritten(const WorkloadStatement& statement, const std::vector<Draw>& draws) {
  std::string text;
  for (const auto& [sql, draw] : statement.parts)
    text += sql + (draw ? EscapeTemplate(draws[*draw].text) : "");
  return text;
}

// Has the server look at a workload's statements, in one schema.
class Rehearsal {
 public:
  // `spec` is one of CatalogSpec::Samples. Only in a scratch schema are they also run. That shows
  // what a procedure does, and makes the temporary tables that later statements need.
  Rehearsal(const WorkloadScript& script, const CatalogSpec& spec, const ScratchSchema& place)
      : spec_(spec),
        place_(place),
        is_scratch_(place.schema == spec.ScratchName()),
        session_(place.server) {
    Connection admin(place.admin);
    const TrafficMix mix =
        TrafficMix::AsFarAsItFits(script.For(admin, place.dialect), script.origin(),
                                  WithModels(spec, session_, place.schema), mistakes_);
    session_.ActAsApplication();
    for (const MixTransaction& transaction : mix.transactions) {
      ThrowIfInterrupted();
      session_.Reopen(place.schema.c_str());
      GoThrough(transaction);
    }
    session_.Close();
  }

  const Mistakes& mistakes() const { return mistakes_; }

 private:
  void GoThrough(const MixTransaction& transaction) {
    const std::vector<uint64_t> zeros(transaction.bounds.size());
    // Whether the session is as the earlier statements would leave it.
    bool is_on_track = is_scratch_;
    for (const MixStatement& statement : transaction.statements) {
      std::string buffer(statement.max_size(), ' ');
      const std::string sql = ReplaceAll(statement.Write(buffer.data(), 0, zeros),
                                         QuoteName(spec_.SchemaName(0)), QuoteName(place_.schema));
      is_on_track = Prepare(sql, statement.line()) && is_on_track && Run(sql, statement.line());
      if (!is_on_track && statement.role() == StatementRole::kCalls) return;
    }
  }

  bool Prepare(const std::string& sql, size_t line) {
    constexpr unsigned kCannotBePrepared = 1295;
    session_.Execute(fmt::format("SET @mtbench_sql=CONVERT({} USING utf8mb4)", QuoteBytes(sql)));
    const unsigned error = session_.Send("PREPARE mtbench_tried FROM @mtbench_sql").error;
    if (error == 0 || error == kCannotBePrepared) return true;
    Note(session_.LastError(sql), line);
    return false;
  }

  // The scratch schema has no generated rows, so most errors prove nothing.
  bool Run(const std::string& sql, size_t line) {
    constexpr unsigned kNoSuchRoutine = 1305;
    if (session_.Send(sql).error == 0) return true;
    const ServerError error = session_.LastError(sql);
    if (error.is_fatal() || error.kind() == ErrorKind::kDenied || error.code() == kNoSuchRoutine)
      Note(error, line);
    return false;
  }

  void Note(const ServerError& error, size_t line) {
    if (error.is_fatal()) throw ServerError(error);
    const bool lacks_tenant = error.kind() == ErrorKind::kMissing && !spec_.counts_tenants();
    mistakes_.Add(
        line, error.what() +
                  std::string(lacks_tenant ? "\n  Give the --tenant that has this table." : ""));
  }

  const CatalogSpec& spec_;
  const ScratchSchema& place_;
  bool is_scratch_;
  Connection session_;
  Mistakes mistakes_;
};

// Tables of a series need not all be made: those up to the last that the workload names.
CatalogSpec PartInUse(const CatalogSpec& sample, const WorkloadFile& file) {
  if (!sample.TemplateOf(0).is_series) return sample;
  CatalogSpec part = sample;
  part.tables = 1;
  for (const ScriptStatement& source : file.Sources()) {
    for (const SqlToken& token : TokenizeSql(source.sql))
      part.tables = std::max(part.tables, sample.TableNumber(0, token.Unquoted()).value_or(0) + 1);
  }

  return part;
}

// So that drop removes the tables that a workload's procedures and DDL make.
void RecordWhatItMakes(const WorkloadScript& script, const CatalogSpec& sample, Catalog& catalog) {
  Migration made;
  InScratchTenant(catalog, PartInUse(sample, script.preview()), [&](const ScratchSchema& scratch) {
    Connection session(scratch.server);
    std::vector<SchemaObject> known = ListObjects(session, scratch.schema);
    Extend(known, catalog.OwnObjects(sample.TemplateOf(0)));
    const Rehearsal rehearsal(script, sample, scratch);
    made.added = ListObjects(session, scratch.schema);
    std::erase_if(made.added, [&](const SchemaObject& object) { return Includes(known, object); });
  });
  if (!made.added.empty()) catalog.BeginMigration(made);
}

class Transactions : public Sendable {
 public:
  Transactions(Workload workload, Pacing pacing)
      : workload_(std::move(workload)),
        script_(workload_.script.get()),
        pacing_(std::move(pacing)) {}

  Needs needs() const override {
    // A server counts a session for a moment after its client has left.
    const size_t leaving = workload_.reach == Reach::kConnect ? pacing_.connections.value_or(0) : 0;
    return {.effect = workload_.writes() ? Effect::kWrites : Effect::kNone,
            .privileges = script_ != nullptr ? script_->preview().Privileges() : Strings{"SELECT"},
            .users_sql = script_ != nullptr,
            .trusts_mark = true,
            .spare_connections = leaving + (workload_.is_users() ? 1 : 0),  // An inspector has one.
            .least_tenants = workload_.active.value_or(0),
            .effort = {.per_table = 0.3}};  // Rows are loaded first.
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    Labels labels = {{"distribution", kDistributions.Name(workload_.popularity.distribution)}};
    if (workload_.reach == Reach::kConnect) labels.emplace_back("reach", "connect");
    if (workload_.prepared) labels.emplace_back("prepared", "1");
    return labels;
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    if (script_ == nullptr) {
      Strings samples = {"SELECT * FROM {schema}.{table} WHERE <a row's key>"};
      if (!spec.counts_tenants()) return samples;
      samples.emplace_back("SELECT * FROM {schema}.{table} WHERE <a foreign key> LIMIT 20");
      samples.emplace_back("UPDATE {schema}.{table} SET <a column> WHERE <a row's key>");
      return samples;
    }
    Strings samples;
    for (const WorkloadTransaction& transaction : script_->preview().transactions) {
      Strings statements = Map(transaction.statements, [&](const WorkloadStatement& statement) {
        return AsWritten(statement, transaction.draws);
      });
      samples.push_back(fmt::format("-- {}\n{}", transaction.name, Join(statements, ";\n")));
    }
    return samples;
  }

  Strings Omissions() const override {
    return script_ != nullptr ? InFile(script_->origin(), script_->preview().notes) : Strings();
  }

  std::string Describe(size_t connections) const override {
    return fmt::format("{} on {}, with a {} choice of the tenant",
                       script_ != nullptr ? "the transactions of " +
                                                fs::path(script_->origin()).filename().string()
                                          : "the built-in mix of transactions",
                       FormatCountOf(connections, "connection"),
                       kDistributions.Name(workload_.popularity.distribution));
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    if (workload_.active <= spec.schemas()) return;
    throw Refusal("--active {} is more than the catalog's {} tenants; raise --tenants",
                  workload_.active.value(), spec.schemas());
  }

  void Rehearse(const CatalogSpec& spec, Catalog& catalog,
                const RehearsalTerms& terms) const override {
    if (script_ == nullptr || terms.follows_change) return;
    const std::vector<CatalogSpec> samples = spec.Samples();
    for (size_t i = 0; i < samples.size(); ++i) {
      const auto try_in = [&](const ScratchSchema& place) {
        if (const Rehearsal rehearsal(*script_, samples[i], place); !rehearsal.mistakes().empty())
          throw Refusal("{} rejects {}: {}", place.dialect.Name(), script_->origin(),
                        rehearsal.mistakes().Text());
      };
      // Tables that are there may have had changes that their template lacks.
      const std::optional<uint64_t> schema = spec.FirstSchemaOf(i);
      // But a copy that was killed may have left one that cannot be opened.
      const CopyRecord& copies = catalog.record().copies();
      const bool is_whole =
          !spec.has_real_rows() || (copies.copied_tables >= spec.tables && !copies.is_written);
      if (schema && is_whole &&
          catalog.inventory()
              .tables.MissingBelow(spec.FirstTableOf(*schema) + spec.TablesIn(*schema))
              .empty()) {
        try_in({catalog.EndpointOf(Login::kTenant), catalog.EndpointOf(Login::kAdmin),
                catalog.server().dialect, spec.SchemaName(*schema)});
      } else {
        InScratchTenant(catalog, PartInUse(samples[i], script_->preview()), try_in);
      }
    }
  }

  void CheckOnPaper(const CatalogSpec& spec) const override {
    if (script_ != nullptr && spec.counts_tenants() &&
        !spec.AnyTemplate([](const SchemaTemplate& each) { return each.models.empty(); }))
      TrafficMix::FromFile(script_->preview(), script_->origin(), spec);
  }

  void Prepare(Trial& trial) const override {
    if (script_ != nullptr && script_->preview().Has(StatementRole::kCalls)) {
      TradeMarksForRecords(trial);
      for (const CatalogSpec& sample : trial.spec().Samples())
        RecordWhatItMakes(*script_, sample, trial.catalog());
    }
    if (!trial.spec().has_real_rows() && MixOf(workload_, trial).uses_generated_rows)
      LoadRows(trial, 1);
  }

  std::unique_ptr<Sender> Open(Trial& trial) const override {
    return OpenTraffic(trial, workload_);
  }

 protected:
  const Workload& workload() const { return workload_; }

 private:
  Workload workload_;
  const WorkloadScript* script_;  // Null for the default mix, and for a log.
  Pacing pacing_;
};

// Whatever a log's statements cannot do shows in its fidelity, so nothing is rehearsed.
class LoggedUnits : public Transactions {
 public:
  using Transactions::Transactions;

  Needs needs() const override {
    Needs needs = Transactions::needs();
    needs.users_sql = true;
    if (workload().writes()) Extend(needs.privileges, {"INSERT", "UPDATE", "DELETE"});
    return needs;
  }

  Strings SampleSql(const CatalogSpec& /*spec*/) const override {
    return {EscapeTemplate(fmt::format("-- the statements of {}, {}", FileName(), log_.InWords()))};
  }

  Strings Omissions() const override { return log_.notes; }

  std::string Describe(size_t connections) const override {
    return fmt::format("{}, {}; {} on {}", FileName(), log_.InWords(),
                       workload().reach == Reach::kConnect ? "a login for each unit," : "pooled,",
                       FormatCountOf(connections, "connection"));
  }

  void Rehearse(const CatalogSpec& spec, Catalog& /*catalog*/,
                const RehearsalTerms& /*terms*/) const override {
    CheckOnPaper(spec);
  }

  void CheckOnPaper(const CatalogSpec& spec) const override { TrafficOf(log_, spec); }

  void Prepare(Trial& /*trial*/) const override {}

 private:
  std::string FileName() const { return fs::path(log_.origin).filename(); }

  const QueryLog& log_ = *workload().log;
};

}  // namespace

std::shared_ptr<const Sendable> PartFor(const Workload& workload, const Pacing& pacing) {
  if (workload.log) return std::make_shared<LoggedUnits>(workload, pacing);
  return std::make_shared<Transactions>(workload, pacing);
}

std::optional<double> Workload::RateOf(const CatalogSpec& spec, uint64_t tenants) const {
  return log ? LoggedRate(*log, spec, tenants) : std::nullopt;
}

std::optional<Duration> Workload::LoggedP99(const CatalogSpec& spec) const {
  return log ? mtbench::LoggedP99(*log, spec) : std::nullopt;
}

uint64_t SingleOutLargest(Trial& trial, const Load& load) {
  const CatalogSpec& spec = trial.spec();
  const auto* workload = std::get_if<Workload>(&load.work);
  std::vector<size_t> classes = Filter(
      spec.ClassesBySize(), [&](size_t number) { return spec.FirstSchemaOf(number).has_value(); });
  if (workload != nullptr && workload->log) {
    const ClassTraffic traffic = TrafficOf(*workload->log, spec);
    std::ranges::stable_partition(classes,
                                  [&](size_t number) { return traffic.units[number] > 0; });
  }
  // Not the first if there is a choice, since a load may have no other.
  uint64_t tenant = 1;
  while (tenant < spec.schemas() && spec.numbering().ClassOf(tenant) != classes.front()) ++tenant;
  tenant %= spec.schemas();
  trial.topology().gate().SingleOut(tenant);
  return tenant;
}

Load Load::ForSearch() const {
  Load load = *this;
  std::get<Workload>(load.work).checks = std::make_shared<StatementChecks>();
  return load;
}

TrafficMix MixOf(const Workload& workload, Trial& trial) {
  if (workload.log)
    return TrafficMix::FromLog(*workload.log, DescribedSpec(trial),
                               LoadedFunctions(trial.server().admin()));
  const auto& script = workload.script;
  Originals* originals = &trial.catalog().originals();
  if (!script) return TrafficMix::ByDefault(DescribedSpec(trial), originals);
  return TrafficMix::FromFile(script->For(trial.server().admin(), trial.server().dialect()),
                              script->origin(), DescribedSpec(trial), originals);
}

}  // namespace mtbench
