#include "catalog/log_writes.h"

#include "catalog/key_changes.h"

namespace mtbench {
namespace {

using Kind = StatementValues::Kind;

// A story keeps to one tenant, and long ones would spare the caches.
constexpr size_t kLongestStory = 32;

// The end of a text that a fresh number can take the place of, in whole characters and escapes. In
// a long text it lies early enough for an index on a prefix.
std::string_view EndToReplace(std::string_view text) {
  constexpr size_t kLatest = 64;
  const bool is_binary = Printable(text) != text;
  std::vector<size_t> starts = {0};
  for (size_t at = 0; at < text.size() && starts.size() <= kLatest; starts.push_back(at)) {
    const bool is_doubled =
        Contains("'\"{", text.substr(at, 1)) && text.substr(at + 1).starts_with(text[at]);
    at = std::min(at + (is_doubled || text[at] == '\\' ? 2 : 1), text.size());
    while (!is_binary && at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
  }
  const size_t first = starts[Less(starts.size() - 1, Literal::kHexDigits)];
  return text.substr(first, starts.back() - first);
}

bool TakesFreshText(const Values& values) {
  return values.before.starts_with('\'') && values.choices.empty() &&
         (values.letters == 0 || values.letters >= Literal::kHexDigits);
}

bool TakesFreshNumber(const Values& values) {
  return values.before.empty() && values.count > 2 * kFirstUnique;
}

class WritePlanner {
 public:
  WritePlanner(std::vector<ReplayedUnit>& units, const SchemaTemplate& contents)
      : units_(units), models_(contents.models), ids_(units, contents), lengths_(units.size(), 1) {}

  std::vector<uint64_t> Plan() && {
    for (; place_ < units_.size(); ++place_) {
      JoinStories();
      for (ReplayedStatement& statement : unit().statements) Plan(statement);
    }
    for (size_t place = 0; place < units_.size(); ++place) units_[place].story = StoryOf(place);
    return std::move(bounds_);
  }

 private:
  // A value that the log inserted, and that is another each time that it is replayed.
  struct Birth {
    size_t unit;
    size_t draw;
    std::shared_ptr<const Literal> literal;
  };

  ReplayedUnit& unit() { return units_[place_]; }
  const Column& ColumnAt(ColumnId id) const { return models_[id.table].columns[id.column]; }

  size_t StoryOf(size_t place) const {
    while (units_[place].story != place) place = units_[place].story;
    return place;
  }

  const Birth* BirthOf(const LoggedValue& value) const {
    const auto found = births_.find({ids_.OriginOf(value.column), std::string(value.text)});
    return found == births_.end() ? nullptr : &found->second;
  }

  // A unit needs an earlier one's row if it writes with it, or reads it on the same connection.
  void JoinStories() {
    for (const ReplayedStatement& statement : unit().statements) {
      const bool writes = IsOneOf(statement.values.verb, {"INSERT", "REPLACE", "UPDATE", "DELETE"});
      for (const LoggedValue& value : statement.values.values) {
        const Birth* birth = BirthOf(value);
        if (birth == nullptr) continue;
        if (!writes && units_[birth->unit].logged->connection != unit().logged->connection)
          continue;
        const auto [first, second] = std::minmax({StoryOf(birth->unit), StoryOf(place_)});
        if (first == second || lengths_[first] + lengths_[second] > kLongestStory) continue;
        units_[second].story = first;
        lengths_[first] += lengths_[second];
      }
    }
  }

  void Plan(ReplayedStatement& statement) {
    const StatementValues& values = statement.values;
    for (const LoggedValue& value : values.values) Follow(statement, value);
    if (values.kind == Kind::kDelete)
      statement.is_undone = statement.edits.empty() && !IsPutBack(statement);

    const auto id = ids_.of_insert.find(&statement);
    const bool has_id = id != ids_.of_insert.end();
    // A new id shows that an upsert did insert.
    if (values.kind != Kind::kInsert && !has_id) return;
    if (has_id) AddNewId(statement, 0, id->second);
    const bool is_fresh = values.rows > 0 && !PutsBack(statement) && Freshen(statement);
    if (!is_fresh && values.kind == Kind::kInsert) BearDuplicates(statement);
  }

  void Follow(ReplayedStatement& statement, const LoggedValue& value) {
    const Birth* birth = BirthOf(value);
    if (birth == nullptr || StoryOf(birth->unit) != StoryOf(place_)) return;
    const std::string_view part = birth->literal == hex_ ? EndToReplace(value.text) : value.text;
    statement.edits[part.data()] = {part.size(), "", birth->literal, birth->draw};
  }

  static bool IsEdited(const ReplayedStatement& statement, const LoggedValue& value) {
    const auto edit = statement.edits.lower_bound(value.whole.data());
    return edit != statement.edits.end() && edit->first < value.whole.end();
  }

  size_t AddBirth(ColumnId column, std::string text,
                  const std::shared_ptr<const Literal>& literal) {
    births_[{ids_.OriginOf(column), std::move(text)}] = {place_, bounds_.size(), literal};
    bounds_.push_back(literal == id_ ? 1 : MixTransaction::kUnique);
    return bounds_.size() - 1;
  }

  void AddNewId(ReplayedStatement& insert, size_t row, uint64_t logged) {
    const ColumnId counter = CounterOf(models_, insert.values.table).value();
    insert.new_ids.push_back({AddBirth(counter, std::to_string(logged), id_), row, logged});
  }

  // Whether an application replaces rows, by deleting them and inserting them again.
  static bool Replaces(const ReplayedStatement& deletion, const ReplayedStatement& insert) {
    const auto is_inserted = [&](const LoggedValue& value) {
      return std::ranges::any_of(insert.values.values, [&](const LoggedValue& other) {
        return other.column == value.column && other.text == value.text;
      });
    };
    return &deletion < &insert && deletion.values.kind == Kind::kDelete &&
           (insert.values.kind == Kind::kInsert || insert.values.kind == Kind::kUpsert) &&
           deletion.values.table == insert.values.table &&
           (!Statement(deletion.sql).Has({"WHERE"}) ||
            std::ranges::any_of(deletion.values.values, is_inserted));
  }
  bool IsPutBack(const ReplayedStatement& deletion) {
    return std::ranges::any_of(unit().statements,
                               [&](auto& each) { return Replaces(deletion, each); });
  }
  bool PutsBack(const ReplayedStatement& insert) {
    return std::ranges::any_of(unit().statements,
                               [&](auto& each) { return Replaces(each, insert); });
  }

  // False if a unique key has no column that can be made fresh.
  bool Freshen(ReplayedStatement& insert) {
    const std::vector<LoggedValue>& values = insert.values.values;
    bool is_fresh = true;
    auto first = values.begin();
    for (size_t row = 0; row < insert.values.rows; ++row) {
      const auto end =
          std::find_if(first, values.end(), [&](auto& each) { return each.row != row; });
      for (const std::vector<size_t>& key : models_[insert.values.table].keys)
        is_fresh = FreshenKey(insert, {first, end}, key) && is_fresh;
      first = end;
    }
    return is_fresh;
  }

  bool FreshenKey(ReplayedStatement& insert, std::span<const LoggedValue> row,
                  const std::vector<size_t>& key) {
    const LoggedValue* best = nullptr;
    for (const size_t column : key) {
      const LoggedValue* value =
          FirstWith(row, &LoggedValue::column, ColumnId{insert.values.table, column});
      if (Includes(insert.values.always_new, column) ||
          (value != nullptr && IsEdited(insert, *value)))
        return true;
      if (ColumnAt({insert.values.table, column}).is_counter) {
        if (value != nullptr) LeaveToCounter(insert, *value);
        return true;
      }
      if (value != nullptr && RoomIn(*value, key) >= (best == nullptr ? 1 : RoomIn(*best, key)))
        best = value;
    }
    if (best == nullptr) return false;
    const bool is_text = TakesFreshText(ColumnAt(best->column).values);
    AddBirth(best->column, std::string(best->text), is_text ? hex_ : number_);
    // The unit may have made sure beforehand that there is no such row.
    for (ReplayedStatement* each = unit().statements.data(); each < &insert; ++each) {
      for (const LoggedValue& value : each->values.values) {
        if (value.column == best->column && value.text == best->text) Follow(*each, value);
      }
    }
    Follow(insert, *best);
    return true;
  }

  // How fit a part of a key is to be made fresh: a long text most, and a reference not at all.
  size_t RoomIn(const LoggedValue& value, const std::vector<size_t>& key) const {
    const Column& column = ColumnAt(value.column);
    if (ids_.OriginOf(value.column) != value.column) return 0;
    if (TakesFreshText(column.values) && value.whole != value.text) return 2 + value.text.size();
    const bool may_refer = key.size() > 1 && ToLower(column.name).ends_with("_id");
    return TakesFreshNumber(column.values) && !may_refer ? 1 : 0;
  }

  void LeaveToCounter(ReplayedStatement& insert, const LoggedValue& value) {
    const uint64_t id = NumberIn(value.text);
    if (id == 0) return;
    insert.edits[value.whole.data()] = {value.whole.size(), "NULL"};
    AddNewId(insert, value.row.value(), id);
  }

  // REPLACE does the work of an INSERT, but would delete the rows that refer to the old one.
  void BearDuplicates(ReplayedStatement& insert) const {
    const StatementValues& values = insert.values;
    const auto is_parent = [&](const auto& link) { return link.second.table == values.table; };
    const bool replaces = std::ranges::none_of(ids_.parents, is_parent);
    insert.edits[values.verb.data()] = {values.verb.size(), replaces ? "REPLACE" : "INSERT IGNORE"};
  }

  std::vector<ReplayedUnit>& units_;
  const std::vector<TableModel>& models_;
  LoggedIds ids_;
  size_t place_ = 0;
  std::vector<size_t> lengths_;  // Of the stories that begin with each unit.
  std::map<std::pair<ColumnId, std::string>, Birth> births_;
  std::vector<uint64_t> bounds_;
  std::shared_ptr<const Literal> id_ = std::make_shared<Literal>(Literal::Integer(0));
  std::shared_ptr<const Literal> number_ =
      std::make_shared<Literal>(Literal::Integer(kFirstUnique));
  std::shared_ptr<const Literal> hex_ = std::make_shared<Literal>(Literal::Hex());
};

}  // namespace

std::vector<uint64_t> MakeWritesRepeatable(std::vector<ReplayedUnit>& units,
                                           const SchemaTemplate& contents) {
  const ValueFinder finder(contents.models);
  for (ReplayedUnit& unit : units) {
    for (ReplayedStatement& statement : unit.statements)
      statement.values = finder.In(statement.sql);
  }
  return WritePlanner(units, contents).Plan();
}

}  // namespace mtbench
