#include "mtbench/catalog/catalog_rows.h"

#include <algorithm>
#include <functional>
#include <map>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

constexpr uint64_t kRowsOfALongRun = 5'000'000;

}  // namespace

CatalogRows::CatalogRows(CatalogSpec spec, const std::vector<TableModel>& models, uint64_t seed)
    : spec_(std::move(spec)),
      plan_(models.empty() ? nullptr : std::make_shared<RowPlan>(models, spec_.rows, seed)) {}

CatalogRows::CatalogRows(const CatalogSpec& spec, uint64_t seed)
    : CatalogRows(spec, spec.design ? spec.design->models : std::vector<TableModel>(), seed) {}

bool CatalogRows::HasCircle() const {
  return plan_ && std::any_of(plan_->tables.begin(), plan_->tables.end(),
                              std::mem_fn(&TableRows::precedes_parent));
}

template <typename More>
std::vector<std::string> CatalogRows::ForEachTable(std::string_view format,
                                                   const More& more) const {
  std::vector<std::string> each;
  for (const TableRows& rows : plan_->tables) {
    each.push_back(fmt::format(fmt::runtime(format),
                               "{schema}." + spec_.TableInTemplate(each.size()),
                               EscapeTemplate(std::invoke(more, rows))));
  }
  return each;
}

TableSql CatalogRows::Seed() const {
  if (!plan_) return {spec_, RowSqlOf(spec_.shape).seed};
  const auto first_row = [](const TableRows& rows) {
    return rows.ColumnList() + " VALUES " + rows.For(0);
  };
  return {spec_, ForEachTable("INSERT INTO {} {}", first_row), nullptr};
}

TableSql CatalogRows::Check() const {
  if (!plan_) return {spec_, RowSqlOf(spec_.shape).check};
  return {spec_, ForEachTable("SELECT * FROM {} {}", &TableRows::FindFirst), nullptr};
}

TableSql CatalogRows::Select() const {
  return spec_.has_tenants() ? Check() : TableSql(spec_, RowSqlOf(spec_.shape).select);
}

TableSql CatalogRows::Insert() const {
  if (!plan_) return {spec_, RowSqlOf(spec_.shape).insert};
  return {spec_, ForEachTable("INSERT INTO {} {} VALUES ", &TableRows::ColumnList), plan_};
}

TableSql CatalogRows::LoadHead() const {
  return {spec_, ForEachTable("INSERT IGNORE INTO {} {} VALUES ", &TableRows::ColumnList), nullptr};
}

std::optional<std::string> CatalogRows::ObstacleTo(RowUse use, size_t place) const {
  const TableRows& rows = plan_->tables[place];
  if (!rows.can_be_filled()) return "no generated row fits: " + rows.obstacle;
  if (use == RowUse::kOne) return std::nullopt;
  // All tables draw their indexes from one series, but each has a counter of its own. A tenant's
  // tables are judged alone, so that catalogs of all sizes use the same ones.
  const uint64_t copies = rows.is_keyed_by_counter && !spec_.has_tenants() ? spec_.tables : 1;
  if (rows.capacity < kRowsOfALongRun / std::max<uint64_t>(copies, 1))
    return "too small for a run's inserts, by their keys, parents or conditions";
  if (!rows.takes_inserts)
    return "filled by a trigger, or taking no more rows than those that are loaded";
  return std::nullopt;
}

std::vector<uint64_t> CatalogRows::PlacesFor(RowUse use) const {
  std::vector<uint64_t> places;
  if (!plan_ || !spec_.has_tenants()) return places;
  for (size_t place = 0; place < spec_.tables_per_schema; ++place) {
    if (!ObstacleTo(use, place)) places.push_back(place);
  }
  if (places.size() == spec_.tables_per_schema) places.clear();
  return places;
}

uint64_t CatalogRows::CountTablesFor(RowUse use) const {
  const uint64_t each = PlacesFor(use).size();
  return each == 0 ? spec_.tables : each * spec_.schemas();
}

IndexSet CatalogRows::TablesFor(RowUse use) const {
  const std::vector<uint64_t> places = PlacesFor(use);
  if (places.empty()) return IndexSet::FirstOf(spec_.tables);
  IndexSet tables;
  for (uint64_t first = 0; first < spec_.tables; first += spec_.tables_per_schema) {
    for (const uint64_t place : places) tables.Append(first + place);
  }
  return tables;
}

std::vector<std::string> CatalogRows::ExplainUnfit(RowUse use) const {
  if (!plan_) return {};
  std::map<std::string, std::vector<std::string>> by_reason;
  size_t unfit = 0;
  for (size_t place = 0; place < plan_->tables.size(); ++place) {
    if (const auto reason = ObstacleTo(use, place)) {
      by_reason[*reason].push_back(spec_.has_tenants() ? spec_.TableName(place)
                                                       : "the catalog's table");
      ++unfit;
    }
  }
  std::vector<std::string> lines;
  lines.reserve(by_reason.size());
  for (const auto& [reason, names] : by_reason)
    lines.push_back(fmt::format("{}: {}", Join(names, ", "), reason));
  if (unfit == plan_->tables.size()) {
    throw Refusal(
        "no table takes the rows that this mode needs; widen a key or loosen a condition, or use "
        "another mode\n  {}",
        Join(lines, "\n  "));
  }
  for (std::string& line : lines) line.insert(0, "going on without ");
  return lines;
}

}  // namespace mtbench
