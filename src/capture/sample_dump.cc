#include "capture/sample_dump.h"

#include <regex>

namespace mtbench {
namespace {

constexpr std::string_view kDumpSession =
    "SET NAMES utf8mb4;\n"
    "SET sql_mode='NO_AUTO_VALUE_ON_ZERO', time_zone='+00:00', foreign_key_checks=0;\n";

// Turns the rows of one table into INSERTs.
class TableDump {
 public:
  TableDump(Production& production, const TableFacts& table, TenantMask* mask,
            TwinFolder::File& file)
      : production_(production), table_(table), mask_(mask), file_(file) {
    Strings names;
    Strings expressions;
    for (size_t place = 0; place < table.columns.size(); ++place) {
      if (table.columns[place].is_left_out) continue;
      places_.push_back(place);
      kinds_.push_back(ColumnRule::KindOf(table.types[place]));
      names.push_back(QuoteName(table.columns[place].name));
      // A FLOAT shows only six digits, and a BIT its bytes.
      const std::string& type = table.types[place].name;
      expressions.push_back(names.back() + (type == "float" ? "+0E0" : "") +
                            (type == "bit" ? "+0" : ""));
    }
    into_ = fmt::format("INTO {} ({}) VALUES\n", QuoteName(table.name), Join(names, ","));
    select_ = fmt::format("SELECT /*!40001 SQL_NO_CACHE */ {} FROM {}", Join(expressions, ","),
                          QuoteName(table.name));
  }

  void Run() {
    if (places_.empty()) return;
    if (const std::vector<size_t> key = PagingKey(); !key.empty()) {
      ReadInPages(key);
    } else {
      production_.Stream(select_, std::bind_front(&TableDump::Add, this));
    }
    EndStatement();
  }

 private:
  using KeptRow = std::vector<std::optional<std::string>>;

  static constexpr size_t kBytesAtOnce = 32 * kKiB;

  // The cells of the primary key. None if it compares in another order than it is kept in.
  std::vector<size_t> PagingKey() const {
    if (table_.indexes.empty() || table_.indexes[0].name != "PRIMARY" ||
        Contains(table_.definition, "` DESC"))
      return {};
    std::vector<size_t> cells;
    for (const auto& [name, prefix] : table_.indexes[0].columns) {
      const auto place = std::ranges::find(places_, table_.PlaceOf(name));
      if (place == places_.end() || prefix > 0) return {};
      const ColumnType& type = table_.types[*place];
      if (IsOneOf(type.name, {"enum", "set", "bit", "float", "double", "year"})) return {};
      cells.push_back(place - places_.begin());
    }
    return cells;
  }

  void ReadInPages(const std::vector<size_t>& key) {
    constexpr uint64_t kMostRows = 500;
    const Strings names =
        Map(key, [&](size_t cell) { return QuoteName(table_.columns[places_[cell]].name); });
    std::string after;
    for (uint64_t limit = 8;;) {
      const std::vector<KeptRow> page =
          ReadPage(fmt::format("{} FORCE INDEX (PRIMARY){} ORDER BY {} LIMIT {}", select_, after,
                               Join(names, ","), limit));
      uint64_t bytes = 1;
      for (const KeptRow& row : page) {
        const auto cells = Map(
            row, [](auto& cell) { return cell ? std::string_view(*cell) : std::string_view(); });
        Add(cells);
        bytes += SumOf(cells, &std::string_view::size);
      }
      if (page.size() < limit) return;
      after = " WHERE " + After(names, Map(key, [&](size_t cell) {
                                  return Literal(cell, page.back()[cell].value());
                                }));
      limit = std::clamp<uint64_t>(kBytesAtOnce * limit / bytes, 1, std::min(2 * limit, kMostRows));
    }
  }

  // The server need not wait while they are masked and written.
  std::vector<KeptRow> ReadPage(const std::string& sql) {
    std::vector<KeptRow> page;
    const auto keep = [](std::string_view cell) {
      return cell.data() == nullptr ? std::nullopt : std::optional<std::string>(cell);
    };
    production_.Read([&](Connection& connection) {
      connection.ForEachRow(sql, [&](Connection::Row row) { page.push_back(Map(row, keep)); });
    });
    return page;
  }

  // Not every server can use an index for (a, b) > (1, 2).
  static std::string After(std::span<const std::string> names,
                           std::span<const std::string> values) {
    std::string greater = fmt::format("{} > {}", names[0], values[0]);
    if (names.size() == 1) return greater;
    return fmt::format("{} OR {} = {} AND ({})", greater, names[0], values[0],
                       After(names.subspan(1), values.subspan(1)));
  }

  std::string Literal(size_t cell, std::string_view value) const {
    const ColumnRule::Kind kind = kinds_[cell];
    if (kind == ColumnRule::Kind::kNumber) return std::string(value);
    const bool is_packed = kind == ColumnRule::Kind::kGeometry || kind == ColumnRule::Kind::kVector;
    return is_packed ? QuoteBytes(value) : QuoteValue(value);
  }

  void Add(Connection::Row row) {
    values_ += values_.empty() ? "(" : ",\n(";
    for (size_t cell = 0; cell < row.size(); ++cell) {
      const std::string_view value = row[cell];
      if (cell > 0) values_ += ',';
      if (value.data() == nullptr) {
        values_ += "NULL";
      } else if (mask_ == nullptr) {
        values_ += Literal(cell, value);
      } else {
        values_ +=
            Literal(cell, mask_->MaskCell(mask_->rules().Of(table_.name)[places_[cell]], value));
        may_collide_ = may_collide_ || MayCollide(places_[cell], value);
      }
    }
    values_ += ')';
    if (values_.size() > 16 * kBytesAtOnce) EndStatement();
  }

  // There are fewer masked letters than real ones, and a character set may lack some.
  bool MayCollide(size_t place, std::string_view value) const {
    const auto has_it = [&](const TableFacts::Index& index) {
      return index.is_unique && index.Has(table_.columns[place].name);
    };
    return !table_.types[place].is_binary() && std::ranges::any_of(table_.indexes, has_it) &&
           std::ranges::any_of(value, [](unsigned char byte) { return byte >= 0x80; });
  }

  void EndStatement() {
    if (values_.empty()) return;
    file_.Write(fmt::format("INSERT {}{}{};\n", may_collide_ ? "IGNORE " : "", into_, values_));
    written_ += values_.size();
    values_.clear();
    production_.ShowProgress(fmt::format("  {} of {} so far", FormatBytes(written_), table_.name));
  }

  Production& production_;
  const TableFacts& table_;
  TenantMask* mask_;
  TwinFolder::File& file_;
  std::vector<size_t> places_;           // Of the columns that are read.
  std::vector<ColumnRule::Kind> kinds_;  // Of the same.
  std::string select_;
  std::string into_;
  std::string values_;
  bool may_collide_ = false;
  uint64_t written_ = 0;
};

// Its rows would have no partition.
void RefuseListsOfMaskedNumbers(const TableFacts& table, const TenantMask& mask) {
  const std::string& condition = table.partition_condition;
  for (const ColumnRule& column : mask.rules().Of(table.name)) {
    if (column.kind == ColumnRule::Kind::kMaskedNumber && Contains(condition, " IN (") &&
        Contains(ToLower(condition), QuoteName(column.name)))
      throw Refusal("the partitions of {} list the values of {}; leave that out of --mask-columns",
                    table.name, column.name);
  }
}

// Their words stay. Gives the objects in which one of those is the schema's name.
Strings MaskDefinitions(Definitions& definitions, const std::string& schema, TenantMask& mask) {
  Strings all;
  Strings telling;
  const auto add = [&](const std::string& name, std::string& sql) {
    all.push_back(sql = MaskDefinition(sql));
    if (HasWord(sql, schema)) telling.push_back(name);
  };
  for (TableFacts& table : definitions.tables) add(table.name, table.definition);
  for (auto& [object, statements] : definitions.others) add(object.name, statements.back());
  mask.StudySchema(definitions.tables, all);
  for (const TableFacts& table : definitions.tables) {
    RefuseListsOfMaskedNumbers(table, mask);
    static const std::regex kOlderSet(
        "(CHARSET=|CHARACTER SET )(?!utf|ucs2|latin1|ascii|binary|cp1251|greek|gb)");
    if (std::regex_search(table.definition, kOlderSet))
      definitions.lacks["masked letters that an older character set lacks, which become ?"]
          .push_back(table.name);
  }
  return telling;
}

void WriteObjects(const Definitions& definitions, bool sequences, TwinFolder::File& file) {
  for (const auto& [object, statements] : definitions.others) {
    if ((object.kind == ObjectKind::kSequence) != sequences) continue;
    file.Write(fmt::format("\nDELIMITER ;;\n{}\n;;\nDELIMITER ;\n", Join(statements, ";;\n")));
  }
}

Failure HasChanged(const std::string& schema, std::string_view sign) {
  return Failure(
      "schema {} was dropped or altered during the capture ({}). Nothing is kept; run again",
      schema, sign);
}

}  // namespace

DumpedSample DumpSample(Production& production, const std::string& schema,
                        const std::string& new_name, TenantMask* mask, TwinFolder::File& file) try {
  production.BeginSnapshot(schema);
  Definitions definitions(production, schema, new_name);
  if (definitions.tables.empty()) throw HasChanged(schema, "it has no table that can be copied");
  DumpedSample dumped;
  if (mask != nullptr) dumped.with_real_name = MaskDefinitions(definitions, schema, *mask);

  file.Write(fmt::format("-- mtbench dump of {}\n\n{}CREATE DATABASE {} {};\nUSE {};\n",
                         production.server().dialect.Name(), kDumpSession, QuoteName(new_name),
                         definitions.schema_options, QuoteName(new_name)));
  WriteObjects(definitions, /*sequences=*/true, file);
  for (const TableFacts& table : definitions.tables) {
    file.Write(fmt::format("\n{};\n", table.definition));
    TableDump(production, table, mask, file).Run();
  }
  production.EndSnapshot();
  // Of a schema that was being dropped, only some tables may have been listed.
  production.Read([&](Connection& connection) { connection.Execute("USE " + QuoteName(schema)); });
  WriteObjects(definitions, /*sequences=*/false, file);
  file.Write("\n-- Dump completed\n");
  file.Flush();

  for (const auto& [lack, names] : definitions.lacks)
    dumped.lacks.push_back(fmt::format("in {}, {}: {}", new_name, lack, Join(names, ", ")));
  return dumped;
} catch (const ServerError& error) {
  constexpr std::array<unsigned, 5> kSignsOfChange = {1054, 1176, 1305, 1360, 1412};
  if (error.kind() == ErrorKind::kMissing || Includes(kSignsOfChange, error.code()))
    throw HasChanged(schema, error.message());
  if (error.kind() != ErrorKind::kDenied) throw;
  throw Refusal(
      "this account lacks a privilege on {}: {}. It needs SELECT, SHOW VIEW, TRIGGER and EVENT",
      schema, error.message());
}

}  // namespace mtbench
