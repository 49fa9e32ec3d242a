#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {
namespace {

// Above every generated key, and with room to spare in an INT.
constexpr int64_t kFirstUnique = 1'000'000'000;

// What a draw writes into a statement. Several literals make a row, in parentheses.
struct DrawnValue {
  uint64_t bound = 0;
  std::vector<std::shared_ptr<const Literal>> literals{};
};

class FileFitter {
 public:
  FileFitter(const CatalogSpec& spec, size_t tenant_class, TrafficMix& mix, Mistakes& mistakes)
      : spec_(spec), tenant_class_(tenant_class), mix_(mix), mistakes_(mistakes) {}

  void Add(const WorkloadTransaction& source, size_t kind) {
    MixTransaction transaction{static_cast<uint8_t>(kind), source.weight, tenant_class_};
    std::vector<DrawnValue> values;
    for (const Draw& draw : source.draws)
      transaction.bounds.push_back(values.emplace_back(ValueOf(draw)).bound);
    for (const WorkloadStatement& statement : source.statements)
      transaction.statements.push_back(Fit(statement, values));

    mix_.transactions.push_back(std::move(transaction));
  }

 private:
  std::nullopt_t Unfit(size_t line, std::string_view reason) {
    mistakes_.Add(line, reason);
    return std::nullopt;
  }

  MixStatement Fit(const WorkloadStatement& statement, const std::vector<DrawnValue>& values) {
    const size_t line = statement.source.line;

    const auto leave_out = [&](std::string_view reason) {
      Unfit(line, reason);
      return MixStatement(spec_, {{"DO 0"}}, statement.role, line);
    };
    if (statement.names_table && !contents_.is_series)
      return leave_out("{table} is for catalogs whose tables are alike; name one of the tenant's");
    std::vector<MixStatement::Part> parts(1);
    size_t bytes = 0;
    for (const auto& [sql, draw] : statement.parts) {
      parts.back().sql += sql;
      if (!draw) continue;
      const auto& literals = values[*draw].literals;
      if (literals.size() > 1) parts.back().sql += "(";
      for (const auto& literal : literals) {
        bytes += literal->max_size();
        parts.back().value = literal;
        parts.back().draw = *draw;
        parts.push_back({","});
      }
      parts.back().sql = literals.size() > 1 ? ")" : "";
    }
    if (bytes > TrafficMix::kMostValueBytes)
      return leave_out(
          fmt::format("the values of a statement may take {}, and these take {}; split it",
                      FormatBytes(TrafficMix::kMostValueBytes), FormatBytes(bytes)));
    return {spec_, parts, statement.role, line};
  }

  DrawnValue ValueOf(const Draw& draw) {
    const auto of = [](uint64_t bound, Literal literal) {
      return DrawnValue{bound, {std::make_shared<Literal>(std::move(literal))}};
    };
    if (draw.kind == Draw::Kind::kInteger)
      return of(draw.most - draw.least + 1, Literal::Integer(draw.least));
    if (draw.kind == Draw::Kind::kText) return of(UINT64_MAX, Literal::Letters(draw.most));
    if (draw.kind == Draw::Kind::kUnique)
      return of(MixTransaction::kUnique, Literal::Integer(kFirstUnique));

    const std::optional<size_t> place = PlaceOf(draw);
    if (!place) return of(1, Literal::Integer(0));
    DrawnValue& key = keys_[*place];
    if (key.literals.empty()) {
      std::optional<KeySet> keys = KeysAt(*place, draw);
      if (!keys) return of(1, Literal::Integer(0));
      key.bound = keys->rows;
      for (TableRows::Cell& column : keys->columns)
        key.literals.push_back(std::make_shared<Literal>(Literal::Column(std::move(column))));
      if (keys->rows == 1) mix_.lone_keys.push_back(draw.table);
    }
    return key;
  }

  std::optional<size_t> PlaceOf(const Draw& draw) {
    if (contents_.is_series) {
      if (EqualsIgnoreCase(draw.table, "table") || draw.table.starts_with(kTablePrefix)) return 0;
      return Unfit(draw.line, fmt::format("the catalog has no table {}; give the --tenant that has "
                                          "it, or write {{table}} and {{key:table}}",
                                          draw.table));
    }
    Strings names = Map(contents_.models, &TableModel::name);
    auto found = std::ranges::find(names, draw.table);
    if (found == names.end()) {
      found = std::ranges::find_if(
          names, [&](const auto& name) { return EqualsIgnoreCase(name, draw.table); });
    }
    if (found != names.end()) return found - names.begin();
    std::ranges::sort(names);
    return Unfit(draw.line, fmt::format("the tenant has no table {}; it has {:.300}", draw.table,
                                        Join(names, ", ")));
  }

  // Of the script's own rows or of the generated ones, whichever are more.
  std::optional<KeySet> KeysAt(size_t place, const Draw& draw) {
    const TableModel& model = contents_.models[place];
    if (model.keys.empty())
      return Unfit(draw.line, fmt::format("{} has no primary key; use {{int:A:B}}", draw.table));
    const TableRows& rows = generated_.tables[place];
    auto generated =
        model.is_found_by_key ? KeySet::OfGenerated(model, rows, model.keys[0]) : std::nullopt;
    auto own = KeySet::OfOwn(model, contents_.tables[place], model.keys[0]);
    if (own && (!generated || own->rows >= std::min(generated->rows, spec_.rows))) return own;
    if (!generated)
      return Unfit(
          draw.line,
          fmt::format("no row of {} is known by its key: {}; give the tenant's script rows for it, "
                      "or use {{int:A:B}}",
                      draw.table, rows.can_be_filled() ? "the server sets that" : rows.obstacle));
    mix_.uses_generated_rows = true;
    return generated;
  }

  const CatalogSpec& spec_;
  size_t tenant_class_;
  const SchemaTemplate& contents_ = *spec_.classes()[tenant_class_].contents;
  RowPlan generated_{contents_.models, spec_.rows, 0};
  TrafficMix& mix_;
  Mistakes& mistakes_;
  std::map<size_t, DrawnValue> keys_;  // By the place of their table.
};

// Makes the default transactions on one table. Each draws a row, and another for a new value.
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

TrafficMix TrafficMix::FromFile(const WorkloadFile& file, const std::string& origin,
                                const CatalogSpec& spec) {
  Mistakes mistakes;
  TrafficMix mix = AsFarAsItFits(file, origin, spec, mistakes);
  if (!mistakes.empty()) throw Refusal("cannot use {}: {}", origin, mistakes.Text());
  return mix;
}

TrafficMix TrafficMix::AsFarAsItFits(const WorkloadFile& file, const std::string& origin,
                                     const CatalogSpec& spec, Mistakes& mistakes) {
  TrafficMix mix{origin};
  for (const WorkloadTransaction& transaction : file.transactions)
    mix.names.push_back(transaction.name);
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (!spec.FirstSchemaOf(tenant_class)) continue;
    FileFitter fitter(spec, tenant_class, mix, mistakes);
    for (size_t kind = 0; kind < mix.names.size(); ++kind)
      fitter.Add(file.transactions[kind], kind);
  }
  return mix;
}

TrafficMix TrafficMix::ByDefault(const CatalogSpec& spec) {
  TrafficMix mix{.uses_generated_rows = true};
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (spec.FirstSchemaOf(tenant_class)) AddClass(spec, tenant_class, mix);
  }
  return mix;
}

}  // namespace mtbench
