#include "mtbench/catalog/catalog_rows.h"

#include <numeric>

namespace mtbench {
namespace {

constexpr uint64_t kRowsOfALongRun = 5'000'000;

std::string BeforeValues(const TableRows& rows) { return rows.ColumnList() + " VALUES "; }

}  // namespace

ActiveSet::ActiveSet(const CatalogSpec& spec, uint64_t size, Placement placement,
                     std::vector<uint64_t> offsets)
    : size_(size),
      cycle_tables_(spec.numbering().cycle_tables()),
      cycles_((spec.tables + cycle_tables_ - 1) / cycle_tables_),
      full_rounds_(spec.tables - (cycles_ - 1) * cycle_tables_),
      packed_(placement == Placement::kPacked),
      offsets_(std::move(offsets)) {
  if (packed_) return;
  if (offsets_.empty() && spec.classes().size() > 1) {
    offsets_.resize(std::min(cycle_tables_, spec.tables));
    std::iota(offsets_.begin(), offsets_.end(), 0);
  }
  if (offsets_.empty()) return;
  const auto is_missing_at_end = [in_last = full_rounds_](uint64_t offset) {
    return offset >= in_last;
  };
  std::ranges::stable_sort(offsets_, {}, [&](uint64_t offset) {
    return std::pair(is_missing_at_end(offset), offset - spec.FirstTableOf(spec.SchemaOf(offset)));
  });
  full_rounds_ = std::ranges::find_if(offsets_, is_missing_at_end) - offsets_.begin();
}

TableSql::TableSql(const CatalogSpec& spec,
                   const std::function<Text(const TableDefinition&)>& text_for)
    : numbering_(spec.mix->numbering) {
  Heads heads;
  for (const TableDefinition& definition : spec.definitions()) {
    const auto [sql, rows] = text_for(definition);
    heads.emplace_back(spec.Template(sql), rows);
    max_size_ = std::max(max_size_, heads.back().first.max_size() + (rows ? rows->max_size() : 0));
  }
  heads_ = std::make_shared<Heads>(std::move(heads));
}

TableSql::TableSql(const CatalogSpec& spec, std::string_view sql)
    : heads_(std::make_shared<Heads>(Heads{{spec.Template(sql), nullptr}})),
      max_size_(heads_->front().first.max_size()) {}

CatalogSpec WithModels(CatalogSpec spec, Connection& session,
                       const std::optional<std::string>& stand_in) {
  std::vector<TenantClass> classes = spec.classes();
  for (size_t i = 0; i < classes.size(); ++i) {
    const std::optional<uint64_t> schema = spec.FirstSchemaOf(i);
    if (!classes[i].contents->models.empty() || !schema) continue;
    SchemaTemplate described = *classes[i].contents;
    described.models = {DescribeTable(session, stand_in.value_or(spec.SchemaName(*schema)),
                                      spec.TableName(spec.FirstTableOf(*schema)))};
    classes[i].contents = std::make_shared<SchemaTemplate>(std::move(described));
  }
  spec.mix = TenantMix::Of(std::move(classes));
  return spec;
}

CatalogSpec AsMigrated(CatalogSpec spec, Connection& session) {
  std::vector<TenantClass> classes = spec.classes();
  for (size_t i = 0; i < classes.size(); ++i) {
    const std::optional<uint64_t> schema = spec.FirstSchemaOf(i);
    if (!schema) continue;
    SchemaTemplate now = *classes[i].contents;
    const uint64_t first = spec.FirstTableOf(*schema);
    for (size_t place = 0; place < now.models.size(); ++place)
      now.models[place] =
          DescribeAnew(session, spec.SchemaName(*schema), spec.TableName(first + place),
                       now.tables[place].text, now.models[place]);
    // A built-in shape's own INSERT may name a column that is gone.
    if (std::optional<RowSql>& own = now.tables[0].row_sql;
        own && session.Send("EXPLAIN " + spec.Template(own->seed).For(first)).error != 0)
      own.reset();
    classes[i].contents = std::make_shared<SchemaTemplate>(std::move(now));
  }
  spec.mix = TenantMix::Of(std::move(classes));
  return spec;
}

CatalogRows::CatalogRows(CatalogSpec spec, uint64_t seed) : spec_(std::move(spec)) {
  for (const TenantClass& each : spec_.classes()) {
    const size_t end = rows_.size() + each.contents->tables.size();
    for (TableRows& rows : RowPlan(each.contents->models, spec_.rows, seed).tables)
      rows_.push_back(std::make_shared<TableRows>(std::move(rows)));
    rows_.resize(end);
  }
}

bool CatalogRows::inserts_generated_rows() const {
  return std::ranges::any_of(spec_.definitions(),
                             [](const TableDefinition& each) { return !each.table.row_sql; });
}

bool CatalogRows::HasCircle() const {
  return std::ranges::any_of(rows_, [](const auto& rows) { return rows && rows->precedes_parent; });
}

TableSql CatalogRows::ForEachTable(std::string RowSql::*own, std::string_view verb,
                                   const Rest& rest) const {
  const auto text_for = [&](const TableDefinition& definition) -> TableSql::Text {
    if (const auto& sql = definition.table.row_sql; sql && own != nullptr) return {*sql.*own};
    const std::shared_ptr<const TableRows>& rows = RowsOf(definition);
    if (!rows) return {};  // The catalog is too small to have this class.
    const bool takes_any_row = own == &RowSql::select && definition.schema.is_series;
    return {fmt::format("{} {{schema}}.{} {}", verb, definition.NameInTemplate(),
                        takes_any_row ? "LIMIT 1" : EscapeTemplate(rest(*rows))),
            own == &RowSql::insert ? rows : nullptr};
  };
  return {spec_, text_for};
}

TableSql CatalogRows::Seed() const {
  return ForEachTable(&RowSql::seed, "INSERT INTO",
                      [](const TableRows& rows) { return BeforeValues(rows) + rows.For(0); });
}

TableSql CatalogRows::Check() const {
  return ForEachTable(&RowSql::check, "SELECT * FROM", &TableRows::FindFirst);
}

TableSql CatalogRows::Select() const {
  if (spec_.has_real_rows()) {
    // Either gives one row, and neither needs a customer's key.
    return {spec_, [](const TableDefinition& each) {
              const char* sql = each.table.has_own_rows()
                                    ? "SELECT * FROM {{schema}}.{} LIMIT 1"
                                    : "SELECT EXISTS(SELECT 1 FROM {{schema}}.{})";
              return TableSql::Text{fmt::format(fmt::runtime(sql), each.NameInTemplate())};
            }};
  }
  return ForEachTable(&RowSql::select, "SELECT * FROM", &TableRows::FindFirst);
}

TableSql CatalogRows::Insert() const {
  return ForEachTable(&RowSql::insert, "INSERT INTO", BeforeValues);
}

TableSql CatalogRows::LoadHead() const {
  return ForEachTable(nullptr, "INSERT IGNORE INTO", BeforeValues);
}

std::optional<std::string> CatalogRows::ObstacleTo(RowUse use,
                                                   const TableDefinition& definition) const {
  if (use == RowUse::kAny && spec_.has_real_rows()) return std::nullopt;
  if (definition.table.row_sql || !RowsOf(definition)) return std::nullopt;
  const TableRows& rows = *RowsOf(definition);
  if (!rows.can_be_filled()) return "no generated row fits: " + rows.obstacle;
  if (use != RowUse::kEndless) return std::nullopt;
  // All tables draw their indexes from one sequence, but each has a counter of its own. A tenant's
  // tables are judged alone, so that catalogs of all sizes use the same ones.
  const uint64_t copies =
      rows.is_keyed_by_counter && definition.schema.is_series ? spec_.tables : 1;
  if (rows.capacity < kRowsOfALongRun / std::max<uint64_t>(copies, 1))
    return "too small for a run's inserts, by their keys, parents or conditions";
  if (!rows.takes_inserts)
    return "filled by a trigger, or taking no more rows than those that are loaded";
  return std::nullopt;
}

std::vector<uint64_t> CatalogRows::OffsetsFor(RowUse use) const {
  CatalogSpec cycle = spec_;
  cycle.tables = spec_.numbering().cycle_tables();
  const IndexSet fit =
      cycle.TablesWhere([&](const TableDefinition& each) { return !ObstacleTo(use, each); });
  std::vector<uint64_t> offsets;
  if (fit.size() < cycle.tables) fit.ForEach([&](uint64_t offset) { offsets.push_back(offset); });
  return offsets;
}

IndexSet CatalogRows::TablesFor(RowUse use) const {
  return spec_.TablesWhere([&](const TableDefinition& each) { return !ObstacleTo(use, each); });
}

Strings CatalogRows::ExplainUnfit(RowUse use) const {
  std::map<std::string, Strings> by_reason;
  size_t unfit = 0;
  for (const TableDefinition& definition : spec_.definitions()) {
    if (const auto reason = ObstacleTo(use, definition)) {
      by_reason[*reason].push_back(definition.schema.is_series ? "the catalog's table"
                                                               : definition.table.name);
      ++unfit;
    }
  }

  Strings lines =
      Map(by_reason, [](const auto& each) { return Join(each.second, ", ") + ": " + each.first; });

  if (unfit == rows_.size())
    throw Refusal(
        "no table takes the rows that this mode needs; widen a key or loosen a condition, or use "
        "another mode\n  {}",
        Join(lines, "\n  "));

  return lines;
}

}  // namespace mtbench
