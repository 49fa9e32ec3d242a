// The mix of a traffic run that has no workload file.

#include <algorithm>
#include <utility>

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/tenant/key_set.h"

namespace mtbench {
namespace {

// Makes the transactions on one table. Each draws a row, and another for a new value.
class TableTraffic {
 public:
  TableTraffic(const CatalogSpec& spec, const TableDefinition& definition, const TableRows& rows)
      : spec_(spec),
        model_(*definition.model()),
        rows_(rows),
        table_("{schema}." + definition.NameInTemplate()) {}

  std::vector<MixTransaction> Reads() const {
    const std::optional<KeySet> key = Key();
    if (key) return {Where({{"SELECT * FROM " + table_}}, *key, "", StatementRole::kReads)};
    if (!rows_.can_be_filled()) return {};
    return {Where({{"SELECT * FROM " + table_}}, {.rows = 1}, " LIMIT 1", StatementRole::kReads)};
  }

  // The rows that have one parent.
  std::vector<MixTransaction> Lists() const {
    std::vector<MixTransaction> lists;
    for (const ForeignKey& key : model_.foreign_keys) {
      if (const auto parent = KeySet::OfGenerated(model_, rows_, key.columns))
        lists.push_back(
            Where({{"SELECT * FROM " + table_}}, *parent, " LIMIT 20", StatementRole::kReads));
    }
    return lists;
  }

  std::vector<MixTransaction> Updates() const {
    const std::optional<KeySet> key = Key();
    for (size_t place = 0; key && place < model_.columns.size(); ++place) {
      auto column = IsFree(place) ? KeySet::OfGenerated(model_, rows_, {place}) : std::nullopt;
      if (!column) continue;
      const TableRows::Cell& cell = column->columns[0];
      return {Where({{fmt::format("UPDATE {} SET {}=", table_, EscapeTemplate(cell.name)),
                      std::make_shared<Literal>(Literal::Column(cell)), 1},
                     {}},
                    *key, "", StatementRole::kChanges)};
    }
    return {};
  }

 private:
  std::optional<KeySet> Key() const {
    if (model_.keys.empty() || !model_.is_found_by_key) return std::nullopt;
    return KeySet::OfGenerated(model_, rows_, model_.keys[0]);
  }

  // Whether any of its values will do in any row.
  bool IsFree(size_t place) const {
    const auto has_it = [&](const std::vector<size_t>& columns) {
      return std::count(columns.begin(), columns.end(), place) > 0;
    };
    const Column& column = model_.columns[place];
    return !column.is_conditioned && !column.is_counter && column.values.spread > 1 &&
           std::none_of(model_.keys.begin(), model_.keys.end(), has_it) &&
           std::none_of(model_.foreign_keys.begin(), model_.foreign_keys.end(),
                        [&](const ForeignKey& key) { return has_it(key.columns); });
  }

  MixTransaction Where(std::vector<MixStatement::Part> parts, const KeySet& key,
                       std::string_view tail, StatementRole role) const {
    const char* joint = " WHERE ";
    for (const TableRows::Cell& column : key.columns) {
      parts.back().sql += std::exchange(joint, " AND ") + EscapeTemplate(column.name) + "=";
      parts.back().value = std::make_shared<Literal>(Literal::Column(column));
      parts.emplace_back();
    }
    parts.back().sql += tail;
    return {.bounds = {key.rows, UINT32_MAX}, .statements = {{spec_, parts, role, 0}}};
  }

  const CatalogSpec& spec_;
  const TableModel& model_;
  const TableRows& rows_;
  std::string table_;
};

void AddClass(const CatalogSpec& spec, size_t tenant_class, TrafficMix& mix) {
  const SchemaTemplate& contents = *spec.classes()[tenant_class].contents;
  const RowPlan plan(contents.models, spec.rows, 0);
  const auto add = [&](const char* name, double weight, auto make) {
    std::vector<MixTransaction> all;
    for (size_t place = 0; place < plan.tables.size(); ++place) {
      const TableTraffic table(spec, {tenant_class, contents, place}, plan.tables[place]);
      std::ranges::move((table.*make)(), std::back_inserter(all));
    }
    const size_t kind = std::ranges::find(mix.names, name) - mix.names.begin();
    if (!all.empty() && kind == mix.names.size()) mix.names.emplace_back(name);
    for (MixTransaction& transaction : all) {
      transaction.kind = static_cast<uint8_t>(kind);
      transaction.weight = weight / static_cast<double>(all.size());
      transaction.tenant_class = tenant_class;
      mix.transactions.push_back(std::move(transaction));
    }
    return !all.empty();
  };
  if (!add("select", 70, &TableTraffic::Reads))
    throw Refusal("no table takes a generated row, so there is no default mix; give a --workload");
  if (contents.is_series) return;
  for (size_t place = 0; place < plan.tables.size(); ++place) {
    if (const TableRows& rows = plan.tables[place]; !rows.can_be_filled())
      mix.left_out.push_back(fmt::format("{}: {}", contents.tables[place].name, rows.obstacle));
  }
  add("list", 20, &TableTraffic::Lists);
  add("update", 10, &TableTraffic::Updates);
}

}  // namespace

TrafficMix TrafficMix::ByDefault(const CatalogSpec& spec) {
  TrafficMix mix{.uses_generated_rows = true};
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (spec.FirstSchemaOf(tenant_class)) AddClass(spec, tenant_class, mix);
  }
  return mix;
}

}  // namespace mtbench
