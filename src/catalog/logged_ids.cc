#include "catalog/log_writes.h"

namespace mtbench {
namespace {

// A number that a connection used, for the first time in that column, soon after it inserted a row.
struct Sighting {
  const ReplayedStatement* insert;
  int64_t rows_before;  // That the log had inserted into the table.
  int64_t number;
  size_t distance;  // In statements.
};

// A place in one kind of statement that may hold the new ids of a table.
struct Suspect {
  auto operator<=>(const Suspect&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

  size_t table;
  uint32_t fingerprint;
  ColumnId column;
};

using Sightings = std::map<Suspect, std::vector<Sighting>>;

class SightingFinder {
 public:
  explicit SightingFinder(const std::vector<TableModel>& models) : models_(models) {}

  void Add(const ReplayedUnit& unit) {
    Client& client = clients_[unit.logged->connection];
    for (const ReplayedStatement& statement : unit.statements) {
      ++client.statements;
      ++statements_;
      for (const LoggedValue& value : statement.values.values) See(client, statement, value);
      const StatementValues& values = statement.values;
      if (values.rows == 0 || !CounterOf(models_, values.table)) continue;
      if (values.rows == 1)
        client.inserts[values.table] = {&statement, rows_[values.table], client.statements,
                                        statements_};
      rows_[values.table] += static_cast<int64_t>(values.rows);
      all_rows[values.table] += unit.logged->weight * static_cast<double>(values.rows);
    }
  }

  Sightings sightings;
  std::map<size_t, double> all_rows;  // Also those of the units that are not in the sample.

 private:
  struct Insert {
    const ReplayedStatement* statement;
    int64_t rows_before;
    size_t place_in_client;
    size_t place;
  };
  struct Client {
    size_t statements = 0;
    std::map<size_t, Insert> inserts;  // The latest into each table.
  };

  void See(const Client& client, const ReplayedStatement& statement, const LoggedValue& value) {
    constexpr size_t kSoon = 200;
    const std::optional<int64_t> number = ParseNumber<int64_t>(value.text);
    if (!number || *number <= 0) return;
    const size_t first_use =
        first_uses_.try_emplace({value.column, *number}, statements_).first->second;
    for (const auto& [table, insert] : client.inserts) {
      const size_t distance = client.statements - insert.place_in_client;
      if (first_use <= insert.place || distance > kSoon) continue;
      std::vector<Sighting>& seen = sightings[{table, statement.logged->fingerprint, value.column}];
      if (seen.empty() || seen.back().insert != insert.statement)
        seen.push_back({insert.statement, insert.rows_before, *number, distance});
    }
  }

  const std::vector<TableModel>& models_;
  size_t statements_ = 0;
  std::map<uint64_t, Client> clients_;
  std::map<size_t, int64_t> rows_;
  std::map<std::pair<ColumnId, int64_t>, size_t> first_uses_;
};

double NextIdOf(const TemplateTable& table) {
  return static_cast<double>(table.NextId().value_or(1));
}

// The dump may be a good deal newer than the log.
double LeastNewId(double next_id, double inserted_rows) { return next_id / 2 - inserted_rows; }

// How well a suspect's numbers pass for a table's ids. The least is the best.
struct Fit {
  auto operator<=>(const Fit&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

  bool is_undeclared;  // By the table's key, or a foreign key to it.
  double out_of_step;  // The share of them that did not rise by the number of inserted rows.
  bool is_unnamed;     // Whether the column's name lacks the table's.
  double from_next_id;
  size_t distance;
};

// Ids rise, and lie near the table's counter. A column that no key ties to them has to show it a
// few times.
std::optional<Fit> FitOf(const std::vector<Sighting>& seen, bool is_declared, bool is_named,
                         double next_id, double inserted_rows) {
  size_t falls = 0;
  size_t out_of_step = 0;
  for (size_t i = 1; i < seen.size(); ++i) {
    const int64_t rise = seen[i].number - seen[i - 1].number;
    falls += static_cast<size_t>(rise <= 0);
    out_of_step += static_cast<size_t>(rise != seen[i].rows_before - seen[i - 1].rows_before);
  }
  const auto last = static_cast<double>(seen.back().number);
  const bool is_proven = is_declared || (seen.size() >= 3 && last <= 2 * (next_id + inserted_rows));
  if (!is_proven || 4 * falls > seen.size() || last < LeastNewId(next_id, inserted_rows))
    return std::nullopt;
  return Fit{!is_declared, Ratio(out_of_step, seen.size() - 1), !is_named, std::abs(last - next_id),
             seen.back().distance};
}

std::map<ColumnId, ColumnId> ParentsByForeignKeys(const std::vector<TableModel>& models) {
  std::map<ColumnId, ColumnId> parents;
  for (size_t table = 0; table < models.size(); ++table) {
    for (const ForeignKey& key : models[table].foreign_keys) {
      const TableModel* parent = FirstWith(models, &TableModel::name, key.parent);
      for (size_t i = 0; parent != nullptr && i < key.columns.size(); ++i) {
        if (const Column* column = FirstWith(parent->columns, &Column::name, key.parent_columns[i]))
          parents[{table, key.columns[i]}] = {static_cast<size_t>(parent - models.data()),
                                              static_cast<size_t>(column - parent->columns.data())};
      }
    }
  }
  return parents;
}

}  // namespace

std::optional<ColumnId> CounterOf(const std::vector<TableModel>& models, size_t table) {
  const std::vector<Column>& columns = models[table].columns;
  const Column* counter = FirstWhere(columns, std::mem_fn(&Column::is_counter));
  if (counter == nullptr) return std::nullopt;
  return ColumnId{table, static_cast<size_t>(counter - columns.data())};
}

LoggedIds::LoggedIds(const std::vector<ReplayedUnit>& units, const SchemaTemplate& contents)
    : parents(ParentsByForeignKeys(contents.models)) {
  const std::vector<TableModel>& models = contents.models;
  SightingFinder finder(models);
  for (const ReplayedUnit& unit : units) finder.Add(unit);

  std::multimap<Fit, const Sightings::value_type*> best_first;
  for (const auto& each : finder.sightings) {
    const auto& [table, fingerprint, column] = each.first;
    const Column& named = models[column.table].columns[column.column];
    const bool is_declared = OriginOf(column) == CounterOf(models, table);
    const double next_id = NextIdOf(contents.tables[table]);
    // A running number of the application's own, such as that of an invoice, rises with the ids.
    const bool is_own_number = column.table == table ||
                               (Includes(models[column.table].keys, std::vector{column.column}) &&
                                std::abs(static_cast<double>(each.second.back().number) - next_id) >
                                    finder.all_rows[table] + 1);
    if (!is_declared && (named.is_counter || parents.contains(column) || is_own_number)) continue;
    if (const auto fit = FitOf(each.second, is_declared, Contains(named.name, models[table].name),
                               next_id, finder.all_rows[table]))
      best_first.emplace(*fit, &each);
  }
  for (const auto& [fit, each] : best_first) {
    const auto& [suspect, seen] = *each;
    const ColumnId counter = CounterOf(models, suspect.table).value();
    const ColumnId origin = OriginOf(suspect.column);
    const size_t conflicts = std::ranges::count_if(seen, [&](const Sighting& one) {
      const auto known = of_insert.find(one.insert);
      return known != of_insert.end() && std::cmp_not_equal(known->second, one.number);
    });
    if (2 * conflicts >= seen.size() || (origin != counter && origin != suspect.column)) continue;
    if (origin != counter) parents[suspect.column] = counter;
    for (const Sighting& one : seen) of_insert.emplace(one.insert, one.number);
  }
  for (const auto& [table, rows] : finder.all_rows)
    PairInOrder(units, CounterOf(models, table).value(),
                LeastNewId(NextIdOf(contents.tables[table]), rows));
}

// As in a queue, whose rows one connection inserts and another one changes or deletes: each id that
// is among the highest so far goes to the oldest INSERT that has none.
void LoggedIds::PairInOrder(const std::vector<ReplayedUnit>& units, ColumnId counter,
                            double least) {
  constexpr uint64_t kOutOfOrder = 16;
  std::deque<const ReplayedStatement*> waiting;
  std::set<uint64_t> seen = {0};
  for (const ReplayedUnit& unit : units) {
    for (const ReplayedStatement& statement : unit.statements) {
      const StatementValues& values = statement.values;
      if (values.rows > 0 && values.table == counter.table) {
        if (const auto known = of_insert.find(&statement); known != of_insert.end()) {
          seen.insert(known->second);
        } else if (values.rows == 1 && values.kind == StatementValues::Kind::kInsert) {
          waiting.push_back(&statement);
        }
      } else if (IsOneOf(values.verb, {"UPDATE", "DELETE"})) {
        for (const LoggedValue& value :
             Filter(values.values, [&](auto& each) { return each.column == counter; })) {
          const uint64_t id = NumberIn(value.text);
          if (!seen.insert(id).second || waiting.empty() || id + kOutOfOrder < *seen.rbegin() ||
              static_cast<double>(id) < least)
            continue;
          of_insert.emplace(waiting.front(), id);
          waiting.pop_front();
        }
      }
    }
  }
}

ColumnId LoggedIds::OriginOf(ColumnId column) const {
  // Foreign keys can form a circle.
  for (size_t left = parents.size(); left > 0 && parents.contains(column); --left)
    column = parents.at(column);
  return column;
}

}  // namespace mtbench
