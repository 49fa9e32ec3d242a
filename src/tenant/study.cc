#include <algorithm>

#include "mtbench/base/disk.h"
#include "mtbench/base/signals.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/row_plan.h"
#include "mtbench/tenant/schema_template.h"
#include "tenant/read_back.h"
#include "tenant/row_trial.h"
#include "tenant/true_literals.h"

namespace mtbench {
namespace {

// Generated keys begin after the script's own.
void MakeRoomForOwnRows(Connection& session, const TableFacts& facts, TableModel& model) {
  for (const std::vector<size_t>& key : model.keys) {
    for (const size_t place : key) {
      Values& values = model.columns[place].values;
      if (facts.types[place].family() != ColumnType::Family::kWhole || !values.choices.empty())
        continue;
      const auto highest = ParseNumber<uint64_t>(
          session
              .Value(fmt::format("SELECT MAX({})+0 FROM {}", QuoteName(model.columns[place].name),
                                 QuoteName(model.name)))
              .value_or(""));
      if (highest >= values.first && *highest - values.first < values.count - 1)
        values.count -= *highest + 1 - std::exchange(values.first, *highest + 1);
    }
  }
}

// Puts the table in the form that a catalog's copies have, and gives that.
TableText MakeFitForCopies(Connection& session, const std::string& definition,
                           const std::string& name, std::vector<std::string>& lost_parents) {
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
    if (std::ranges::count(defaults, row) == 0) settings[row[0]] = row[1];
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

SchemaTemplate SchemaTemplate::Study(const UserScript& script, const Workbench& bench,
                                     const std::optional<std::string>& engine) {
  std::map<std::string, std::string> settings;
  script.Run(bench, engine, [&](const ScriptStatement& statement, Connection& its_session) {
    NoteTableSettings(statement, its_session, settings);
  });

  RefuseLinksToOutside(bench);
  const auto& [server, admin, dialect, schema, folder] = bench;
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
  TryRows(session, made.models);
  PutParentsFirst(made);
  return made;
}

void RefuseLinksToOutside(const Workbench& bench) {
  Connection session(bench.server);
  session.Execute("USE " + bench.schema);
  for (const auto& [kind, name] : ListObjects(session, bench.schema)) {
    if (kind != ObjectKind::kTable) continue;
    const std::string definition = session.Rows("SHOW CREATE TABLE " + QuoteName(name)).at(0).at(1);
    if (const auto objection =
            ObjectToTable(SplitScript(definition, AnyServerRuns).at(0).sql, bench.schema))
      throw Refusal(
          "your SQL leaves table {}, which {}. Nothing may reach outside the catalog; take that "
          "out",
          name, *objection);
  }
}

Migration Migration::Study(const UserScript& script, const Workbench& bench) {
  Connection connection(bench.server);
  std::vector<SchemaObject> known = ListObjects(connection, bench.schema);
  Migration made;
  script.Run(bench, std::nullopt, [&](const ScriptStatement& statement, Connection& /*session*/) {
    made.sql.push_back(statement.sql);
    if (Statement(statement.sql)[0].IsAny({"INSERT", "REPLACE", "UPDATE", "DELETE"})) return;
    for (const SchemaObject& object : ListObjects(connection, bench.schema)) {
      if (std::count(known.begin(), known.end(), object) > 0) continue;
      known.push_back(object);
      made.added.push_back(object);
    }
  });
  return made;
}

}  // namespace mtbench
