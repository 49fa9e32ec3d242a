#include <deque>

#include "mtbench/base/random.h"
#include "mtbench/base/units.h"
#include "mtbench/sql/statement.h"
#include "mtbench/tenant/rows.h"

namespace mtbench {
namespace {

using Cell = TableRows::Cell;

constexpr uint64_t kEndless = uint64_t{1} << 30U;  // More rows than any run inserts.

// What decides a column's value, or those of a foreign key's columns together.
struct Source {
  Digit digit;
  bool is_in_key = false;
  bool is_fixed = false;                // If so, it can only be a key's first digit.
  std::optional<uint64_t> skew_salt{};  // For a reference that may favour some parents.
};

bool IsOptional(const TableModel& table, const ForeignKey& key) {
  return std::ranges::any_of(key.columns, [&](size_t place) {
    return table.columns[place].is_nullable || table.columns[place].is_left_out;
  });
}

// Plans one table, once its parents have their plans.
class TablePlanner {
 public:
  // Gives the parent's rows, or null if there is no such table.
  using FindParent = std::function<const TableRows*(const std::string& name)>;

  TablePlanner(const TableModel& model, uint64_t rows, uint64_t salt)
      : model_(model), rows_(rows), salt_(salt), slots_(model.columns.size()) {}

  TableRows Plan(const FindParent& find_parent) && {
    plan_.obstacle = model_.obstacle;
    for (const ForeignKey* key : WidestFirst()) {
      if (key->parent != model_.name) FollowForeignKey(*key, find_parent(key->parent));
    }
    if (!plan_.can_be_filled()) return plan_;
    for (size_t place = 0; place < slots_.size(); ++place) {
      if (!slots_[place].cell && !model_.columns[place].is_left_out) AddOwnValues(place);
    }
    plan_.capacity = model_.most_rows;
    for (const auto& key : model_.keys)
      plan_.capacity = std::min(plan_.capacity, MakeDistinct(key));
    plan_.loaded = std::min(rows_, plan_.capacity);
    for (size_t place = 0; place < slots_.size(); ++place) FinishCell(place);
    for (const ForeignKey& key : model_.foreign_keys) {
      if (key.parent == model_.name) FollowOwnKey(key);
    }
    return Assemble();
  }

 private:
  struct Slot {
    std::optional<Cell> cell;
    Source* source = nullptr;  // Null for a NULL.
    bool is_reference = false;
  };

  // A column that is in several foreign keys follows the widest.
  std::vector<const ForeignKey*> WidestFirst() const {
    std::vector<const ForeignKey*> keys =
        Map(model_.foreign_keys, [&](const ForeignKey& key) { return &key; });
    std::ranges::stable_sort(
        keys, [](auto* a, auto* b) { return a->columns.size() > b->columns.size(); });
    return keys;
  }

  Cell CellOf(size_t place, Values values, std::vector<Digit> path = {}) const {
    return {QuoteName(model_.columns[place].name), std::move(values), std::move(path)};
  }

  static const Cell* CellNamed(const TableRows* parent, const std::string& column) {
    if (parent == nullptr) return nullptr;
    return FirstWhere(parent->cells, [&](const Cell& cell) {
      return EqualsIgnoreCase(cell.name, QuoteName(column));
    });
  }

  bool WantsNull(size_t place) const {
    const Column& column = model_.columns[place];
    return column.is_conditioned && column.values.For(0) == "NULL";
  }

  void LeaveEmpty(const ForeignKey& key) {
    if (!IsOptional(model_, key) && plan_.can_be_filled())
      plan_.obstacle = fmt::format("its parent {} has no generated rows", key.parent);
    for (const size_t place : key.columns) {
      if (model_.columns[place].is_nullable && !slots_[place].is_reference)
        slots_[place] = {CellOf(place, Values::OneOf({"NULL"}))};
    }
  }

  void FollowForeignKey(const ForeignKey& key, const TableRows* parent) {
    for (size_t i = 0; i < key.columns.size(); ++i) {
      if (CellNamed(parent, key.parent_columns[i]) == nullptr || WantsNull(key.columns[i]) ||
          model_.columns[key.columns[i]].is_left_out)
        return LeaveEmpty(key);
    }
    Source& source = sources_.emplace_back(Source{{.radix = parent->loaded}});
    const auto is_conditioned = [&](size_t place) { return model_.columns[place].is_conditioned; };
    if (model_.generator_version >= 2 && std::ranges::none_of(key.columns, is_conditioned))
      source.skew_salt = key.columns.front();
    // A condition on two references to one table mostly wants them to differ.
    if (model_.columns[key.columns.back()].is_conditioned)
      source.digit.shift = shifts_[key.parent]++;
    for (size_t i = 0; i < key.columns.size(); ++i) {
      Slot& slot = slots_[key.columns[i]];
      if (slot.is_reference) {
        slot.source->is_fixed = source.is_fixed = true;
      } else {
        const Cell& theirs = *CellNamed(parent, key.parent_columns[i]);
        slot = {CellOf(key.columns[i], theirs.values, theirs.path), &source, true};
      }
    }
  }

  void AddOwnValues(size_t place) {
    const Column& column = model_.columns[place];
    Source& source = sources_.emplace_back(
        Source{.digit = {.radix = column.values.count},
               .is_in_key = column.is_counter,
               .is_fixed = column.is_conditioned && !column.values.choices.empty()});
    slots_[place] = {CellOf(place, column.values), &source};
    slots_[place].cell->is_counter = column.is_counter;
  }

  // Makes digits of the key's columns, and gives how many rows they tell apart.
  uint64_t MakeDistinct(const std::vector<size_t>& key) {
    std::vector<Source*> digits;
    for (const size_t place : key) {
      Source* source = slots_[place].source;
      if (source == nullptr) return UINT64_MAX;  // NULLs never collide.
      AddOnce(digits, source);
    }
    std::ranges::stable_sort(digits,
                             [](auto* a, auto* b) { return a->digit.radix > b->digit.radix; });
    const Source* first = nullptr;
    uint64_t product = 1;
    for (Source* source : digits) {
      const bool was_free = !std::exchange(source->is_in_key, true) && !source->is_fixed;
      Digit& digit = source->digit;
      if (first == nullptr && digit.divisor == 1) {
        first = source;
        product = digit.radix;
      } else if (first != nullptr && was_free && product < kEndless) {
        digit.divisor = product;
        digit.first_radix = first->digit.radix;
        product *= digit.radix;
      }
    }
    return product;
  }

  void FinishCell(size_t place) {
    auto& [cell, source, is_reference] = slots_[place];
    if (source == nullptr) return;
    Digit digit = source->digit;
    const bool is_free = !source->is_in_key && !source->is_fixed;
    if (is_free && !is_reference) {
      const uint64_t named = cell->values.named.size();
      digit = {.radix = std::min(std::max(cell->values.spread, named), digit.radix),
               .salt = Random(salt_, place).Next(),
               .favourites = named};
    } else if (is_free && source->skew_salt) {
      digit = {.radix = digit.radix, .salt = source->skew_salt, .is_skewed = true};
    }
    cell->path.insert(cell->path.begin(), digit);
  }

  // The rows form a tree. Where a key or another parent has a say, each refers to itself.
  void FollowOwnKey(const ForeignKey& key) {
    const bool is_bound = std::ranges::any_of(key.columns, [&](size_t place) {
      return slots_[place].is_reference ||
             (slots_[place].source != nullptr && slots_[place].source->is_in_key);
    });
    const TableRows own = Assemble();
    for (size_t i = 0; i < key.columns.size(); ++i) {
      const size_t place = key.columns[i];
      const Cell* theirs = CellNamed(&own, key.parent_columns[i]);
      if (theirs == nullptr || !slots_[place].cell || slots_[place].is_reference ||
          WantsNull(place) || theirs->name == slots_[place].cell->name)
        continue;
      slots_[place].cell = CellOf(place, theirs->values, theirs->path);
      std::vector<Digit>& path = slots_[place].cell->path;
      path.insert(path.begin(), {.radix = plan_.loaded, .divisor = is_bound ? 1U : 2U});
    }
  }

  TableRows Assemble() const {
    TableRows plan = plan_;
    const auto has_counter = [&](const std::vector<size_t>& key) {
      return std::ranges::any_of(
          key, [&](size_t place) { return slots_[place].cell && slots_[place].cell->is_counter; });
    };
    plan.is_keyed_by_counter = std::ranges::all_of(model_.keys, has_counter);
    // Its own inserts could take the keys that a trigger needs.
    const bool is_reserved = !model_.fed_by.empty() && !plan.is_keyed_by_counter;
    plan.takes_inserts = model_.takes_inserts && plan.capacity > plan.loaded && !is_reserved;
    constexpr uint64_t kMostEverLoaded = 50'000'000;
    plan.first_inserted = std::max(
        plan.loaded, plan.is_keyed_by_counter ? 0 : std::min(plan.capacity / 4, kMostEverLoaded));
    for (size_t place = 0; place < slots_.size(); ++place) {
      if (!slots_[place].cell) continue;
      plan.cells.push_back(*slots_[place].cell);
      plan.cells.back().is_in_first_key =
          model_.is_found_by_key && !model_.keys.empty() && Includes(model_.keys[0], place);
    }
    return plan;
  }

  const TableModel& model_;
  uint64_t rows_;
  uint64_t salt_;
  std::vector<Slot> slots_;
  std::deque<Source> sources_;
  std::map<std::string, uint64_t> shifts_;
  TableRows plan_;
};

// Plans the tables of a schema, parents first.
class SchemaPlanner {
 public:
  SchemaPlanner(const std::vector<TableModel>& models, const RowCounts& rows, uint64_t seed)
      : models_(models), rows_(rows), seed_(seed), plans_(models.size()) {
    for (size_t place = 0; place < models.size(); ++place) {
      places_[models[place].name] = place;
      if (NeedsTwoParents(models[place])) least_ = 2;
    }
  }

  // Gives the table's place.
  size_t PlanNext() {
    const size_t place = ChooseNext();
    const TableModel& model = models_[place];
    std::deque<TableRows> foreseen;
    const auto find_parent = [&](const std::string& name) -> const TableRows* {
      if (!places_.contains(name)) return nullptr;
      if (!IsWaiting(name)) return &*plans_[places_.at(name)];
      if (!MustWaitFor(model, name)) return nullptr;
      // Its keys are likely to be what they would be without its own parents.
      TableModel alone = models_[places_.at(name)];
      alone.foreign_keys.clear();
      return &foreseen.emplace_back(PlanOne(alone, places_.at(name), {}));
    };
    plans_[place] = PlanOne(model, place, find_parent);
    plans_[place]->precedes_parent = !foreseen.empty();
    return place;
  }

  const TableRows& operator[](size_t place) const { return plans_[place].value(); }

 private:
  static bool NeedsTwoParents(const TableModel& model) {
    return std::ranges::count_if(model.foreign_keys, [&](const ForeignKey& key) {
             return model.columns[key.columns.back()].is_conditioned;
           }) > 1;
  }

  TableRows PlanOne(const TableModel& model, size_t place,
                    const TablePlanner::FindParent& find) const {
    return TablePlanner(model, std::max(rows_.For(model.name), least_), Random(seed_, place).Next())
        .Plan(find);
  }

  bool IsWaiting(const std::string& name) const {
    return places_.contains(name) && !plans_[places_.at(name)];
  }

  static bool MustWaitFor(const TableModel& model, const std::string& parent) {
    return std::ranges::any_of(model.foreign_keys, [&](const ForeignKey& key) {
      return key.parent == parent && !IsOptional(model, key);
    });
  }

  // A circle is broken where a reference may be NULL, if there is such a place.
  size_t ChooseNext() const {
    enum class Wait { kForNone, kForTrigger, kForOptionalParent, kForNeededParent };
    std::optional<std::pair<Wait, size_t>> best;
    for (size_t place = 0; place < models_.size(); ++place) {
      if (plans_[place]) continue;
      const TableModel& model = models_[place];
      const bool is_fed_later = std::ranges::any_of(
          model.fed_by, [&](const std::string& name) { return IsWaiting(name); });
      Wait wait = is_fed_later ? Wait::kForTrigger : Wait::kForNone;
      for (const ForeignKey& key : model.foreign_keys) {
        if (key.parent != model.name && IsWaiting(key.parent))
          wait = std::max(
              wait, IsOptional(model, key) ? Wait::kForOptionalParent : Wait::kForNeededParent);
      }
      if (wait == Wait::kForNone) return place;
      if (!best || wait < best->first) best = {wait, place};
    }
    return best.value().second;
  }

  const std::vector<TableModel>& models_;
  const RowCounts& rows_;
  uint64_t least_ = 1;
  uint64_t seed_;
  std::map<std::string, size_t> places_;
  std::vector<std::optional<TableRows>> plans_;
};

void WantWithAncestors(const std::vector<TableModel>& models, size_t place,
                       std::vector<TableRows>& tables) {
  if (std::exchange(tables[place].is_wanted, true)) return;
  for (const ForeignKey& key : models[place].foreign_keys) {
    if (const TableModel* parent = FirstWith(models, &TableModel::name, key.parent))
      WantWithAncestors(models, parent - models.data(), tables);
  }
}

}  // namespace

uint64_t Digit::Of(uint64_t index) const {
  if (!salt) return (index / divisor + index % first_radix + shift) % radix;
  Random random(*salt, index);
  if (is_skewed) {
    const double place = random.Fraction();
    return static_cast<uint64_t>(place * place * place * static_cast<double>(radix));
  }
  return random.Below(favourites > 0 && index % 2 == 0 ? std::min(favourites, radix) : radix);
}

uint64_t TableRows::Cell::NumberFor(uint64_t index) const {
  for (const Digit& digit : path) index = digit.Of(index);
  return path.empty() ? 0 : index;
}

std::string TableRows::ColumnList() const { return "(" + Join(Map(cells, &Cell::name), ",") + ")"; }

size_t TableRows::max_size() const {
  return 2 + SumOf(cells, [](const Cell& cell) { return cell.values.max_size() + 1; });
}

char* TableRows::Write(char* out, uint64_t index, Counter counter) const {
  constexpr std::string_view kNull = "NULL";
  *out++ = '(';
  for (const Cell& cell : cells) {
    if (&cell != &cells.front()) *out++ = ',';
    out = cell.is_counter && counter == Counter::kByServer
              ? std::copy(kNull.begin(), kNull.end(), out)
              : cell.values.Write(out, cell.NumberFor(index));
  }
  *out++ = ')';
  return out;
}

std::string TableRows::For(uint64_t index, Counter counter) const {
  std::string text(max_size(), ' ');
  text.resize(Write(text.data(), index, counter) - text.data());
  return text;
}

std::string TableRows::FindFirst() const {
  Strings equalities;
  for (const Cell& cell : cells) {
    if (cell.is_in_first_key)
      equalities.push_back(cell.name + "=" + cell.values.For(cell.NumberFor(0)));
  }
  return equalities.empty() ? "LIMIT 1" : "WHERE " + Join(equalities, " AND ");
}

uint64_t RowCounts::For(std::string_view table) const {
  const auto named = by_table.find(ToLower(table));
  return named == by_table.end() ? each : named->second;
}

RowCounts RowCounts::AtLeast(const RowCounts& other) const {
  RowCounts higher{std::max(each, other.each), by_table};
  higher.by_table.insert(other.by_table.begin(), other.by_table.end());
  for (auto& [table, count] : higher.by_table) count = std::max(For(table), other.For(table));
  return higher;
}

std::string RowCounts::Text() const {
  Strings parts =
      Map(by_table, [](auto& one) { return fmt::format("{}={}", one.first, one.second); });
  if (each > 0 || parts.empty()) parts.insert(parts.begin(), std::to_string(each));
  return Join(parts, ",");
}

std::string RowCounts::InWords() const {
  Strings parts =
      Map(by_table, [](auto& one) { return FormatCount(one.second) + " for " + one.first; });
  if (each > 0)
    parts.push_back(FormatCount(each) +
                    (parts.empty() ? " for each table" : " for each other table"));
  return Join(parts, ", ");
}

RowPlan::RowPlan(const std::vector<TableModel>& models, const RowCounts& rows, uint64_t seed)
    : tables(models.size()) {
  SchemaPlanner planner(models, rows, seed);
  for (size_t left = models.size(); left > 0; --left) {
    const size_t place = planner.PlanNext();
    tables[place] = planner[place];
    order.push_back(place);
  }
  for (size_t place = 0; place < models.size(); ++place) {
    if (rows.For(models[place].name) > 0) WantWithAncestors(models, place, tables);
  }
}

}  // namespace mtbench
