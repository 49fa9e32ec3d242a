#include "capture/sample_dump.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

constexpr const char* kReachesOutside = "what reaches outside its schema, and what rests on that";

// Takes out what ties a table to this server or to another schema, and says what that was.
std::string Untied(const std::string& definition, const std::string& schema, Strings& ties) {
  Statement table(definition);
  const size_t open = Subject::Of(table).value().name_end;
  size_t end = open;
  while (end < table.size() && !table[end].Is(")")) {
    const size_t comma = std::exchange(end, table.Find(end + 1, {",", ")"}));
    const size_t parent = table.Find(comma + 1, {"REFERENCES", ",", ")"}) + 1;
    if (parent >= end || !table[parent + 1].Is(".") || table[parent].Unquoted() == schema) continue;
    table.Replace(comma, end, "");
    ties.emplace_back("foreign keys to other schemas");
  }
  for (size_t at = end; at < table.size(); ++at) {
    const bool is_folder = table[at + 1].Is("DIRECTORY");
    const bool is_key =
        IsOneOf(table[at].Unquoted(), {"ENCRYPTION", "ENCRYPTED", "ENCRYPTION_KEY_ID"});
    if (!(is_folder || is_key) || !table[at + (is_folder ? 2 : 1)].Is("=")) continue;
    table.Replace(at, at + (is_folder ? 4 : 3), "");
    ties.emplace_back(is_folder ? "the folders of tables" : "the encryption of tables");
  }
  return InSchema(table.AsTemplate(), "");
}

// Nothing if it reaches outside.
std::optional<std::string> Renamed(const std::string& sql, const std::string& schema,
                                   const std::string& new_name) {
  Adapter adapter({schema}, ScriptUse::kTenant);
  Mistakes unused;
  const std::optional<std::string> fitted = adapter.Fit({.sql = sql}, unused);
  if (!fitted || !adapter.notes().empty()) return std::nullopt;
  return InSchema(*fitted, ReplaceAll(new_name, "`", "``"));
}

bool IsBrokenView(Connection& connection) {
  const auto is_invalid = [](const Strings& warning) { return warning.at(1) == "1356"; };
  return std::ranges::any_of(connection.Rows("SHOW WARNINGS"), is_invalid);
}

bool Mentions(const Definitions::Object& one, const std::string& name) {
  const std::vector<SqlToken> tokens = TokenizeSql(one.sql.back());
  return one.object.name != name && std::ranges::any_of(tokens, [&](const SqlToken& token) {
           return token.IsName() && token.Unquoted() == name;
         });
}

// A view comes after those that it reads. A column may have a view's name, so a circle can seem to
// be there.
void OrderViews(std::vector<Definitions::Object>& others) {
  const auto is_view = [](auto& each) { return each.object.kind == ObjectKind::kView; };
  const auto first = std::ranges::find_if(others, is_view);
  const auto end = std::find_if_not(first, others.end(), is_view);
  for (auto next = first; next != end; ++next) {
    const auto ready = std::find_if(next, end, [&](const Definitions::Object& view) {
      return std::none_of(next, end,
                          [&](auto& other) { return Mentions(view, other.object.name); });
    });
    if (ready != end) std::rotate(next, ready, ready + 1);
  }
}

// Only these are checked when they are made.
void LeaveOutDependants(std::vector<Definitions::Object>& others, Strings& left_out) {
  for (size_t i = 0; i < left_out.size(); ++i) {
    std::erase_if(others, [&](const Definitions::Object& each) {
      const bool depends =
          Mentions(each, left_out[i]) &&
          (each.object.kind == ObjectKind::kView || each.object.kind == ObjectKind::kTrigger);
      if (depends) left_out.push_back(each.object.name);
      return depends;
    });
  }
}

}  // namespace

Definitions::Definitions(Production& production, const std::string& schema,
                         const std::string& new_name) {
  std::vector<SchemaObject> objects;
  production.Read([&](Connection& connection) {
    schema_options = SchemaOptionsOf(connection);
    objects = ListObjects(connection, schema);
  });
  Strings outside;
  const auto add_table = [&](Connection& connection, const std::string& name) {
    TableFacts table(connection, schema, name);
    Strings ties;
    const auto sql = Renamed(Untied(table.definition, schema, ties), schema, new_name);
    if (!sql) return outside.push_back(name);
    if (Contains(*sql, "WITH SYSTEM VERSIONING")) ties.emplace_back("the history of rows");
    if (TableText::Of(*sql).engine != "InnoDB")
      ties.emplace_back("the size and the consistency of what is not InnoDB's");
    for (const std::string& tie : ties) AddOnce(lacks[tie], name);
    table.definition = *sql;
    tables.push_back(std::move(table));
  };
  const auto add_other = [&](Connection& connection, const SchemaObject& object) {
    Strings sql = RemakingSql(connection, production.server().dialect, schema, object);
    const bool is_broken = object.kind == ObjectKind::kView && IsBrokenView(connection);
    const auto renamed = Renamed(sql.back(), schema, new_name);
    if (is_broken || !renamed) return outside.push_back(object.name);
    sql.back() = *renamed;
    others.push_back({object, sql});
  };
  for (const SchemaObject& object : objects) {
    production.Read([&](Connection& connection) {
      object.kind == ObjectKind::kTable ? add_table(connection, object.name)
                                        : add_other(connection, object);
    });
  }
  LeaveOutDependants(others, outside);
  OrderViews(others);
  if (!outside.empty()) lacks[kReachesOutside] = outside;
}

}  // namespace mtbench
