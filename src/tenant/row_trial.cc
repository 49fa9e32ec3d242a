#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

constexpr uint64_t kTrialRows = 17;  // More than a condition has solutions.
constexpr uint64_t kFarthestRow = 100'000'000;
constexpr unsigned kDuplicateKey = 1062;
constexpr unsigned kSignal = 1644;

// A trigger may copy a long text into a short column, or reject a literal. False if there is none.
bool MakeValuesPlain(TableModel& model) {
  bool any = false;
  for (Column& column : model.columns) {
    any |= std::exchange(column.values.longest, 0) > 0;
    any |= !std::exchange(column.values.named, {}).empty();
  }
  return any;
}

// Leaves to the server whatever it can fill in. False if there is no such column left.
bool LeaveOutOptionalColumns(TableModel& model) {
  std::set<size_t> in_keys;
  for (const auto& key : model.keys) in_keys.insert(key.begin(), key.end());
  bool any = false;
  for (size_t place = 0; place < model.columns.size(); ++place) {
    Column& column = model.columns[place];
    if (column.is_left_out || in_keys.contains(place) ||
        !(column.is_nullable || column.has_default))
      continue;
    any = column.is_left_out = true;
  }
  return any;
}

// Inserts generated rows into the tables of the session's current schema, and notes in the models
// what each takes. Leaves the tables and the session fit for nothing else.
class RowTrial {
 public:
  RowTrial(Connection& connection, std::vector<TableModel>& models)
      : connection_(connection), models_(models), plan_(models, {kTrialRows}, 0) {}

  void Run() {
    connection_.Execute("SET sql_mode='STRICT_ALL_TABLES', autocommit=0");
    std::set<size_t> done;
    const auto is_open = [&](size_t table) {
      return !done.contains(table) && plan_.tables[table].can_be_filled();
    };
    while (const size_t* next = FirstWhere(plan_.order, is_open)) {
      if (Fill(*next)) {
        done.insert(*next);
      } else {
        plan_ = RowPlan(models_, {kTrialRows}, 0);
      }
    }

    connection_.Execute("SET foreign_key_checks=1");
    std::erase_if(plan_.order, [&](size_t table) { return !plan_.tables[table].can_be_filled(); });
    for (const size_t table : plan_.order) TryUse(table);
    // Last, because this runs the counters up.
    for (const size_t table : plan_.order) FindLimit(table);
    connection_.Execute("ROLLBACK");
  }

 private:
  // The server's objection, if it has one.
  std::optional<ServerError> Insert(size_t table, uint64_t index, TableRows::Counter counter) {
    ThrowIfInterrupted();
    const TableRows& rows = plan_.tables[table];
    try {
      connection_.Execute(fmt::format("INSERT INTO {} {} VALUES {}", QuoteName(models_[table].name),
                                      rows.ColumnList(), rows.For(index, counter)));
      return std::nullopt;
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      return error;
    }
  }

  // The script or a trigger may have made a row with that key, which does as well.
  std::optional<ServerError> Provide(size_t table, uint64_t index) {
    auto error = Insert(table, index, TableRows::Counter::kExplicit);
    return error && error->code() == kDuplicateKey ? std::nullopt : error;
  }

  // False if the model had to change.
  bool Fill(size_t table) {
    const TableRows& rows = plan_.tables[table];
    TableModel& model = models_[table];
    connection_.Execute(fmt::format("SET foreign_key_checks={:d}", !rows.precedes_parent));
    for (uint64_t index = 0; index < rows.loaded; ++index) {
      const std::optional<ServerError> error = Provide(table, index);
      // The last row's references may wrap round, and so be out of order.
      if (!error || index == kTrialRows - 1) continue;
      if (MakeValuesPlain(model) || LeaveOutOptionalColumns(model)) return false;
      // Only an objection to the row's values leaves the rows before it of any use.
      if (index == 0 || error->kind() != ErrorKind::kRowRejected)
        model.obstacle = Explain(table, *error);
      model.most_rows = index;
      return false;
    }
    if (Finds(table, "LIMIT 1")) return true;
    const auto clash = Insert(table, 0, TableRows::Counter::kExplicit);
    model.obstacle = clash ? "a trigger fails: " + clash->message() : "it keeps no row";
    return false;
  }

  // A signal's text holds no value of a row if a trigger has it word for word.
  std::string ExplainSignal() {
    const std::string text = connection_.Rows("SHOW ERRORS").at(0).at(2);
    const auto is_fixed = connection_.Value(
        fmt::format("SELECT 1 FROM information_schema.triggers WHERE trigger_schema=DATABASE() AND "
                    "LOCATE({}, action_statement)",
                    QuoteBytes(QuoteText(text))));
    return is_fixed ? "a trigger says: " + text : "a trigger rejects it";
  }

  std::string Explain(size_t table, const ServerError& error) {
    if (error.code() == kSignal) return ExplainSignal();
    if (error.kind() == ErrorKind::kRowRejected) return error.message();
    const auto trigger = connection_.Value(
        "SELECT 1 FROM information_schema.triggers WHERE event_manipulation='INSERT' AND "
        "event_object_schema=DATABASE() AND event_object_table=" +
        QuoteText(models_[table].name));
    if (!trigger) return error.message();
    return fmt::format("a trigger fails with error {}: {}", error.code(), error.message());
  }

  bool Finds(size_t table, const std::string& how) {
    const std::string sql = fmt::format("SELECT * FROM {} {}", QuoteName(models_[table].name), how);
    return connection_.Send(sql).rows == 1;
  }

  void TryUse(size_t table) {
    constexpr uint64_t kInserts = 4;
    const TableRows& rows = plan_.tables[table];
    TableModel& model = models_[table];
    model.is_found_by_key = Finds(table, rows.FindFirst());
    const uint64_t end = std::min(rows.capacity, rows.first_inserted + kInserts);
    for (uint64_t index = rows.first_inserted; index < end; ++index) {
      if (Insert(table, index, TableRows::Counter::kByServer)) model.takes_inserts = false;
    }
  }

  // A condition or a range of partitions may end a key's values early.
  void FindLimit(size_t table) {
    const TableRows& rows = plan_.tables[table];
    uint64_t taken = rows.loaded - 1;
    uint64_t refused = std::min(rows.capacity - 1, kFarthestRow);
    if (refused <= taken || !Provide(table, refused) || !Provide(table, refused - 1)) return;
    while (taken + 1 < refused) {
      const uint64_t middle = taken + (refused - taken) / 2;
      (Provide(table, middle) ? refused : taken) = middle;
    }
    models_[table].most_rows = refused;
  }

  Connection& connection_;
  std::vector<TableModel>& models_;
  RowPlan plan_;
};

void PutParentsFirst(SchemaTemplate& made) {
  std::vector<TemplateTable> tables;
  std::vector<TableModel> models;
  for (const size_t place : RowPlan(made.models, {}, 0).order) {
    tables.push_back(std::move(made.tables[place]));
    models.push_back(std::move(made.models[place]));
  }
  made.tables = std::move(tables);
  made.models = std::move(models);
}

}  // namespace

void SchemaTemplate::TryRows(const ScratchSchema& scratch) {
  Connection session(scratch.server);
  session.Execute("USE " + scratch.schema);
  RowTrial(session, models).Run();
  PutParentsFirst(*this);
}

}  // namespace mtbench
