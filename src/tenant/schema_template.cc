#include "mtbench/tenant/schema_template.h"

#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

void CheckTables(const SchemaTemplate& guess, const UserScript& script) {
  if (!guess.is_series) {
    if (!guess.tables.empty()) return;
    throw UsageError(
        "cannot use {}: it makes no table; `mysqldump --no-data --routines SCHEMA` writes such a "
        "script",
        script.origin());
  }
  if (guess.tables.size() > 1)
    throw UsageError(
        "cannot use {}: --ddl takes one table, and it holds {}; --tenant takes a whole schema",
        script.origin(), guess.tables.size());
  const auto is_copy = [](const TableText& text) {
    const Statement options(text.options);
    return text.columns.empty() || Statement(text.columns)[1].IsAny({"LIKE", "SELECT"}) ||
           options.Has({"SELECT", "TABLE"});
  };
  if (guess.tables.empty() || is_copy(guess.tables[0].text))
    throw UsageError(
        "cannot use {}: it must hold one CREATE TABLE with a list of columns; `mysqldump --no-data "
        "SCHEMA TABLE` writes such a file",
        script.origin());
}

uint64_t GuessTrees(const Statement& create_table) {
  uint64_t keys = 0;
  for (size_t at = 0; at < create_table.size(); ++at)
    keys += create_table.IsKeyword(at, {"KEY", "INDEX"}) ? 1 : 0;
  return std::max<uint64_t>(keys, 1);
}

constexpr uint64_t kTrialRows = 17;  // More than a condition has solutions.
constexpr uint64_t kFarthestRow = 100'000'000;
constexpr unsigned kDuplicateKey = 1062;
constexpr unsigned kSignal = 1644;

// Leaves to the server whatever it can fill in. False if there is no such column left.
bool LeaveOutOptionalColumns(TableModel& model) {
  std::set<size_t> in_keys;
  for (const auto& key : model.keys) in_keys.insert(key.begin(), key.end());
  bool any = false;
  for (size_t place = 0; place < model.columns.size(); ++place) {
    Column& column = model.columns[place];
    if (column.is_left_out || in_keys.contains(place) ||
        !(column.is_nullable || column.has_default))
      continue;
    any = column.is_left_out = true;
  }
  return any;
}

// Inserts generated rows into the tables of the session's current schema, and notes in the models
// what each takes. Leaves the tables and the session fit for nothing else.
class RowTrial {
 public:
  RowTrial(Connection& connection, std::vector<TableModel>& models)
      : connection_(connection), models_(models), plan_(models, kTrialRows, 0) {}

  void Run() {
    connection_.Execute("SET sql_mode='STRICT_ALL_TABLES', autocommit=0");
    std::set<size_t> done;
    const auto is_open = [&](size_t table) {
      return !done.contains(table) && plan_.tables[table].can_be_filled();
    };
    while (const size_t* next = FirstWhere(plan_.order, is_open)) {
      if (Fill(*next)) {
        done.insert(*next);
      } else {
        plan_ = RowPlan(models_, kTrialRows, 0);
      }
    }

    connection_.Execute("SET foreign_key_checks=1");
    std::erase_if(plan_.order, [&](size_t table) { return !plan_.tables[table].can_be_filled(); });
    for (const size_t table : plan_.order) TryUse(table);
    // Last, because this runs the counters up.
    for (const size_t table : plan_.order) FindLimit(table);
    connection_.Execute("ROLLBACK");
  }

 private:
  // The server's objection, if it has one.
  std::optional<ServerError> Insert(size_t table, uint64_t index, TableRows::Counter counter) {
    ThrowIfInterrupted();
    const TableRows& rows = plan_.tables[table];
    try {
      connection_.Execute(fmt::format("INSERT INTO {} {} VALUES {}", QuoteName(models_[table].name),
                                      rows.ColumnList(), rows.For(index, counter)));
      return std::nullopt;
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      return error;
    }
  }

  // The script or a trigger may have made a row with that key, which does as well.
  std::optional<ServerError> Provide(size_t table, uint64_t index) {
    auto error = Insert(table, index, TableRows::Counter::kExplicit);
    return error && error->code() == kDuplicateKey ? std::nullopt : error;
  }

  // False if the model had to change.
  bool Fill(size_t table) {
    const TableRows& rows = plan_.tables[table];
    TableModel& model = models_[table];
    connection_.Execute(fmt::format("SET foreign_key_checks={:d}", !rows.precedes_parent));
    for (uint64_t index = 0; index < rows.loaded; ++index) {
      const std::optional<ServerError> error = Provide(table, index);
      // The last row's references may wrap round, and so be out of order.
      if (!error || index == kTrialRows - 1) continue;
      if (LeaveOutOptionalColumns(model)) return false;
      // Only an objection to the row's values leaves the rows before it of any use.
      if (index == 0 || error->kind() != ErrorKind::kRowRejected)
        model.obstacle = Blame(table, *error) + error->message();
      model.most_rows = index;
      return false;
    }
    if (Finds(table, "LIMIT 1")) return true;
    const auto clash = Insert(table, 0, TableRows::Counter::kExplicit);
    model.obstacle = clash ? "a trigger fails: " + clash->message() : "it keeps no row";
    return false;
  }

  std::string Blame(size_t table, const ServerError& error) {
    if (error.code() == kSignal) return "a trigger says: ";
    if (error.kind() == ErrorKind::kRowRejected) return "";
    const auto trigger = connection_.Value(
        "SELECT 1 FROM information_schema.triggers WHERE event_manipulation='INSERT' AND "
        "event_object_schema=DATABASE() AND event_object_table=" +
        QuoteText(models_[table].name));
    return trigger ? fmt::format("a trigger fails with error {}: ", error.code()) : "";
  }

  bool Finds(size_t table, const std::string& how) {
    const std::string sql = fmt::format("SELECT * FROM {} {}", QuoteName(models_[table].name), how);
    return connection_.Send(sql).rows == 1;
  }

  void TryUse(size_t table) {
    constexpr uint64_t kInserts = 4;
    const TableRows& rows = plan_.tables[table];
    TableModel& model = models_[table];
    model.is_found_by_key = Finds(table, rows.FindFirst());
    const uint64_t end = std::min(rows.capacity, rows.first_inserted + kInserts);
    for (uint64_t index = rows.first_inserted; index < end; ++index) {
      if (Insert(table, index, TableRows::Counter::kByServer)) model.takes_inserts = false;
    }
  }

  // A condition or a range of partitions may end a key's values early.
  void FindLimit(size_t table) {
    const TableRows& rows = plan_.tables[table];
    uint64_t taken = rows.loaded - 1;
    uint64_t refused = std::min(rows.capacity - 1, kFarthestRow);
    if (refused <= taken || !Provide(table, refused) || !Provide(table, refused - 1)) return;
    while (taken + 1 < refused) {
      const uint64_t middle = taken + (refused - taken) / 2;
      (Provide(table, middle) ? refused : taken) = middle;
    }
    models_[table].most_rows = refused;
  }

  Connection& connection_;
  std::vector<TableModel>& models_;
  RowPlan plan_;
};

// Generated keys begin after the script's own.
void MakeRoomForOwnRows(Connection& session, const TableFacts& facts, TableModel& model) {
  for (const std::vector<size_t>& key : model.keys) {
    for (const size_t place : key) {
      Values& values = model.columns[place].values;
      if (facts.types[place].family() != ColumnType::Family::kWhole || !values.choices.empty())
        continue;
      const std::string sql = fmt::format(
          "SELECT MAX({})+0 FROM {}", QuoteName(model.columns[place].name), QuoteName(model.name));
      const auto highest = ParseNumber<uint64_t>(session.Value(sql).value_or(""));

      if (highest >= values.first && *highest - values.first < values.count - 1)
        values.count -= *highest + 1 - std::exchange(values.first, *highest + 1);
    }
  }
}

// Puts the table in the form that a catalog's copies have, and gives that.
TableText MakeFitForCopies(Connection& session, const std::string& definition,
                           const std::string& name, Strings& lost_parents) {
  TableText text = TableText::ForCopies(definition, lost_parents);
  const std::string sql = fmt::format(
      "CREATE TABLE {{table}} {} ENGINE={} {}",
      ReplaceAll(text.columns, "REFERENCES {schema}.", "REFERENCES "), text.engine, text.options);
  const auto numbering =
      std::make_shared<TableNumbering>(std::vector{TableNumbering::Class{1, {name}}});
  session.Execute("DROP TABLE " + QuoteName(name));
  session.Execute(SqlTemplate("", numbering, sql).For(0));
  return text;
}

// Adds those settings that decide whether a table or its rows are taken, and that the session has
// just changed. A dump puts them back at its end, so the end would not show them.
void NoteTableSettings(const ScriptStatement& source, Connection& session,
                       std::map<std::string, std::string>& settings) {
  const Statement statement(source.sql);
  if (!statement[0].IsAny({"SET", "EXECUTE", "CALL"})) return;
  const auto read = [&](std::string_view head, std::string_view scope) {
    return session.Rows(
        fmt::format("{} SHOW {} VARIABLES WHERE variable_name IN ('innodb_strict_mode', "
                    "'sql_require_primary_key', 'check_constraint_checks', "
                    "'innodb_ft_enable_stopword', 'max_heap_table_size')",
                    head, scope));
  };
  const auto defaults = read("", "GLOBAL");
  for (const auto& row : read(statement.Text(0, statement.VerbPlace()), "SESSION")) {
    if (!Includes(defaults, row)) settings[row[0]] = row[1];
  }
}

void NoteTriggersThatInsert(SchemaTemplate& made) {
  for (const auto& [object, sql] : made.others) {
    if (object.kind != ObjectKind::kTrigger) continue;
    const std::string text = InSchema(sql.back(), "own");
    const Statement trigger(text);
    const auto table_at = [&](size_t at) {
      return trigger[trigger[at + 1].Is(".") ? at + 2 : at].Unquoted();
    };
    const size_t on = trigger.Find(0, {"ON"});
    if (!trigger[on - 1].Is("INSERT")) continue;
    for (size_t at = on; (at = trigger.Find(at + 1, {"INTO"})) < trigger.size();) {
      for (TableModel& model : made.models) {
        if (model.name == table_at(at + 1) && model.name != table_at(on + 1))
          model.fed_by.push_back(table_at(on + 1));
      }
    }
  }
}

void PutParentsFirst(SchemaTemplate& made) {
  std::vector<TemplateTable> tables;
  std::vector<TableModel> models;
  for (const size_t place : RowPlan(made.models, 1, 0).order) {
    tables.push_back(std::move(made.tables[place]));
    models.push_back(std::move(made.models[place]));
  }
  made.tables = std::move(tables);
  made.models = std::move(models);
}

}  // namespace

SchemaTemplate SchemaTemplate::EmptyFor(const UserScript& script) {
  const bool is_series = script.use() != ScriptUse::kTenant;
  return {.shape = std::string(is_series ? kCustomShape : kTenantShape),
          .is_series = is_series,
          .digest = script.digest()};
}

SchemaTemplate SchemaTemplate::Guess(const UserScript& script) {
  SchemaTemplate guess = EmptyFor(script);
  bool may_hide_tables = false;
  for (const ScriptStatement& source : script.preview().statements) {
    const std::string sql = InSchema(source.sql, "own");
    const Statement statement(sql);
    may_hide_tables = may_hide_tables || statement[0].IsAny({"EXECUTE", "CALL"});
    const auto subject = Subject::Of(statement);
    if (!subject || subject->is_temporary || !statement[statement.VerbPlace()].Is("CREATE"))
      continue;
    const auto& [kind, name] = subject->object;
    // Dumps make a table as a stand-in for each view.
    if (kind == ObjectKind::kTable || kind == ObjectKind::kView)
      std::erase_if(guess.tables,
                    [&](const TemplateTable& table) { return table.name == subject->object.name; });
    if (kind == ObjectKind::kTable) {
      guess.tables.push_back({name, TableText::Of(sql), GuessTrees(statement)});
    } else if (kind != ObjectKind::kIndex) {
      guess.others.push_back({subject->object, {source.sql}});
    }
  }
  if (guess.tables.empty() && may_hide_tables) guess.tables.push_back({"unknown", {"(...)"}});
  CheckTables(guess, script);
  return guess;
}

bool SchemaTemplate::Has(ObjectKind kind) const {
  return std::ranges::any_of(
      others, [&](const TemplateObject& other) { return other.object.kind == kind; });
}

SchemaTemplate SchemaTemplate::Introspect(const UserScript& script, const ScratchSchema& scratch,
                                          const std::optional<std::string>& engine) {
  std::map<std::string, std::string> settings;
  script.Run(scratch, engine, [&](const ScriptStatement& statement, Connection& its_session) {
    NoteTableSettings(statement, its_session, settings);
  });

  RefuseLinksToOutside(scratch);
  const auto& [server, admin, dialect, schema, folder] = scratch;
  Connection session(server);
  session.Execute("USE " + schema);
  ReadBack read(session, dialect, schema);
  SchemaTemplate made = EmptyFor(script);
  made.schema_options = read.SchemaOptions();
  made.settings = std::move(settings);
  const std::vector<SchemaObject> objects = ListObjects(session, schema);
  for (const auto& [kind, name] : objects) {
    if (kind != ObjectKind::kTable) continue;
    ThrowIfInterrupted();
    TableFacts facts = WithTrueLiterals(session, {session, schema, name});
    TemplateTable& table = made.tables.emplace_back(read.Table(facts));
    if (made.is_series) {
      table.text = MakeFitForCopies(session, read.Definition(facts), name, made.lost_parents);
      facts = WithTrueLiterals(session, {session, schema, name});
    }
    TableModel& model = made.models.emplace_back(ModelOf(session, facts));
    if (!table.rows.empty()) MakeRoomForOwnRows(session, facts, model);
  }
  if (made.tables.empty())
    throw Refusal("{} makes no table on {}", script.origin(), dialect.Name());
  made.others = read.Others(objects);
  NoteTriggersThatInsert(made);
  if (folder) made.disk_bytes = AllocatedBytes(*folder).value_or(0);
  RowTrial(session, made.models).Run();
  PutParentsFirst(made);
  return made;
}

void RefuseLinksToOutside(const ScratchSchema& scratch) {
  Connection session(scratch.server);
  session.Execute("USE " + scratch.schema);
  for (const auto& [kind, name] : ListObjects(session, scratch.schema)) {
    if (kind != ObjectKind::kTable) continue;
    const std::string definition = ShowCreateTable(session, scratch.schema, name);
    if (const auto objection =
            ObjectToTable(SplitScript(definition, AnyServerRuns).at(0).sql, scratch.schema))
      throw Refusal(
          "your SQL leaves table {}, which {}. Nothing may reach outside the catalog; take that "
          "out",
          name, *objection);
  }
}

Migration Migration::Introspect(const UserScript& script, const ScratchSchema& scratch) {
  Connection connection(scratch.server);
  std::vector<SchemaObject> known = ListObjects(connection, scratch.schema);
  Migration made;
  script.Run(scratch, std::nullopt, [&](const ScriptStatement& statement, Connection& /*session*/) {
    made.sql.push_back(statement.sql);
    if (Statement(statement.sql)[0].IsAny({"INSERT", "REPLACE", "UPDATE", "DELETE"})) return;
    for (const SchemaObject& object : ListObjects(connection, scratch.schema)) {
      if (AddOnce(known, object)) made.added.push_back(object);
    }
  });
  return made;
}

}  // namespace mtbench
