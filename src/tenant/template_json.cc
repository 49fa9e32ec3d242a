// The form in which a manifest holds a template. A member may be added only with a default for the
// manifests that lack it.

#include <nlohmann/json.hpp>

#include "mtbench/tenant/schema_template.h"

namespace mtbench {

NLOHMANN_JSON_SERIALIZE_ENUM(ObjectKind, {{ObjectKind::kTable, "table"},
                                          {ObjectKind::kSequence, "sequence"},
                                          {ObjectKind::kFunction, "function"},
                                          {ObjectKind::kProcedure, "procedure"},
                                          {ObjectKind::kView, "view"},
                                          {ObjectKind::kTrigger, "trigger"},
                                          {ObjectKind::kEvent, "event"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SchemaObject, kind, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Values, before, after, count, first, letters, choices, spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, values, is_nullable, has_default, is_counter,
                                   is_left_out, is_conditioned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignKey, columns, parent, parent_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableModel, name, columns, keys, foreign_keys, fed_by, indexable,
                                   obstacle, most_rows, takes_inserts, is_found_by_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableText, columns, engine, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TemplateTable, name, text, trees, partitions, has_primary_key,
                                   rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TemplateObject, object, sql)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SchemaTemplate, digest, is_tenant, schema_options, tables,
                                   models, others, lost_parents, disk_bytes, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Migration, sql, added)

namespace {

std::string Dump(const nlohmann::json& json) {
  try {
    return json.dump();
  } catch (const nlohmann::json::type_error&) {
    throw Refusal(
        "a text in the script is not UTF-8, so it cannot be recorded; save the script as UTF-8, "
        "and write raw bytes in hexadecimal");
  }
}

template <typename Value>
std::optional<Value> Load(std::string_view json, nlohmann::json defaults = {}) {
  try {
    defaults.update(nlohmann::json::parse(json));
    return defaults.get<Value>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string SchemaTemplate::ToJson() const { return Dump(*this); }

std::optional<SchemaTemplate> SchemaTemplate::FromJson(std::string_view json) {
  auto read = Load<SchemaTemplate>(json, {{"settings", nlohmann::json::object()}});
  if (read && (read->tables.empty() || read->models.size() != read->tables.size())) read.reset();
  return read;
}

std::string Migration::ToJson() const { return Dump(*this); }

std::optional<Migration> Migration::FromJson(std::string_view json) {
  return Load<Migration>(json);
}

}  // namespace mtbench
