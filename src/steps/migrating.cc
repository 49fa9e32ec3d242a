#include "mtbench/steps/migrating.h"

#include "mtbench/sql/script.h"

namespace mtbench {
namespace {

constexpr Metric kDoneBefore{"migrated_before", kCount, kNeither, "migrated by an earlier run"};

constexpr FindingKind kResumed{"resumed", "Resumed",
                               "an earlier run had done {done}, which do not count"};
constexpr FindingKind kCaughtUp{"migrated", "Migrated",
                                "{count} that lacked an earlier change, outside the timing"};
constexpr auto kGivenUp = WarningKind(
    "migration_given_up", "an earlier change is given up, so only some tenants have it: {reason}",
    "for a clean start, drop the catalog");

// Whether an error may only say that the statement has had its effect already.
bool MayBeDoneAlready(const ServerError& error, std::string_view sql) {
  constexpr std::array kNameIsTakenOrGone = {1022U, 1054U, 1060U, 1061U, 1068U, 1826U};
  constexpr unsigned kDuplicateRow = 1062;
  return error.kind() == ErrorKind::kAlreadyExists || error.kind() == ErrorKind::kMissing ||
         Includes(kNameIsTakenOrGone, error.code()) ||
         (error.code() == kDuplicateRow && Statement(sql)[0].Is("INSERT"));
}

// Whether its effect ends with its session, so that a later one needs it again.
bool IsForSession(const TenantStatement& each) {
  const std::string sql = InSchema(each.sql, "own");
  const Statement statement(sql);
  return statement[statement.VerbPlace()].IsAny({"USE", "SET", "SELECT", "PREPARE", "DEALLOCATE"});
}

// The same for all copies of a table, whatever their rows.
std::string DefinitionOf(Trial& trial, uint64_t table) {
  ThrowIfInterrupted();
  const CatalogSpec& spec = trial.spec();
  const std::string shown = ShowCreateTable(
      trial.server().admin(), spec.SchemaName(spec.SchemaOf(table)), spec.TableName(table));
  Strings parents;
  const TableText text = TableText::ForCopies(SplitScript(shown, AnyServerRuns).at(0).sql, parents);
  return Printable(fmt::format("{} {} {}", spec.numbering().PlaceOf(table).definition, text.columns,
                               text.options));
}

// What the workers of one phase share.
struct MigrationWork {
  MigrationWork(Trial& trial, bool resumes, AlterTool tool)
      : journal(std::make_shared<MigrationJournal>(trial.catalog(), resumes)),
        online(tool == AlterTool::kPtOsc ? std::make_shared<OnlineAlter>(trial, journal)
                                         : nullptr) {}

  bool AltersOnline(Client& client, std::string_view sql) const {
    return online && online->Run(client, sql);
  }

  std::shared_ptr<MigrationJournal> journal;
  std::shared_ptr<OnlineAlter> online;  // Null if the server makes all changes.
};

Phase AlterWith(const MigrationWork& work, Trial& trial, const IndexSet& tables, const AnySql& sql,
                const TableAction& send) {
  const auto alter = [work, send](Client& client, std::string_view statement) {
    if (!work.AltersOnline(client, statement)) send(client, statement);
    return true;
  };
  Phase phase = EachTable(trial, "Altering tables", tables, sql, alter);
  phase.fills_disk = true;
  if (work.online) phase.observers.push_back(work.online);
  return phase;
}

// An ALTER TABLE is made whole or not at all, so the tables themselves tell how far it has come.
Phase ApplyClause(const MigrationWork& work, Trial& trial, IndexSet tables, Migration& migration) {
  if (migration.is_under_way) {
    IndexSet lacking;
    tables.ForEach([&](uint64_t table) {
      if (Includes(migration.unchanged, DefinitionOf(trial, table))) lacking.Append(table);
    });
    tables = lacking;
  } else {
    std::set<size_t> seen;
    tables.ForEach([&](uint64_t table) {
      if (seen.insert(trial.spec().numbering().PlaceOf(table).definition).second)
        migration.unchanged.push_back(DefinitionOf(trial, table));
    });
  }
  // Those definitions lack the foreign keys, so one that is to be dropped may be gone.
  Phase phase = AlterWith(work, trial, tables, "ALTER TABLE {schema}.{table} " + migration.clause,
                          migration.is_under_way ? SendUnless(ErrorKind::kMissing) : Send);
  phase.lead.login = Login::kTenant;
  return phase;
}

// Sends one tenant's script from where an earlier run has left it.
class TenantMigration {
 public:
  TenantMigration(const MigrationWork& work, const std::vector<bool>& is_for_session,
                  uint64_t tenant, bool resumes)
      : work_(work), is_for_session_(is_for_session), tenant_(tenant), is_in_doubt_(resumes) {}

  void operator()(size_t place, std::string_view sql, TenantSession& session) {
    if (is_for_session_[place]) return session.Run(sql);
    if (place < done_) return;
    // The tool would fail on a change that is made already, so a later run must know of this one.
    if (work_.online && !session.client().connection().is_in_transaction()) Note(place);
    if (std::exchange(is_in_doubt_, false)) {
      SendAgain(sql, session);
    } else if (!work_.AltersOnline(session.client(), sql)) {
      session.Run(sql);
    }
    if (!session.client().connection().is_in_transaction()) Note(place + 1);
  }

  void Note(size_t done) {
    if (std::exchange(done_, done) != done) work_.journal->NoteStatements(tenant_, done);
  }

 private:
  // It may have been on its way when that run ended.
  void SendAgain(std::string_view sql, TenantSession& session) {
    try {
      if (work_.journal->StatementsDone(tenant_) > 0 || !work_.AltersOnline(session.client(), sql))
        session.Run(sql);
    } catch (const ServerError& error) {
      if (!MayBeDoneAlready(error, sql)) throw;
    }
  }

  const MigrationWork& work_;
  const std::vector<bool>& is_for_session_;
  uint64_t tenant_;
  bool is_in_doubt_;
  size_t done_ = work_.journal->StatementsDone(tenant_);
};

// Each tenant gets a new session.
Phase ApplyScript(const MigrationWork& work, Trial& trial, const IndexSet& tables,
                  const Migration& migration) {
  const CatalogSpec& spec = trial.spec();
  const TenantScript script = MigrationScript(migration);
  IndexSet lacking;
  FirstOfTheirSchemas(spec, tables).ForEach([&](uint64_t table) {
    if (work.journal->StatementsDone(spec.SchemaOf(table)) < script.size()) lacking.Append(table);
  });
  const auto migrate = [work, &spec, resumes = migration.is_under_way,
                        is_for_session = Map(script, IsForSession)](
                           ScriptRunner& runner, Client& client, uint64_t table) {
    TenantMigration tenant(work, is_for_session, spec.SchemaOf(table), resumes);
    runner.Run(table, std::ref(tenant));
    tenant.Note(is_for_session.size());
    client.connection().Reopen();
    return kOneOperation;
  };
  Phase phase =
      RunScripts(trial, "Migrating tenants", lacking,
                 {spec, trial.server(), std::vector(spec.classes().size(), script)}, migrate);
  phase.lead.unit = "tenant";
  if (work.online) phase.observers.push_back(work.online);
  return phase;
}

// Calls `finish` after the phase, if that was not ended early; or at once, if it has nothing to do.
void WhenAllAreDone(Phase& phase, const std::function<void()>& finish) {
  if (phase.lead.operations == 0) return finish();
  const auto left = std::make_shared<std::atomic<uint64_t>>(phase.lead.operations.value());
  phase.lead.make_step = [left, make_step = phase.lead.make_step](Client& client, size_t worker) {
    return [left, step = make_step(client, worker)] {
      const StepResult result = step();
      *left -= result.succeeded;
      return result;
    };
  };
  phase.observers.push_back(Observe({.stop = [=] {
    if (*left == 0) finish();
  }}));
}

bool IsResumedByCase(const Trial& trial, const Migration& migration) {
  const auto resumes = [&](const auto& part) { return part->Resumes(migration); };
  return migration.is_under_way && (std::ranges::any_of(trial.setup().parts, resumes) ||
                                    std::ranges::any_of(trial.setup().operations, resumes));
}

}  // namespace

Phase AlterEach(Trial& trial, const IndexSet& tables, const AnySql& sql, AlterTool tool) {
  if (tool == AlterTool::kServer) {
    Phase phase = EachTable(trial, "Altering tables", tables, sql, Send);
    phase.fills_disk = true;
    return phase;
  }
  const MigrationWork work(trial, /*resumes=*/false, tool);
  Phase phase = AlterWith(work, trial, tables, sql, Send);
  WhenAllAreDone(phase, [work] { work.journal->Remove(); });
  return phase;
}

const Migration* UnfinishedMigration(Catalog& catalog) {
  const std::vector<Migration>& all = catalog.migrations();
  return !all.empty() && all.back().is_under_way ? &all.back() : nullptr;
}

Phase Migrate(Trial& trial, size_t place, AlterTool tool) {
  const CatalogSpec& spec = trial.spec();
  Catalog& catalog = trial.catalog();
  Migration migration = catalog.migrations().at(place);
  const IndexSet tables =
      IndexSet::FirstOf(migration.tables_done.value()).MissingBelow(spec.tables);
  const MigrationWork work(trial, migration.is_under_way, tool);
  const bool is_script = migration.clause.empty();
  Phase phase = is_script ? ApplyScript(work, trial, tables, migration)
                          : ApplyClause(work, trial, tables, migration);
  if (std::exchange(migration.is_under_way, true)) {
    const uint64_t done =
        (is_script ? spec.schemas() : spec.tables) - phase.lead.operations.value();
    const Finding resumed = kResumed("done"_a = FormatCountOf(done, phase.lead.unit));
    phase.observers.push_back(Observe({.report = [=](Result& row) {
      row.figures.Set(kDoneBefore, done);
      row.Add(resumed);
    }}));
  }
  catalog.NoteMigration(place, migration);

  migration.tables_done = spec.tables;
  migration.is_under_way = false;
  migration.unchanged.clear();
  WhenAllAreDone(phase, [=, &catalog] {
    catalog.NoteMigration(place, migration);
    work.journal->Remove();
  });
  return phase;
}

bool CatchUpWithMigrations(Trial& trial, bool even_resumed) {
  Catalog& catalog = trial.catalog();
  bool has_worked = false;
  for (size_t place = 0; place < catalog.migrations().size(); ++place) {
    Migration migration = catalog.migrations()[place];
    if (migration.tables_done.value_or(kMostTables) >= trial.spec().tables ||
        (!even_resumed && IsResumedByCase(trial, migration)))
      continue;
    has_worked = true;
    ChooseLayout(trial);
    const Phase phase = Migrate(trial, place);
    try {
      const uint64_t count = trial.Prepare(phase).operations;
      trial.recorder().Conclude(kCaughtUp("count"_a = FormatCountOf(count, phase.lead.unit)));
    } catch (const ServerError& error) {
      if (error.is_fatal() || error.kind() == ErrorKind::kTransient) throw;
      migration.tables_done.reset();
      migration.is_under_way = false;
      catalog.NoteMigration(place, migration);
      trial.recorder().Warn(kGivenUp("reason"_a = error.what()));
      trial.OpenClients();
    }
  }
  return has_worked;
}

}  // namespace mtbench
