#include "mtbench/base/units.h"
#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

constexpr size_t kRowBytesAtOnce = 256 * kKiB;

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

std::string ShowCreateTable(Connection& connection, std::string_view schema,
                            std::string_view table) {
  const std::string name = QuoteName(schema) + "." + QuoteName(table);
  return connection.Rows("SHOW CREATE TABLE " + name).at(0).at(1);
}

std::string SchemaOptionsOf(Connection& session) {
  const auto row = session.Rows("SELECT @@character_set_database, @@collation_database").at(0);
  return fmt::format("CHARACTER SET {} COLLATE {}", row[0], row[1]);
}

std::optional<uint64_t> ChecksumOf(Connection& session, std::string_view table) {
  std::optional<uint64_t> checksum;
  session.ForEachRowUnless({}, fmt::format("CHECKSUM TABLE {} EXTENDED", QuoteName(table)),
                           [&](Connection::Row row) { checksum = ParseNumber<uint64_t>(row[1]); });
  return checksum;
}

std::vector<SchemaObject> ListObjects(Connection& connection, const std::string& schema) {
  std::vector<SchemaObject> objects;
  const auto add = [&](Connection::Row row) {
    objects.push_back(
        {kObjectKinds.Find(row[1]).value_or(ObjectKind::kTable), std::string(row[0])});
  };
  connection.ForEachRow("SHOW FULL TABLES FROM " + QuoteName(schema), add);
  // To sort the routines of one schema, MariaDB would read those of all.
  for (const char* sql :
       {"routine_name, routine_type FROM information_schema.routines WHERE routine_schema={}",
        "trigger_name, 'TRIGGER' FROM information_schema.triggers WHERE event_object_schema={} "
        "ORDER BY action_order, 1",
        "event_name, 'EVENT' FROM information_schema.events WHERE event_schema={} ORDER BY 1"})
    connection.ForEachRow("SELECT " + fmt::format(fmt::runtime(sql), QuoteText(schema)), add);
  std::ranges::stable_sort(objects, {}, &SchemaObject::kind);
  return objects;
}

std::set<std::string> ListDefiners(Connection& connection, const std::string& schema) {
  std::set<std::string> definers;
  for (const char* source : {"views WHERE table", "routines WHERE routine",
                             "triggers WHERE event_object", "events WHERE event"}) {
    connection.ForEachRow(fmt::format("SELECT definer FROM information_schema.{}_schema={}", source,
                                      QuoteText(schema)),
                          [&](Connection::Row row) { definers.emplace(row[0]); });
  }
  return definers;
}

Strings RemakingSql(Connection& session, const Dialect& dialect, const std::string& schema,
                    const SchemaObject& object) {
  Strings statements = ReadBack(session, dialect, schema).Other(object).sql;
  for (std::string& sql : statements) sql = InSchema(sql, schema);
  return statements;
}

std::string ReadBack::ForAnyTenant(std::string_view escaped_sql) const {
  return ReplaceAll(escaped_sql, schema_, "{schema}");
}

std::string ReadBack::Definition(const TableFacts& facts) const {
  return SplitScript(facts.definition, std::bind_front(&Dialect::RunsComment, dialect_)).at(0).sql;
}

TemplateTable ReadBack::Table(const TableFacts& facts) {
  const TableText text = TableText::Of(Definition(facts));
  TemplateTable table{
      .name = facts.name,
      .text = {ForAnyTenant(text.columns), text.engine, text.options},
      .partitions = facts.partitions,
      .has_primary_key = !facts.indexes.empty() && facts.indexes[0].name == "PRIMARY",
      .row_count = session_.Number("SELECT COUNT(*) FROM " + QuoteName(facts.name))};
  if (table.row_count > 0) table.checksum = ChecksumOf(session_, facts.name).value_or(0);
  table.trees = table.has_primary_key ? 0 : 1;
  // InnoDB keeps a full-text index in eleven tables of its own.
  for (const TableFacts::Index& index : facts.indexes) table.trees += index.is_full_text ? 12 : 1;
  table.trees *= table.partitions;
  return table;
}

uint64_t ReadBack::BytesOf(const std::string& table) {
  session_.Execute("ANALYZE LOCAL TABLE " + QuoteName(table));
  return 1 + session_.Number(
                 "SELECT data_length + index_length FROM information_schema.tables WHERE "
                 "table_schema=DATABASE() AND table_name=" +
                 QuoteText(table));
}

Strings ReadBack::RowsOf(const TableFacts& facts, uint64_t& room) {
  Strings names;
  Strings literals;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    if (facts.columns[place].is_left_out) continue;
    names.push_back(QuoteName(facts.columns[place].name));
    literals.push_back(facts.types[place].LiteralOf(names.back()));
  }
  const std::string head =
      fmt::format("INSERT INTO {} ({}) VALUES ", QuoteName(facts.name), Join(names, ","));
  Strings inserts;
  const std::string select =
      fmt::format("SELECT {} FROM {}", Join(literals, ","), QuoteName(facts.name));
  session_.ForEachRow(select, [&](Connection::Row row) {
    const std::string values = fmt::format("({})", fmt::join(row, ","));
    room = Less(room, values.size());
    if (room == 0) return;
    if (inserts.empty() || inserts.back().size() > kRowBytesAtOnce) {
      inserts.push_back(head + values);
    } else {
      inserts.back() += "," + values;
    }
  });

  for (std::string& insert : inserts) insert = ForAnyTenant(EscapeTemplate(insert));
  return inserts;
}

std::vector<TemplateObject> ReadBack::Others(const std::vector<SchemaObject>& objects) {
  std::vector<TemplateObject> others;
  for (const SchemaObject& object : objects) {
    if (object.kind != ObjectKind::kTable) others.push_back(Other(object));
  }
  const auto is_view = [](const TemplateObject& other) {
    return other.object.kind == ObjectKind::kView;
  };
  const auto views = std::ranges::find_if(others, is_view);
  PutInOrder({views, std::find_if_not(views, others.end(), is_view)});
  return others;
}

TemplateObject ReadBack::Other(const SchemaObject& object) {
  return object.kind == ObjectKind::kSequence ? Sequence(object) : ViewOrProgram(object);
}

TemplateObject ReadBack::Sequence(const SchemaObject& object) {
  const std::string name = QuoteName(object.name);
  const std::string next = session_.Value("SELECT next_not_cached_value FROM " + name).value();
  return {object,
          {EscapeTemplate(session_.Rows("SHOW CREATE SEQUENCE " + name).at(0).at(1)),
           EscapeTemplate(fmt::format("DO SETVAL({}, {}, 0)", name, next))}};
}

TemplateObject ReadBack::ViewOrProgram(const SchemaObject& object) {
  const std::string what = kObjectKinds.Name(object.kind) + " " + QuoteName(object.name);
  const Strings row = session_.Rows("SHOW CREATE " + what).at(0);

  // A program has its sql_mode before the text, and an event its time zone too.
  const size_t text = 1 + static_cast<size_t>(IsProgram(object.kind)) +
                      static_cast<size_t>(object.kind == ObjectKind::kEvent);
  if (row.at(text).empty())
    throw Refusal("this account may not see the text of {} in {}; grant it SELECT ON *.*", what,
                  schema_);
  Statement statement(row[text]);
  const Subject subject = Subject::Of(statement).value();
  subject.RemoveDefiner(statement);
  subject.DisableEvent(statement);
  const std::string settings =
      fmt::format("SET sql_mode={}, character_set_client={}, collation_connection={}",
                  QuoteText(IsProgram(object.kind) ? row[1] : kSqlMode),
                  IsAscii(row[text]) ? row.at(text + 1) : "utf8mb4", row.at(text + 2));
  return {object, {settings, ForAnyTenant(statement.AsTemplate())}};
}

void ReadBack::PutInOrder(std::span<TemplateObject> views) {
  for (const TemplateObject& view : views)
    session_.Execute("DROP VIEW " + QuoteName(view.object.name));
  const auto can_be_made = [&](const TemplateObject& view) {
    return session_.Send(InSchema(view.sql.back(), schema_)).error == 0;
  };
  for (auto next = views.begin(); next != views.end(); ++next) {
    const auto made = std::find_if(next, views.end(), can_be_made);
    if (made == views.end())
      throw Refusal("the script leaves a view that cannot be made again; mend or drop it: {}",
                    session_.LastError(views.back().object.name).what());
    std::rotate(next, made, made + 1);
  }
}

}  // namespace mtbench
