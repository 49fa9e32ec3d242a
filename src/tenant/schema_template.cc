#include "mtbench/tenant/schema_template.h"

#include <fmt/ranges.h>

#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

void CheckTables(const SchemaTemplate& guess, const UserScript& script) {
  if (!guess.is_series) {
    if (!guess.tables.empty()) return;
    throw UsageError(
        "cannot use {}: it makes no table; `mysqldump --routines SCHEMA` writes such a script",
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

constexpr std::array kTableSettings = {"innodb_strict_mode", "sql_require_primary_key",
                                       "check_constraint_checks", "innodb_ft_enable_stopword",
                                       "max_heap_table_size"};

// Adds those settings that decide whether a table or its rows are taken, and that the session has
// just changed. A dump puts them back at its end, so the end would not show them.
void NoteTableSettings(const ScriptStatement& source, Connection& session,
                       std::map<std::string, std::string>& settings) {
  if (AddsRows(source.sql)) return;
  const Statement statement(source.sql);
  const bool sets_one =
      statement[0].Is("SET") && std::ranges::any_of(kTableSettings, [&](auto name) {
        return Contains(ToLower(source.sql), name);
      });
  if (!sets_one && !statement[0].IsAny({"EXECUTE", "CALL"})) return;
  const auto read = [&](std::string_view head, std::string_view scope) {
    return session.Rows(fmt::format("{} SHOW {} VARIABLES WHERE variable_name IN ('{}')", head,
                                    scope, fmt::join(kTableSettings, "', '")));
  };
  const auto defaults = read("", "GLOBAL");
  for (const auto& row : read(statement.Text(0, statement.VerbPlace()), "SESSION")) {
    if (!Includes(defaults, row)) settings[row[0]] = row[1];
  }
}

void NoteTriggers(SchemaTemplate& made) {
  for (const auto& [object, sql] : made.others) {
    if (object.kind != ObjectKind::kTrigger) continue;
    const std::string text = InSchema(sql.back(), "own");
    const Statement trigger(text);
    const auto table_at = [&](size_t at) {
      return trigger[trigger[at + 1].Is(".") ? at + 2 : at].Unquoted();
    };
    const size_t on = trigger.Find(0, {"ON"});
    if (TableModel* own = FirstWith(made.models, &TableModel::name, table_at(on + 1));
        own != nullptr && trigger[on - 1].Is("UPDATE"))
      own->reversible.clear();
    if (!trigger[on - 1].Is("INSERT")) continue;
    for (size_t at = on; (at = trigger.Find(at + 1, {"INTO"})) < trigger.size();) {
      for (TableModel& model : made.models) {
        if (model.name == table_at(at + 1) && model.name != table_at(on + 1))
          model.fed_by.push_back(table_at(on + 1));
      }
    }
  }
}

bool HasRowsForOriginals(const UserScript& script) {
  return SumOf(script.added_rows(), [](const auto& each) { return each.second.bytes; }) >
         SchemaTemplate::kMostSignUpBytes;
}

void GuessRows(const UserScript& script, SchemaTemplate& guess) {
  constexpr uint64_t kDiskForByteOfSql = 2;
  for (const auto& [name, added] : script.added_rows()) {
    TemplateTable* table = FirstWith(guess.tables, &TemplateTable::name, name);
    if (table == nullptr) continue;
    table->row_count = added.count;
    if (HasRowsForOriginals(script)) table->original_bytes = kDiskForByteOfSql * added.bytes;
  }
}

void ReadRows(ReadBack& read, const std::vector<TableFacts>& facts, SchemaTemplate& made) {
  uint64_t room = SchemaTemplate::kMostSignUpBytes;
  bool fits = !HasRowsForOriginals(*made.script);
  for (size_t place = 0; place < facts.size() && fits; ++place) {
    if (made.tables[place].row_count > 0) made.tables[place].rows = read.RowsOf(facts[place], room);
    fits = room > 0;
  }
  for (size_t place = 0; place < facts.size() && !fits; ++place) {
    TemplateTable& table = made.tables[place];
    if (table.row_count == 0) continue;
    table.rows.clear();
    table.original = fmt::format("{}{}_{}", kOriginalStem, made.digest, place);
    table.original_bytes = read.BytesOf(table.name);
  }
}

}  // namespace

SchemaTemplate SchemaTemplate::EmptyFor(const SharedScript& script) {
  const bool is_series = script->use() != ScriptUse::kTenant;
  return {.shape = std::string(is_series ? kCustomShape : kTenantShape),
          .is_series = is_series,
          .digest = script->digest(),
          .script = script};
}

SchemaTemplate SchemaTemplate::Guess(const SharedScript& script) {
  SchemaTemplate guess = EmptyFor(script);
  bool may_hide_tables = false;
  for (const ScriptStatement& source : script->preview().statements) {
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
  CheckTables(guess, *script);
  GuessRows(*script, guess);
  return guess;
}

std::optional<uint64_t> TemplateTable::NextId() const {
  const Statement options(text.options);
  return ParseNumber<uint64_t>(options[options.Find(0, {"AUTO_INCREMENT"}) + 2].text);
}

std::string SchemaTemplate::InWords() const {
  const std::string objects = FormatCountOf(others.size(), "other object");
  const std::string start = FormatCountOf(tables.size(), "table");
  if (!has_real_rows()) return fmt::format("{} and {}", start, objects);
  const std::string rows = FormatCountOf(SumOf(tables, &TemplateTable::row_count), "row");
  return fmt::format("{}, {} and {}{}", start, objects, rows,
                     has_originals()
                         ? " in about " + FormatRoughBytes(static_cast<double>(original_bytes()))
                         : "");
}

bool SchemaTemplate::Has(ObjectKind kind) const {
  return std::ranges::any_of(
      others, [&](const TemplateObject& other) { return other.object.kind == kind; });
}

SchemaTemplate SchemaTemplate::Introspect(const SharedScript& script, const ScratchSchema& scratch,
                                          const std::optional<std::string>& engine,
                                          const WorkloadFile* workload) {
  SchemaTemplate made = EmptyFor(script);
  script->Run(scratch, engine, [&](const ScriptStatement& statement, Connection& its_session) {
    NoteTableSettings(statement, its_session, made.settings);
  });

  RefuseLinksToOutside(scratch);
  const std::string& schema = scratch.schema;
  Connection session(scratch.server.WithTimeFor(script->bytes()));
  session.Execute("USE " + schema);
  // In a zone with summer time, one hour of the year has no text of its own.
  if (!made.is_series)
    session.Execute("SET time_zone=" + (made.settings["time_zone"] = "'+00:00'"));
  ReadBack read(session, scratch.dialect, schema);
  made.schema_options = SchemaOptionsOf(session);
  const std::vector<SchemaObject> objects = ListObjects(session, schema);
  std::vector<TableFacts> all;
  for (const auto& [kind, name] : objects) {
    if (kind != ObjectKind::kTable) continue;
    ThrowIfInterrupted();
    TableFacts& facts = all.emplace_back(WithTrueLiterals(session, {session, schema, name}));
    TemplateTable& table = made.tables.emplace_back(read.Table(facts));
    if (made.is_series) {
      table.text = MakeFitForCopies(session, read.Definition(facts), name, made.lost_parents);
      facts = WithTrueLiterals(session, {session, schema, name});
    }
    TableModel& model = made.models.emplace_back(ModelOf(session, facts));
    if (workload != nullptr) AddLiterals(*workload, facts, model);
    if (table.row_count == 0) continue;
    MakeRoomForOwnRows(session, facts, model);
    model.reversible = ChooseReversible(session, facts, model);
  }
  if (made.tables.empty())
    throw Refusal("{} makes no table on {}", script->origin(), scratch.dialect.Name());
  ReadRows(read, all, made);
  made.others = read.Others(objects);
  NoteTriggers(made);
  if (scratch.folder) made.disk_bytes = AllocatedBytes(*scratch.folder).value_or(0);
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

TableModel DescribeAnew(Connection& connection, const std::string& schema, const std::string& table,
                        const TableText& was, const TableModel& earlier) {
  const TableFacts facts(connection, schema, table);
  const TableModel now = ModelOf(connection, facts);
  const auto role_of = [](const TableModel& model, const Column& column) {
    const size_t place = &column - model.columns.data();
    const auto keys =
        std::ranges::count_if(model.keys, [&](auto& key) { return Includes(key, place); });
    return std::tuple(keys, column.is_nullable, column.has_default, column.is_counter,
                      column.is_conditioned);
  };
  TableModel model = earlier;
  model.name = now.name;
  model.columns = now.columns;
  model.keys = now.keys;
  model.foreign_keys = now.foreign_keys;
  model.indexable = now.indexable;
  size_t kept = 0;
  for (size_t place = 0; place < now.columns.size(); ++place) {
    const Column& column = now.columns[place];
    const Column* old = FirstWith(earlier.columns, &Column::name, column.name);
    if (old == nullptr || role_of(earlier, *old) != role_of(now, column) ||
        !Contains(was.columns, QuoteName(column.name) + " " + facts.types[place].complete))
      continue;
    model.columns[place] = *old;
    ++kept;
  }
  if (kept < earlier.columns.size()) model.reversible.clear();
  return model;
}

}  // namespace mtbench
