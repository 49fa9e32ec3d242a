#include "mtbench/steps/migrating.h"

#include "mtbench/sql/script.h"

namespace mtbench {
namespace {

constexpr Metric kDoneBefore{"migrated_before", kCount, kNeither, "migrated by an earlier run"};

constexpr FindingKind kResumed{"resumed", "Resumed",
                               "after the {done} of an earlier run, which the figures leave out"};
constexpr FindingKind kCaughtUp{"migrated", "Migrated",
                                "{count} that lacked an earlier change, outside the timing"};
constexpr auto kGivenUp = WarningKind(
    "migration_given_up", "an earlier change is given up, so only some tenants have it: {reason}");

struct CannotResume : Refusal {
  using Refusal::Refusal;
};

// Whether an error may only say that the statement has had its effect already.
bool MayBeDoneAlready(const ServerError& error, std::string_view sql) {
  constexpr std::array kNameIsTakenOrGone = {1022U, 1054U, 1060U, 1061U, 1068U, 1826U};
  constexpr unsigned kDuplicateRow = 1062;
  const Statement statement(sql);
  if (statement[0].IsAny({"INSERT", "REPLACE", "UPDATE", "DELETE"}))
    return error.code() == kDuplicateRow && statement[0].Is("INSERT");
  return error.kind() == ErrorKind::kAlreadyExists || error.kind() == ErrorKind::kMissing ||
         Includes(kNameIsTakenOrGone, error.code());
}

// What a script keeps in its session, and so loses when it is interrupted.
struct SessionState {
  explicit SessionState(const TenantScript& script) {
    std::set<std::string> temporary;
    for (const TenantStatement& each : script) {
      const std::string sql = InSchema(each.sql, "own");
      const Statement statement(sql);
      const SqlToken& verb = statement[statement.VerbPlace()];
      has_temporary_table.push_back(!temporary.empty());
      is_setting.push_back(verb.IsAny({"USE", "SET", "SELECT", "PREPARE", "DEALLOCATE"}));
      if (const auto subject = Subject::Of(statement)) {
        if (verb.Is("CREATE") && subject->is_temporary) temporary.insert(subject->object.name);
        if (verb.Is("DROP")) temporary.erase(subject->object.name);
      }
      for (size_t at = 0; at < statement.size(); ++at) {
        if (statement[at].Is("@") && !statement[at - 1].Is("@") && statement[at + 1].IsName())
          AddOnce(variables, "@" + QuoteName(statement[at + 1].Unquoted()));
      }
    }
  }

  // As a SET. Empty if the script has none.
  std::string ReadVariables(Connection& session) const {
    if (variables.empty()) return "";
    Strings assignments;
    session.ForEachRow("SELECT " + Join(variables, ", "), [&](Connection::Row row) {
      for (const std::string_view value : row) {
        const std::optional<int64_t> number = ParseNumber<int64_t>(value);
        std::string literal = value.data() == nullptr ? "NULL" : QuoteValue(value);
        if (number && std::to_string(*number) == value) literal = value;
        assignments.push_back(variables[assignments.size()] + "=" + literal);
      }
    });
    return "SET " + Join(assignments, ", ");
  }

  // For each statement: whether its effect ends with the session, and whether it finds such a
  // table.
  std::vector<bool> is_setting;
  std::vector<bool> has_temporary_table;
  Strings variables;
};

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

// Sends one tenant's script from where an earlier run has left it. Borrows the work and the state.
class TenantMigration {
 public:
  TenantMigration(const MigrationWork& work, const SessionState& state, uint64_t tenant,
                  bool resumes)
      : work_(work), state_(state), tenant_(tenant), is_in_doubt_(resumes) {}

  void operator()(size_t place, std::string_view sql, TenantSession& session) {
    Connection& connection = session.client().connection();
    // Their statements would now find other rows.
    if (place == earlier_.statements && !earlier_.variables.empty())
      session.Run(earlier_.variables);
    if (state_.is_setting[place]) {
      place < earlier_.statements ? void(connection.Send(sql)) : session.Run(sql);
      return;
    }
    if (place < earlier_.statements) return;
    if (std::exchange(is_in_doubt_, false)) {
      SendAgain(sql, session);
    } else if (!work_.AltersOnline(session.client(), sql)) {
      session.Run(sql);
    }
    if (connection.is_in_transaction()) return;
    done_ = place + 1;
    work_.journal->Note(tenant_, {done_, state_.ReadVariables(connection)});
  }

  void Finish() const {
    if (done_ < state_.is_setting.size()) work_.journal->Note(tenant_, {state_.is_setting.size()});
  }

 private:
  // It may have been on its way when that run ended.
  void SendAgain(std::string_view sql, TenantSession& session) const {
    try {
      if (work_.AltersOnline(session.client(), sql)) return;
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the server's error tells the cause
    }
    try {
      session.Run(sql);
    } catch (const ServerError& error) {
      if (!MayBeDoneAlready(error, sql)) throw;
    }
  }

  const MigrationWork& work_;
  const SessionState& state_;
  uint64_t tenant_;
  bool is_in_doubt_;
  MigrationJournal::Progress earlier_ = work_.journal->EarlierProgress(tenant_);
  size_t done_ = 0;
};

// Each tenant gets a new session.
Phase ApplyScript(const MigrationWork& work, Trial& trial, const IndexSet& tables,
                  const Migration& migration) {
  const CatalogSpec& spec = trial.spec();
  const TenantScript script = MigrationScript(migration);
  const SessionState state(script);
  IndexSet lacking;
  FirstOfTheirSchemas(spec, tables).ForEach([&](uint64_t table) {
    const size_t done = work.journal->EarlierProgress(spec.SchemaOf(table)).statements;
    if (done >= script.size()) return;
    if (state.has_temporary_table[done])
      throw CannotResume(
          "the migration of {} cannot go on, since its temporary table has gone with its session; "
          "remove the catalog with --mode drop",
          spec.SchemaName(spec.SchemaOf(table)));
    lacking.Append(table);
  });
  const auto migrate = [work, &spec, state, resumes = migration.is_under_way](
                           ScriptRunner& runner, Client& client, uint64_t table) {
    TenantMigration tenant(work, state, spec.SchemaOf(table), resumes);
    runner.Run(table, std::ref(tenant));
    tenant.Finish();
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
    const auto give_up = [&](const Error& error) {
      migration.tables_done.reset();
      migration.is_under_way = false;
      catalog.NoteMigration(place, migration);
      trial.recorder().Warn(kGivenUp("reason"_a = error.what()));
      trial.OpenClients();
    };
    try {
      const Phase phase = Migrate(trial, place);
      const uint64_t count = trial.Prepare(phase).operations;
      trial.recorder().Conclude(kCaughtUp("count"_a = FormatCountOf(count, phase.lead.unit)));
    } catch (const CannotResume& error) {
      give_up(error);
    } catch (const ServerError& error) {
      if (error.is_fatal() || error.kind() == ErrorKind::kTransient) throw;
      give_up(error);
    }
  }
  return has_worked;
}

}  // namespace mtbench
