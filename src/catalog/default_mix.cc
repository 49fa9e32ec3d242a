#include "catalog/row_finder.h"

namespace mtbench {
namespace {

// Makes the default transactions on one table. Each draws a row, and another for a new value.
class TableTraffic {
 public:
  TableTraffic(const RowFinder& rows, size_t place)
      : rows_(rows), place_(place), table_("{schema}." + rows.TableAt(place).NameInTemplate()) {}

  bool has_rows() const {
    return rows_.HasGenerated(place_) ||
           (spec_.has_real_rows() && rows_.TableAt(place_).table.has_own_rows());
  }

  std::vector<MixTransaction> Reads() const {
    if (key_) return {Where({{"SELECT * FROM " + table_}}, *key_, "", StatementRole::kReads)};
    if (!has_rows()) return {};
    return {Where({{"SELECT * FROM " + table_}}, {.rows = 1}, " LIMIT 1", StatementRole::kReads)};
  }

  // The rows that have one parent.
  std::vector<MixTransaction> Lists() const {
    std::vector<MixTransaction> lists;
    for (const ForeignKey& key : model_.foreign_keys) {
      if (const auto parent = Find(key.columns))
        lists.push_back(
            Where({{"SELECT * FROM " + table_}}, *parent, " LIMIT 20", StatementRole::kReads));
    }
    return lists;
  }

  std::vector<MixTransaction> Updates() const {
    if (spec_.has_real_rows()) return ThereAndBack();
    for (size_t place = 0; key_ && place < model_.columns.size(); ++place) {
      auto column = IsFree(place) ? Find({place}) : std::nullopt;
      if (!column) continue;
      TableRows::Cell& cell = column->columns[0];
      cell.values.named.clear();  // They might not be bound as the others are.
      return {Where({{fmt::format("UPDATE {} SET {}=", table_, EscapeTemplate(cell.name)),
                      std::make_shared<Literal>(Literal::Column(cell)), 1},
                     {}},
                    *key_, "", StatementRole::kChanges)};
    }
    return {};
  }

 private:
  // A file's few rows are left alone.
  std::optional<KeySet> Find(const std::vector<size_t>& columns) const {
    return spec_.has_real_rows() ? rows_.AmongAll(place_, columns)
                                 : rows_.AmongGenerated(place_, columns);
  }

  // It writes and commits, and yet leaves the copies exact.
  std::vector<MixTransaction> ThereAndBack() const {
    if (!key_ || model_.reversible.empty()) return {};
    MixTransaction update =
        Where({{fmt::format("UPDATE {} SET {}", table_, EscapeTemplate(model_.reversible))}}, *key_,
              "", StatementRole::kChanges);
    const MixStatement once = update.statements[0];
    update.statements = {{spec_, {{"BEGIN"}}, StatementRole::kBegins, 0},
                         once,
                         once,
                         {spec_, {{"COMMIT"}}, StatementRole::kEnds, 0}};
    return {update};
  }

  // Whether any of its values will do in any row.
  bool IsFree(size_t place) const {
    const auto has_it = [&](const std::vector<size_t>& columns) {
      return Includes(columns, place);
    };
    const Column& column = model_.columns[place];
    return !column.is_conditioned && !column.is_counter && column.values.spread > 1 &&
           std::ranges::none_of(model_.keys, has_it) &&
           std::ranges::none_of(model_.foreign_keys,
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

  const RowFinder& rows_;
  size_t place_;
  const CatalogSpec& spec_ = rows_.spec();
  const TableModel& model_ = rows_.contents().models[place_];
  std::string table_;
  std::optional<KeySet> key_ = model_.keys.empty() ? std::nullopt : Find(model_.keys[0]);
};

void AddClass(const RowFinder& rows, TrafficMix& mix) {
  const SchemaTemplate& contents = rows.contents();
  std::vector<TableTraffic> tables;
  tables.reserve(contents.models.size());
  for (size_t place = 0; place < contents.models.size(); ++place) tables.emplace_back(rows, place);
  const auto add = [&](const char* name, double weight, auto make) {
    std::vector<MixTransaction> all;
    for (const TableTraffic& table : tables)
      std::ranges::move((table.*make)(), std::back_inserter(all));
    const size_t kind = std::ranges::find(mix.names, name) - mix.names.begin();
    if (!all.empty() && kind == mix.names.size()) mix.names.emplace_back(name);
    for (MixTransaction& transaction : all) {
      transaction.kind = static_cast<uint16_t>(kind);
      transaction.weight = weight / static_cast<double>(all.size());
      transaction.tenant_class = rows.TableAt(0).tenant_class;
      mix.transactions.push_back(std::move(transaction));
    }
    return !all.empty();
  };
  const bool has_real_rows = rows.spec().has_real_rows();
  if (!add("select", 70, &TableTraffic::Reads)) {
    if (has_real_rows)
      throw Refusal("class {} has no rows for the default mix; give a --workload, or --tenant-rows",
                    rows.spec().classes()[rows.TableAt(0).tenant_class].name);
    throw Refusal("no table takes a generated row, so there is no default mix; give a --workload");
  }
  if (contents.is_series) return;
  for (size_t place = 0; place < tables.size() && !has_real_rows; ++place) {
    if (!tables[place].has_rows())
      AddOnce(mix.left_out,
              fmt::format("{}: {}", contents.tables[place].name, rows.generated(place).obstacle));
  }
  add("list", 20, &TableTraffic::Lists);
  add("update", 10, &TableTraffic::Updates);
}

}  // namespace

TrafficMix TrafficMix::ByDefault(const CatalogSpec& spec, Originals* originals) {
  TrafficMix mix{.uses_generated_rows = !spec.has_real_rows()};
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (spec.FirstSchemaOf(tenant_class)) AddClass({spec, tenant_class, originals, mix}, mix);
  }
  return mix;
}

}  // namespace mtbench
