#pragma once

#include "catalog/logged_values.h"
#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {

// A statement of a log on its way into a mix.
struct ReplayedStatement {
  // What takes the place of a part of the SQL: a text, or the value of one of the story's draws.
  struct Edit {
    size_t length = 0;
    std::string text{};
    std::shared_ptr<const Literal> value{};
    size_t draw = 0;
  };

  const LoggedStatement* logged;
  std::string sql;  // In the form that SqlTemplate reads.
  StatementValues values{};
  std::map<const char*, Edit> edits{};  // By where they begin.
  std::vector<NewId> new_ids{};
  bool is_undone = false;
};

struct ReplayedUnit {
  const LoggedUnit* logged;
  std::vector<ReplayedStatement> statements{};
  size_t story = 0;  // The place of its story's first unit.
};

// The ids that AUTO_INCREMENT gave out in production, which no log records.
class LoggedIds {
 public:
  // Works them out from the statements that follow each INSERT. Their values must have been found.
  LoggedIds(const std::vector<ReplayedUnit>& units, const SchemaTemplate& contents);

  // Where the values of a column come from: the end of its foreign keys, or the counter whose ids
  // the log puts there, or else the column itself.
  ColumnId OriginOf(ColumnId column) const;

  std::map<const ReplayedStatement*, uint64_t> of_insert;
  std::map<ColumnId, ColumnId> parents;

 private:
  void PairInOrder(const std::vector<ReplayedUnit>& units, ColumnId counter, double least);
};

std::optional<ColumnId> CounterOf(const std::vector<TableModel>& models, size_t table);

// Changes one class's units so that their writes work any number of times, and joins those that
// need each other's new rows into stories. Gives the bounds of the draws, which are numbered
// through all stories. docs/query-logs.md has the rules.
std::vector<uint64_t> MakeWritesRepeatable(std::vector<ReplayedUnit>& units,
                                           const SchemaTemplate& contents);

}  // namespace mtbench
