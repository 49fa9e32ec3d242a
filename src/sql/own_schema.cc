#include "sql/own_schema.h"

#include <set>

#include "mtbench/base/error.h"
#include "sql/dotted_names.h"

namespace mtbench {
namespace {

bool IsServersOwn(std::string_view schema) {
  return SqlToken{SqlToken::Kind::kWord, schema, false}.IsAny(
      {"mysql", "sys", "information_schema", "performance_schema"});
}

OwnSchema DeclaredSchema(const std::vector<ScriptStatement>& script) {
  std::string created;
  std::string used;
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (statement[0].Is("USE")) used = statement[1].Unquoted();
    const auto subject = Subject::Of(statement);
    if (!subject || statement[0].Is("DROP")) continue;
    if (subject->object.kind != ObjectKind::kSchema) {
      const std::string name = subject->schema.value_or(used.empty() ? created : used);
      return {name, name != used && name != created};
    }
    if (created.empty() && statement[0].Is("CREATE")) created = subject->object.name;
  }
  return {used};
}

std::string GuessedSchema(const std::vector<ScriptStatement>& script) {
  std::set<std::string> objects;
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (const auto subject = Subject::Of(statement); subject && statement[0].Is("CREATE"))
      objects.insert(subject->object.name);
  }
  for (const ScriptStatement& each : script) {
    const Statement statement(each.sql);
    if (!statement[0].Is("CREATE") || !Subject::Of(statement)) continue;
    try {
      for (const size_t at : FindSchemaNames(statement)) {
        std::string schema = statement[at].Unquoted();
        if (objects.contains(statement[at + 2].Unquoted()) && !IsServersOwn(schema)) return schema;
      }
    } catch (const UsageError&) {
      break;  // It is reported with its line when its turn comes.
    }
  }
  return "";
}

}  // namespace

OwnSchema OwnSchema::Of(const std::vector<ScriptStatement>& script) {
  if (OwnSchema declared = DeclaredSchema(script); !declared.name.empty()) return declared;
  const std::string guessed = GuessedSchema(script);
  return {guessed, !guessed.empty()};
}

bool OwnSchema::Is(std::string_view other) const { return EqualsIgnoreCase(name, other); }

}  // namespace mtbench
