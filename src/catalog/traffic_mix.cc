#include "mtbench/catalog/traffic_mix.h"

#include "catalog/key_changes.h"
#include "mtbench/sql/fingerprint.h"
#include "mtbench/sql/script_source.h"

namespace mtbench {
namespace {

// Finds rows of one class's tables: among the script's own, or among the generated ones.
class RowFinder {
 public:
  RowFinder(const CatalogSpec& spec, size_t tenant_class, Originals* originals, TrafficMix& mix)
      : spec_(spec), tenant_class_(tenant_class), originals_(originals), mix_(mix) {}

  const CatalogSpec& spec() const { return spec_; }
  const SchemaTemplate& contents() const { return *spec_.classes()[tenant_class_].contents; }
  TableDefinition TableAt(size_t place) const { return {tenant_class_, contents(), place}; }
  const TableRows& generated(size_t place) const { return plan_.tables[place]; }

  // Whether the table has, or will get, generated rows.
  bool HasGenerated(size_t place) const {
    return generated(place).can_be_filled() &&
           (!spec_.has_real_rows() || generated(place).is_wanted);
  }

  std::optional<KeySet> AmongGenerated(size_t place, const std::vector<size_t>& columns) const {
    const TableModel& model = contents().models[place];
    const bool is_key = !model.keys.empty() && columns == model.keys[0];
    if (!HasGenerated(place) || (is_key && !model.is_found_by_key)) return std::nullopt;
    auto keys = KeySet::OfGenerated(model, generated(place), columns);
    if (keys && !spec_.has_real_rows()) mix_.uses_generated_rows = true;
    return keys;
  }

  // Whichever are more.
  std::optional<KeySet> AmongAll(size_t place, const std::vector<size_t>& columns) const {
    const TemplateTable& table = contents().tables[place];
    std::optional<KeySet> own = AmongOwn(place, columns);
    const uint64_t asked = std::min(generated(place).loaded, spec_.rows.For(table.name));
    if (own && std::max(own->rows, table.row_count) >= asked) return own;
    std::optional<KeySet> others = AmongGenerated(place, columns);
    return others ? others : own;
  }

 private:
  std::optional<KeySet> AmongOwn(size_t place, const std::vector<size_t>& columns) const {
    const TableDefinition definition = TableAt(place);
    if (definition.table.original.empty())
      return KeySet::OfOwn(*definition.model(), definition.table, columns);
    return originals_ != nullptr ? originals_->KeysOf(definition, columns)
                                 : KeySet::StandIn(*definition.model(), columns);
  }

  const CatalogSpec& spec_;
  size_t tenant_class_;
  Originals* originals_;
  TrafficMix& mix_;
  RowPlan plan_{contents().models, spec_.rows, 0};
};

// What a draw writes into a statement. Several literals make a row, in parentheses.
struct DrawnValue {
  uint64_t bound = 0;
  std::vector<std::shared_ptr<const Literal>> literals{};
  std::optional<size_t> followed{};
};

// Fits a workload to one class.
class FileFitter {
 public:
  FileFitter(const WorkloadFile& file, const RowFinder& rows, TrafficMix& mix, Mistakes& mistakes)
      : file_(file), rows_(rows), mix_(mix), mistakes_(mistakes) {}

  void AddTransactions() {
    // All draws come first, since any transaction can change the keys that another one draws.
    const auto values = Map(file_.transactions, [&](const WorkloadTransaction& source) {
      return Map(source.draws, [&](const Draw& draw) { return ValueOf(draw); });
    });
    for (size_t kind = 0; kind < values.size(); ++kind) {
      const WorkloadTransaction& source = file_.transactions[kind];
      const auto fit = [&](const WorkloadStatement& each) {
        return Fit(each, source.draws, values[kind]);
      };
      mix_.transactions.push_back({static_cast<uint16_t>(kind), source.weight, tenant_class_,
                                   Map(values[kind], &DrawnValue::bound),
                                   Map(source.statements, fit),
                                   Map(values[kind], &DrawnValue::followed)});
    }
  }

 private:
  std::nullopt_t Unfit(size_t line, std::string_view reason) {
    mistakes_.Add(line, reason);
    return std::nullopt;
  }

  MixStatement Fit(const WorkloadStatement& statement, const std::vector<Draw>& draws,
                   const std::vector<DrawnValue>& values) {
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
    std::vector<KeyChange> changes;
    for (const FollowedTable& table : followed_)
      Extend(changes, FindKeyChanges(statement, draws, table));
    return {spec_, parts, statement.role, line, changes};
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
      if (!contents_.is_series && file_.Writes()) key.followed = Follow(*place, *keys);
      for (TableRows::Cell& column : keys->columns)
        key.literals.push_back(std::make_shared<Literal>(Literal::Column(std::move(column))));
      if (keys->rows == 1 && !spec_.has_real_rows()) AddOnce(mix_.lone_keys, draw.table);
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

  std::optional<KeySet> KeysAt(size_t place, const Draw& draw) {
    const TableModel& model = contents_.models[place];
    if (model.keys.empty())
      return Unfit(draw.line, fmt::format("{} has no primary key; use {{int:A:B}}", draw.table));
    if (auto keys = rows_.AmongAll(place, model.keys[0])) return keys;
    if (spec_.has_real_rows()) return KeySet::StandIn(model, model.keys[0]);
    const TableRows& rows = rows_.generated(place);
    return Unfit(
        draw.line,
        fmt::format("no row of {} is known by its key: {}; give the tenant's script rows for it, "
                    "or use {{int:A:B}}",
                    draw.table, rows.can_be_filled() ? "the server sets that" : rows.obstacle));
  }

  size_t Follow(size_t place, const KeySet& keys) {
    const std::string& before = keys.columns[0].values.before;
    followed_.push_back(
        {contents_.models[place], followed_.size(), before.empty() || before == "'"});
    mix_.followed[tenant_class_].push_back(keys.rows);
    return followed_.back().place;
  }

  const WorkloadFile& file_;
  const RowFinder& rows_;
  const CatalogSpec& spec_ = rows_.spec();
  const SchemaTemplate& contents_ = rows_.contents();
  size_t tenant_class_ = rows_.TableAt(0).tenant_class;
  TrafficMix& mix_;
  Mistakes& mistakes_;
  std::map<size_t, DrawnValue> keys_;  // By the place of their table.
  std::vector<FollowedTable> followed_;
};

// A small customer may lack rows that a large one has. But a key that none has is a mistake.
void NoteKeysWithoutRows(const WorkloadFile& file, const CatalogSpec& spec, Mistakes& mistakes) {
  std::set<std::string> filled;
  for (const TableDefinition& each : spec.definitions()) {
    if (each.table.has_own_rows() || spec.rows.For(each.table.name) > 0)
      filled.insert(ToLower(each.table.name));
  }
  for (const ScriptStatement& source : file.Sources()) {
    const std::string sql = InSchema(source.sql, "own");
    if (const auto insertion = Insertion::Of(Statement(sql)))
      filled.insert(ToLower(insertion->table));
  }
  for (const WorkloadTransaction& transaction : file.transactions) {
    for (const Draw& draw : transaction.draws) {
      if (draw.kind == Draw::Kind::kKey && !filled.contains(ToLower(draw.table)))
        mistakes.Add(
            draw.line,
            fmt::format(
                "the tenants have no row in {0}; to generate some, add --tenant-rows {0}=100",
                draw.table));
    }
  }
}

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

void AddFingerprints(TrafficMix& mix) {
  std::map<std::string, uint32_t> places;
  for (MixTransaction& transaction : mix.transactions) {
    for (MixStatement& statement : transaction.statements) {
      const auto [known, is_new] =
          places.emplace(Fingerprint(statement.WithMarkers()).text, places.size());
      if (is_new) mix.fingerprints.push_back(known->first);
      statement.fingerprint = known->second;
    }
  }
}

}  // namespace

TrafficMix TrafficMix::FromFile(const WorkloadFile& file, const std::string& origin,
                                const CatalogSpec& spec, Originals* originals) {
  Mistakes mistakes;
  TrafficMix mix = AsFarAsItFits(file, origin, spec, mistakes, originals);
  if (spec.has_real_rows() && mistakes.empty()) NoteKeysWithoutRows(file, spec, mistakes);
  if (!mistakes.empty()) throw Refusal("cannot use {}: {}", origin, mistakes.Text());
  AddFingerprints(mix);
  return mix;
}

TrafficMix TrafficMix::AsFarAsItFits(const WorkloadFile& file, const std::string& origin,
                                     const CatalogSpec& spec, Mistakes& mistakes,
                                     Originals* originals) {
  TrafficMix mix{origin, Map(file.transactions, &WorkloadTransaction::name)};
  mix.followed.resize(spec.classes().size());
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (spec.FirstSchemaOf(tenant_class))
      FileFitter(file, {spec, tenant_class, originals, mix}, mix, mistakes).AddTransactions();
  }
  return mix;
}

TrafficMix TrafficMix::ByDefault(const CatalogSpec& spec, Originals* originals) {
  TrafficMix mix{.uses_generated_rows = !spec.has_real_rows()};
  for (size_t tenant_class = 0; tenant_class < spec.classes().size(); ++tenant_class) {
    if (spec.FirstSchemaOf(tenant_class)) AddClass({spec, tenant_class, originals, mix}, mix);
  }
  return mix;
}

}  // namespace mtbench
