#include "catalog/key_changes.h"
#include "catalog/row_finder.h"
#include "mtbench/sql/fingerprint.h"
#include "mtbench/sql/script_source.h"

namespace mtbench {
namespace {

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

}  // namespace mtbench
