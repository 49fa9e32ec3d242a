#include "modes/reset/test_schema.h"

#include <algorithm>

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/tenant_script.h"
#include "mtbench/tenant/row_plan.h"

namespace mtbench {
namespace {

using Statements = TestSchema::Statements;

Statements InOrder(const std::vector<Statements>& parts) {
  Statements all;
  for (const Statements& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// No table with a child can be truncated otherwise, and no circle of keys be filled or emptied.
Statements WithoutKeyChecks(const Statements& statements) {
  return InOrder({{"SET foreign_key_checks=0"}, statements, {"SET foreign_key_checks=1"}});
}

Statements InTransaction(const Statements& statements) {
  return statements.empty() ? statements : InOrder({{"BEGIN"}, statements, {"COMMIT"}});
}

}  // namespace

TestSchema::TestSchema(const CatalogSpec& spec, const ServerInfo& server)
    : spec_(spec.Samples()[spec.numbering().ClassOf(0)]),
      models_(spec_.TemplateOf(0).models),
      contents_(DraftContentsSql(spec_, server, spec_.SchemaName(0))) {}

uint64_t TestSchema::rows() const {
  constexpr uint64_t kMostRows = 100;
  return std::clamp<uint64_t>(spec_.rows, 1, kMostRows);
}

bool TestSchema::has_counters() const {
  return std::ranges::any_of(models_, [](const TableModel& model) {
    return std::ranges::any_of(model.columns, &Column::is_counter);
  });
}

Statements TestSchema::Test(uint64_t seed) const {
  const RowPlan plan(models_, rows(), seed);
  Statements inserts;
  for (uint64_t place = 0; place < tables(); ++place) {
    const TableRows& table = plan.tables[place % plan.tables.size()];
    std::vector<std::string> values(table.can_be_filled() ? table.loaded : 0);
    for (size_t row = 0; row < values.size(); ++row) values[row] = table.For(row);
    if (values.empty()) continue;
    inserts.push_back(fmt::format("INSERT IGNORE INTO {} {} VALUES {}", NameAt(place),
                                  table.ColumnList(), Join(values, ",")));
  }
  return WithoutKeyChecks(InTransaction(inserts));
}

Statements TestSchema::Reset(ResetMethod method) const {
  if (method == ResetMethod::kTruncate)
    return WithoutKeyChecks(InOrder({ForEachTable("TRUNCATE TABLE"), InTransaction(OwnRows())}));
  if (method == ResetMethod::kDelete)
    return WithoutKeyChecks(InTransaction(InOrder({ForEachTable("DELETE FROM"), OwnRows()})));
  return InOrder({{InSchema(kDropSchemaSql, spec_.DraftName()),
                   InSchema(CreateSchemaSql(spec_.TemplateOf(0)), spec_.DraftName())},
                  contents_});
}

std::string TestSchema::NameAt(uint64_t place) const {
  return spec_.DraftName() + "." + QuoteName(spec_.TableName(place));
}

// A table that triggers fill comes after the others, whose DELETE may add to it.
Statements TestSchema::ForEachTable(std::string_view verb) const {
  Statements first;
  Statements last;
  for (uint64_t place = 0; place < tables(); ++place) {
    const bool is_fed = !models_[place % models_.size()].fed_by.empty();
    (is_fed ? last : first).push_back(fmt::format("{} {}", verb, NameAt(place)));
  }
  return InOrder({first, last});
}

// Those of the tenant's script, which belong to a clean schema.
Statements TestSchema::OwnRows() const {
  Statements inserts;

  for (const TemplateTable& table : spec_.TemplateOf(0).tables) {
    for (const std::string& sql : table.rows) inserts.push_back(InSchema(sql, spec_.DraftName()));
  }
  if (inserts.empty()) return inserts;
  return InOrder({{fmt::format("SET sql_mode='{},NO_AUTO_VALUE_ON_ZERO'", kSqlMode)},
                  inserts,
                  {fmt::format("SET sql_mode='{}'", kSqlMode)}});
}

}  // namespace mtbench
