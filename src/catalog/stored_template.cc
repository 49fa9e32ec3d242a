#include "catalog/stored_template.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {
namespace {

using Json = nlohmann::json;

constexpr int kTemplateVersion = 3;

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Refusal(
        "a text in the script is not UTF-8, so it cannot be recorded; save the script as UTF-8, "
        "and write raw bytes in hexadecimal");
  }
}

// Version 1 was the template alone, and bore no number.
Json Upgrade(Json stored, uint64_t tables_per_schema) {
  if (stored.contains("format_version")) return stored;
  const bool is_tenant = stored.at("is_tenant");
  stored["shape"] = is_tenant ? kTenantShape : kCustomShape;
  stored["is_series"] = !is_tenant;
  stored.emplace("settings", Json::object());
  return {{"format_version", 2},
          {"name", stored["shape"]},
          {"share", 1},
          {"tables", tables_per_schema},
          {"template", stored}};
}

template <typename Value>
std::optional<Value> ParseWhole(std::string_view text) {
  try {
    return Json::parse(text).get<Value>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

bool IsWhole(const TenantClass& tenants) {
  const SchemaTemplate& schema = *tenants.contents;
  const auto is_elsewhere = [](const TemplateTable& table) {
    return !table.original.empty() && !IsOriginal(table.original);
  };
  return std::ranges::none_of(schema.tables, is_elsewhere) && tenants.tables > 0 &&
         tenants.tables <= kMostTables && tenants.share > 0 &&
         tenants.share <= TenantClass::kLargestShare &&
         schema.tables.size() == (schema.is_series ? 1 : tenants.tables) &&
         schema.models.size() == (schema.is_from_script() ? schema.tables.size() : 0);
}

}  // namespace

// The keys below are the format. To change one, or the generator's version, raise kTemplateVersion
// and extend Upgrade. Those that may be missing came with version 3.

NLOHMANN_JSON_SERIALIZE_ENUM(ObjectKind, {{ObjectKind::kTable, "table"},
                                          {ObjectKind::kSequence, "sequence"},
                                          {ObjectKind::kFunction, "function"},
                                          {ObjectKind::kProcedure, "procedure"},
                                          {ObjectKind::kView, "view"},
                                          {ObjectKind::kTrigger, "trigger"},
                                          {ObjectKind::kEvent, "event"}})

void Fields(SchemaObject& object, const Field& field) {
  field("kind", object.kind);
  field("name", object.name);
}

void Fields(Values& values, const Field& field) {
  field("before", values.before);
  field("after", values.after);
  field("count", values.count);
  field("first", values.first);
  field("letters", values.letters);
  field("choices", values.choices);
  field("spread", values.spread);
  field.IfThere("longest", values.longest);
  field.IfThere("named", values.named);
}

void Fields(Column& column, const Field& field) {
  field("name", column.name);
  field("values", column.values);
  field("is_nullable", column.is_nullable);
  field("has_default", column.has_default);
  field("is_counter", column.is_counter);
  field("is_left_out", column.is_left_out);
  field("is_conditioned", column.is_conditioned);
}

void Fields(ForeignKey& key, const Field& field) {
  field("columns", key.columns);
  field("parent", key.parent);
  field("parent_columns", key.parent_columns);
}

void Fields(TableModel& model, const Field& field) {
  field("name", model.name);
  field("columns", model.columns);
  field("keys", model.keys);
  field("foreign_keys", model.foreign_keys);
  field("fed_by", model.fed_by);
  field("indexable", model.indexable);
  field.IfThere("reversible", model.reversible);
  field.IfThere("generator_version", model.generator_version);
  field("obstacle", model.obstacle);
  field("most_rows", model.most_rows);
  field("takes_inserts", model.takes_inserts);
  field("is_found_by_key", model.is_found_by_key);
}

void Fields(TableText& text, const Field& field) {
  field("columns", text.columns);
  field("engine", text.engine);
  field("options", text.options);
}

void Fields(TemplateTable& table, const Field& field) {
  field("name", table.name);
  field("text", table.text);
  field("trees", table.trees);
  field("partitions", table.partitions);
  field("has_primary_key", table.has_primary_key);
  field("rows", table.rows);
  field.IfThere("original", table.original);
  field.IfThere("row_count", table.row_count);
  field.IfThere("original_bytes", table.original_bytes);
  field.IfThere("checksum", table.checksum);
}

void Fields(TemplateObject& other, const Field& field) {
  field("object", other.object);
  field("sql", other.sql);
}

void Fields(SchemaTemplate& schema, const Field& field) {
  field("shape", schema.shape);
  field("is_series", schema.is_series);
  field("digest", schema.digest);
  field("schema_options", schema.schema_options);
  field("tables", schema.tables);
  field("models", schema.models);
  field("others", schema.others);
  field("disk_bytes", schema.disk_bytes);
  field("settings", schema.settings);
}

void Fields(Migration& migration, const Field& field) {
  field("sql", migration.sql);
  field("added", migration.added);
  field.IfThere("clause", migration.clause);
  field.IfThere("digest", migration.digest);
  field.IfThere("tables_done", migration.tables_done);
  field.IfThere("is_under_way", migration.is_under_way);
  field.IfThere("unchanged", migration.unchanged);
}

std::string ToStored(const TenantClass& tenants) {
  return Dump({{"format_version", kTemplateVersion},
               {"name", tenants.name},
               {"share", tenants.share},
               {"tables", tenants.tables},
               {"template", *tenants.contents}});
}

std::string ToStored(const Migration& migration) { return Dump(migration); }
std::string ToStored(const CountsByTable& counts) { return Dump(counts); }

std::optional<TenantClass> ReadStoredClass(std::string_view text, uint64_t tables_per_schema) {
  try {
    const Json stored = Upgrade(Json::parse(text), tables_per_schema);
    const int version = stored.at("format_version");
    if (version > kTemplateVersion)
      throw Refusal(
          "the catalog's template has format version {}, and this mtbench reads versions 1 to {}; "
          "use the release that made it",
          version, kTemplateVersion);
    SchemaTemplate schema = stored.at("template");
    for (TableModel& model : schema.models) {
      if (version < 3) model.generator_version = 1;
    }
    if (!schema.is_from_script()) schema = *ShapeWith(schema.shape, schema.tables.at(0));
    const TenantClass tenants{stored.at("name"),
                              std::make_shared<SchemaTemplate>(std::move(schema)),
                              stored.at("tables"), stored.at("share")};
    return IsWhole(tenants) ? std::optional(tenants) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

std::optional<Migration> ReadStoredMigration(std::string_view text) {
  return ParseWhole<Migration>(text);
}

std::optional<CountsByTable> ReadStoredCounts(std::string_view text) {
  return ParseWhole<CountsByTable>(text);
}

}  // namespace mtbench
