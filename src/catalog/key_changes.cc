#include "catalog/key_changes.h"

#include "mtbench/sql/script_source.h"

namespace mtbench {
namespace {

constexpr std::string_view kDrawStem = "mtbench_draw_";

// With a name in place of each draw.
std::string WithNamedDraws(const WorkloadStatement& statement) {
  std::string sql;
  for (const auto& [part, draw] : statement.parts)
    sql += InSchema(part, "own") + (draw ? fmt::format(" {}{} ", kDrawStem, *draw) : "");
  return sql;
}

// Reads from one statement what it does to the keys of one table.
class ChangeFinder {
 public:
  ChangeFinder(const Statement& statement, const std::vector<Draw>& draws,
               const FollowedTable& table)
      : statement_(statement), draws_(draws), table_(table), key_(table.model.keys[0]) {}

  std::vector<KeyChange> Find() && {
    if (const auto insertion = Insertion::Of(statement_)) {
      if (insertion->table == table_.model.name && key_.size() == 1) FindAdded(*insertion);
    } else if (IsOnlyAboutTable()) {
      FindGone();
    }
    return std::move(changes_);
  }

 private:
  const Column& key_column() const { return table_.model.columns[key_[0]]; }
  bool IsKeyColumn(std::string_view name) const {
    return EqualsIgnoreCase(name, key_column().name);
  }

  std::optional<size_t> DrawAt(size_t at) const {
    const std::string_view word = statement_[at].text;
    return word.starts_with(kDrawStem) ? ParseNumber<size_t>(word.substr(kDrawStem.size()))
                                       : std::nullopt;
  }

  bool IsOwnKey(std::optional<size_t> draw) const {
    return draw && draws_.at(*draw).kind == Draw::Kind::kKey &&
           EqualsIgnoreCase(draws_[*draw].table, table_.model.name);
  }

  // Whether it has one table, which is this one, and then a WHERE or a SET.
  bool IsOnlyAboutTable() const {
    size_t at = statement_[0].Is("UPDATE") ? 1 : statement_.Find(0, {"FROM"}) + 1;
    if (statement_[at + 1].Is(".")) at += 2;
    return statement_[0].IsAny({"SELECT", "UPDATE", "DELETE"}) &&
           statement_[at].Unquoted() == table_.model.name &&
           statement_[at + 1].IsAny({"WHERE", "SET"});
  }

  void FindGone() {
    const size_t where = statement_.Find(0, {"WHERE"});
    const bool deletes = statement_[0].Is("DELETE");
    for (size_t at = where + 1; at < statement_.size(); ++at) {
      if (!IsOwnKey(DrawAt(at))) continue;
      size_t test = at - 1;
      while (statement_[test].Is(",") && DrawAt(test - 1)) test -= 2;
      const bool is_listed = statement_[test].Is("(") && statement_[test - 1].Is("IN");
      if (is_listed) --test;
      if (!statement_[test].IsAny({"=", "IN"}) ||
          !(key_.size() > 1 ? statement_[test - 1].Is(")")
                            : IsKeyColumn(statement_[test - 1].Unquoted())))
        continue;
      if (deletes) Add(KeyChange::Kind::kDeletes, *DrawAt(at));
      // With another condition, or with SKIP LOCKED, a row that is there may not be found.
      if (!is_listed && at + 1 == statement_.size() &&
          !statement_.Has({"AND", "OR", "HAVING"}, where))
        Add(KeyChange::Kind::kMisses, *DrawAt(at));
    }
  }

  void FindAdded(const Insertion& insertion) {
    const Strings columns =
        insertion.columns.empty() ? Map(table_.model.columns, &Column::name) : insertion.columns;
    const size_t column =
        std::ranges::find_if(columns, [&](auto& name) { return IsKeyColumn(name); }) -
        columns.begin();
    const size_t end = statement_.Find(insertion.rest, {"ON", "RETURNING"});
    bool is_by_counter = true;
    const auto see_value = [&](size_t at) {
      is_by_counter = is_by_counter && statement_[at].IsAny({"NULL", "DEFAULT", "0"});
      const bool is_whole = at + 1 == end || statement_[at + 1].IsAny({",", ")"});
      if (const auto draw = DrawAt(at); draw && is_whole) AddDrawn(*draw);
    };
    if (statement_[insertion.rest].Is("SET")) {
      for (size_t at = insertion.rest; at < end; at = statement_.Find(at + 1, {","})) {
        if (IsKeyColumn(statement_[at + 1].Unquoted())) see_value(at + 3);
      }
    } else if (column < columns.size()) {
      is_by_counter = statement_[insertion.rest].IsAny({"VALUES", "VALUE"});
      for (size_t at = insertion.rest; (at = statement_.Find(at + 1, {"("})) < end;
           at = statement_.Find(at + 1, {")"})) {
        size_t before = at;
        for (size_t passed = 0; passed < column; ++passed)
          before = statement_.Find(before + 1, {","});
        see_value(before + 1);
      }
    }
    if (is_by_counter && key_column().is_counter && table_.takes_numbers)
      Add(statement_.Has({"DUPLICATE"}) || statement_[0].Is("REPLACE")
              ? KeyChange::Kind::kCountsOne
              : KeyChange::Kind::kCountsAll,
          0);
  }

  void AddDrawn(size_t draw) {
    const Draw::Kind kind = draws_.at(draw).kind;
    const bool is_number =
        kind == Draw::Kind::kUnique || (kind == Draw::Kind::kInteger && draws_[draw].least >= 0);
    if (IsOwnKey(draw)) Add(KeyChange::Kind::kAdds, draw);
    if (is_number && table_.takes_numbers)
      Add(KeyChange::Kind::kAdds, draw,
          Literal::kNewKey + (kind == Draw::Kind::kUnique ? kFirstUnique : draws_[draw].least));
  }

  void Add(KeyChange::Kind kind, size_t draw, uint64_t offset = 0) {
    changes_.push_back({kind, table_.place, draw, offset});
  }

  const Statement& statement_;
  const std::vector<Draw>& draws_;
  const FollowedTable& table_;
  const std::vector<size_t>& key_;
  std::vector<KeyChange> changes_;
};

}  // namespace

std::vector<KeyChange> FindKeyChanges(const WorkloadStatement& statement,
                                      const std::vector<Draw>& draws, const FollowedTable& table) {
  const std::string sql = WithNamedDraws(statement);
  return ChangeFinder(Statement(sql), draws, table).Find();
}

}  // namespace mtbench
