#include "mtbench/base/random.h"
#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

constexpr uint64_t kCommonSpread = 1000;

uint64_t Power(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0 && power <= INT64_MAX / base; --exponent) power *= base;
  return power;
}

Values Numbers(uint64_t first, uint64_t count, std::string before = "", std::string after = "") {
  return {.before = std::move(before),
          .after = std::move(after),
          .count = count,
          .first = first,
          .spread = std::min(count, kCommonSpread)};
}

Values Letters(uint64_t length, std::string before = "'", std::string after = "'") {
  constexpr uint64_t kMostLetters = 12;
  if (length == 0) return Values::OneOf({"''"});
  const uint64_t letters = std::min(length, kMostLetters);
  const uint64_t count = Power(26, letters);
  return {std::move(before), std::move(after), count, 0, letters, {}, count};
}

const std::map<std::string, int>& IntegerBits() {
  static const std::map<std::string, int> kBits = {
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 63}};
  return kBits;
}

// The text before and after one coordinate, in each kind of geometry.
const std::map<std::string, std::pair<std::string, std::string>>& Geometries() {
  static const std::map<std::string, std::pair<std::string, std::string>> kGeometries = {
      {"geometry", {"POINT(", " 1)"}},
      {"point", {"POINT(", " 1)"}},
      {"linestring", {"LINESTRING(0 0,", " 1)"}},
      {"polygon", {"POLYGON((0 0,", " 0,0 1,0 0))"}},
      {"multipoint", {"MULTIPOINT(0 0,", " 1)"}},
      {"multilinestring", {"MULTILINESTRING((0 0,", " 1))"}},
      {"multipolygon", {"MULTIPOLYGON(((0 0,", " 0,0 1,0 0)))"}},
      {"geometrycollection", {"GEOMETRYCOLLECTION(POINT(", " 1))"}},
      {"geomcollection", {"GEOMETRYCOLLECTION(POINT(", " 1))"}}};
  return kGeometries;
}

// Times start with the year 2024, and end before TIMESTAMP does.
std::optional<Values> ValuesOfPlainType(const std::string& name) {
  if (name == "date") return Numbers(739'251, 2'900'000, "FROM_DAYS(", ")");
  if (name == "datetime" || name == "timestamp") {
    Values moments = Numbers(1'704'067'200, 400'000'000, "FROM_UNIXTIME(", ")");
    moments.spread = 60'000'000;
    return moments;
  }
  if (name == "time") return Numbers(0, 3'020'399, "SEC_TO_TIME(", ")");
  if (name == "year") return Numbers(2000, 156);
  if (name == "json") return Letters(UINT64_MAX, R"('{"name": ")", R"("}')");
  if (name == "uuid")
    return Numbers(Power(10, 11), Power(10, 11), "'00000000-0000-4000-8000-", "'");
  if (name == "inet4") return Numbers(0x0A000001, 0xF0000000, "INET_NTOA(", ")");
  if (name == "inet6") return Numbers(1, UINT32_MAX, "INET6_NTOA(UNHEX(LPAD(HEX(", "),32,'0')))");
  return std::nullopt;
}

Values MembersOf(std::string_view enum_or_set) {
  Strings members;
  for (const SqlToken& token : TokenizeSql(enum_or_set)) {
    if (token.kind == SqlToken::Kind::kString) members.emplace_back(token.text);
  }
  return Values::OneOf(members);
}

using Cells = Connection::Row;

void ReadColumns(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT column_name, data_type, column_type, character_maximum_length, numeric_precision, "
      "numeric_scale, is_nullable, column_default IS NOT NULL, extra, generation_expression "
      "/*!80003 , srs_id */ FROM information_schema.columns WHERE " +
      where + " ORDER BY ordinal_position";
  connection.ForEachRow(sql, [&](Cells row) {
    facts.columns.push_back({.name = std::string(row[0]),
                             .is_nullable = row[6] == "YES",
                             .has_default = row[7] == "1",
                             .is_counter = Contains(row[8], "auto_increment"),
                             .is_left_out = !row[9].empty()});
    facts.types.push_back({ToLower(row[1]), std::string(row[2]), NumberIn(row[3]), NumberIn(row[4]),
                           NumberIn(row[5]), row.size() > 10 ? NumberIn(row[10]) : 0});
    // MySQL shows its quotes escaped.
    facts.formulas.push_back(ReplaceAll(row[9], R"(\')", "'"));
  });
}

void ReadIndexes(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT index_name, non_unique, index_type, column_name, sub_part FROM "
      "information_schema.statistics WHERE " +
      where + " ORDER BY index_name<>'PRIMARY', index_name, seq_in_index";
  connection.ForEachRow(sql, [&](Cells row) {
    if (facts.indexes.empty() || facts.indexes.back().name != row[0])
      facts.indexes.push_back({std::string(row[0]), row[1] == "0", row[2] == "FULLTEXT"});
    facts.indexes.back().columns.emplace_back(row[3], NumberIn(row[4]));
  });
}

void ReadForeignKeys(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT ordinal_position, column_name, referenced_table_name, referenced_column_name FROM "
      "information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND " +
      where + " ORDER BY constraint_name, ordinal_position";
  connection.ForEachRow(sql, [&](Cells row) {
    if (row[0] == "1") facts.foreign_keys.push_back({{}, std::string(row[2]), {}});
    facts.foreign_keys.back().columns.push_back(facts.PlaceOf(row[1]));
    facts.foreign_keys.back().parent_columns.emplace_back(row[3]);
  });
  std::ranges::sort(facts.foreign_keys, {}, &ForeignKey::columns);
}

void ReadPartitions(Connection& connection, const std::string& where, TableFacts& facts) {
  const auto rows = connection.Rows(
      "SELECT partition_method, partition_expression, partition_description FROM "
      "information_schema.partitions WHERE " +
      where + " ORDER BY partition_ordinal_position");
  facts.partitions = std::max<uint64_t>(rows.size(), 1);
  Strings bounds;
  for (const auto& row : rows) {
    if (row[2].starts_with("MAXVALUE") || row[2] == "DEFAULT") return;
    bounds.push_back(row[2]);
  }
  if (rows.empty()) return;
  if (rows[0][0].starts_with("RANGE")) {
    facts.partition_condition = fmt::format("({}) < ({})", rows[0][1], bounds.back());
  } else if (rows[0][0].starts_with("LIST")) {
    facts.partition_condition =
        fmt::format("(({}) IN ({})) IS TRUE", rows[0][1], Join(bounds, ", "));
  }
}

// A literal in a definition, and what makes the server store it.
struct Literal {
  size_t token;
  std::string value;
};

// Of the column whose definition has the tokens from `first` up to `end`.
std::vector<Literal> LiteralsOf(const Statement& table, size_t first, size_t end) {
  std::vector<Literal> literals;
  const SqlToken& type = table[first + 1];
  for (size_t at = first + 3;
       type.IsAny({"enum", "set"}) && table[at].kind == SqlToken::Kind::kString; at += 2) {
    const uint64_t member = literals.size();
    literals.push_back({at, std::to_string(type.Is("set") ? uint64_t{1} << member : member + 1)});
    if (table[at + 1].Is(")")) break;
  }
  const size_t preset = table.Find(first, {"DEFAULT"}) + 1;
  if (preset < end && table[preset].kind == SqlToken::Kind::kString)
    literals.push_back({preset, "DEFAULT"});
  std::erase_if(literals, [&](const Literal& literal) {
    const std::string_view text = table[literal.token].text;
    return !Contains(text, "?") && Printable(text) == text;
  });
  return literals;
}

void Restore(Connection& session, const std::vector<Literal>& literals, size_t place,
             TableFacts& facts, Statement& table) {
  const std::string column = QuoteName(facts.columns[place].name);
  session.Execute(fmt::format(
      "CREATE TABLE mtbench_literals (mtbench_token INT PRIMARY KEY) SELECT {} FROM {} LIMIT 0",
      column, QuoteName(facts.name)));
  for (const auto& [token, value] : literals) {
    session.Execute(fmt::format("INSERT INTO mtbench_literals SET mtbench_token={}, {}={}", token,
                                column, value));
    const std::string read = fmt::format("SELECT {} FROM mtbench_literals WHERE mtbench_token={}",
                                         facts.types[place].LiteralOf(column), token);
    table.Replace(token, token + 1, EscapeTemplate(session.Value(read).value()));
  }
  session.Execute("DROP TABLE mtbench_literals");
}

constexpr size_t kLongestNumber = 20;

// Fills between a quarter of `room` and all of it. The last character is no space.
char* WriteWords(char* out, uint64_t room, uint64_t seed) {
  Random random(seed, 0);
  char* const end = out + room - random.Below(room * 3 / 4 + 1);
  while (out < end) {
    uint64_t bits = random.Next();
    if (end - out > 1) *out++ = ' ';
    for (uint64_t left = 2 + random.Below(8); left > 0 && out < end; --left, bits /= 26)
      *out++ = static_cast<char>('a' + bits % 26);
  }
  return out;
}

// A generated column is kept distinct through those that it is made of.
void AddKey(const TableFacts& facts, const TableFacts::Index& index, TableModel& table) {
  std::vector<size_t> key;
  for (const auto& [name, prefix] : index.columns) {
    const size_t place = facts.PlaceOf(name);
    if (place == facts.columns.size()) continue;
    if (table.columns[place].is_left_out) {
      for (const size_t source : ColumnsNamedIn(facts.formulas[place], table)) {
        if (!table.columns[source].is_left_out) key.push_back(source);
      }
      continue;
    }
    key.push_back(place);
    Values& values = table.columns[place].values;
    if (prefix > 0 && prefix < values.letters) values = facts.types[place].ValuesOf(prefix);
  }
  if (!key.empty()) table.keys.push_back(key);
}

// An index that a foreign key came to rely on could not be dropped again.
std::string ChooseIndexable(const TableFacts& facts) {
  const auto leads_foreign_key = [&](size_t place) {
    return std::ranges::any_of(facts.foreign_keys,
                               [&](const ForeignKey& key) { return key.columns.front() == place; });
  };
  const auto leads_unique_key = [&](size_t place) {
    return std::ranges::any_of(facts.indexes, [&](const auto& index) {
      return index.is_unique && facts.PlaceOf(index.columns.front().first) == place;
    });
  };
  std::string by_prefix;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    const std::optional<std::string> suffix = facts.types[place].IndexSuffix();
    if (!suffix || facts.columns[place].is_left_out ||
        (leads_foreign_key(place) && !leads_unique_key(place)))
      continue;
    if (suffix->empty()) return QuoteName(facts.columns[place].name);
    by_prefix = QuoteName(facts.columns[place].name) + *suffix;
  }
  return by_prefix;
}

}  // namespace

ColumnType::Family ColumnType::family() const {
  if (IntegerBits().contains(name) || IsOneOf(name, {"year", "bit"})) return Family::kWhole;
  if (IsOneOf(name, {"decimal", "float", "double"})) return Family::kFraction;
  if (IsOneOf(name, {"date", "datetime", "timestamp"})) return Family::kDate;
  if (name == "time") return Family::kTime;
  const bool is_text = name.ends_with("char") || name.ends_with("text") ||
                       name.ends_with("binary") || name.ends_with("blob");
  return is_text ? Family::kText : Family::kOther;
}

bool ColumnType::is_unsigned() const {
  return Contains(complete, "unsigned") || name == "year" || name == "bit";
}

bool ColumnType::is_binary() const {
  return name.ends_with("binary") || name.ends_with("blob") || name == "bit" || name == "vector" ||
         Geometries().contains(name);
}

std::optional<std::string> ColumnType::IndexSuffix() const {
  constexpr uint64_t kLongestWhole = 191;  // In the oldest row formats.
  if (name == "json" || name == "vector" || Geometries().contains(name)) return std::nullopt;
  return family() == Family::kText && length > kLongestWhole ? "(16)" : "";
}

std::string ColumnType::LiteralOf(const std::string& column) const {
  if (family() == Family::kWhole) return fmt::format("IFNULL(CAST({}+0 AS CHAR), 'NULL')", column);
  if (is_binary()) return fmt::format("IFNULL(CONCAT('X''', HEX({}), ''''), 'NULL')", column);
  // A FLOAT shows only six digits.
  return fmt::format("QUOTE(CONVERT({}{} USING utf8mb4))", column, name == "float" ? "+0E0" : "");
}

Values ColumnType::ValuesOf(uint64_t distinct_length) const {
  if (const auto bits = IntegerBits().find(name); bits != IntegerBits().end()) {
    Values numbers = Numbers(1, (uint64_t{1} << (bits->second - (is_unsigned() ? 0 : 1))) - 1);
    if (complete.starts_with("tinyint(1)")) numbers.spread = 1;
    return numbers;
  }
  if (const auto geometry = Geometries().find(name); geometry != Geometries().end()) {
    constexpr uint64_t kDegrees = 80;
    return Numbers(1, kDegrees, "ST_GeomFromText('" + geometry->second.first,
                   fmt::format("{}',{})", geometry->second.second, srid));
  }
  if (auto plain = ValuesOfPlainType(name)) return *plain;
  if (name == "enum" || name == "set") return MembersOf(complete);
  if (name == "bit") return Numbers(0, Power(2, precision));
  if (name == "vector")
    return Values::OneOf({fmt::format("UNHEX(REPEAT('0000803F',{}))", length / 4)});
  if (family() == Family::kFraction) {
    const uint64_t digits = std::min<uint64_t>(precision - scale, name == "float" ? 7 : 15);
    return digits == 0 ? Numbers(1, 9, "0.") : Numbers(1, Power(10, digits) - 1);
  }
  Values text = Letters(std::min(length, distinct_length));
  // The server would pad it, and then not find it again.
  if (name == "binary" && length > 0) text.after.insert(0, length - text.letters, 'a');
  return text;
}

TableFacts::TableFacts(Connection& connection, const std::string& schema, const std::string& table)
    : name(table) {
  definition = ShowCreateTable(connection, schema, table);
  const std::string where =
      fmt::format("table_schema={} AND table_name={}", QuoteText(schema), QuoteText(table));
  ReadColumns(connection, where, *this);
  ReadIndexes(connection, where, *this);
  if (Contains(definition, "FOREIGN KEY")) ReadForeignKeys(connection, where, *this);
  if (Contains(definition, "PARTITION BY")) ReadPartitions(connection, where, *this);
  // MariaDB's JSON is a text with a constraint.
  for (size_t place = 0; place < columns.size(); ++place) {
    if (Contains(definition, fmt::format("CHECK (json_valid({}))", QuoteName(columns[place].name))))
      types[place].name = "json";
  }
}

size_t TableFacts::PlaceOf(std::string_view column) const {
  const auto is_it = [&](const Column& each) { return EqualsIgnoreCase(each.name, column); };
  return std::ranges::find_if(columns, is_it) - columns.begin();
}

TableFacts WithTrueLiterals(Connection& session, TableFacts facts) {
  Statement table(facts.definition);
  size_t end = Subject::Of(table).value().name_end;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    const size_t first = end + 1;
    end = table.Find(first, {",", ")"});
    const std::vector<Literal> literals = LiteralsOf(table, first, end);
    if (literals.empty() || table[first].Unquoted() != facts.columns[place].name) continue;
    Restore(session, literals, place, facts, table);
    if (table[first + 1].IsAny({"enum", "set"}))
      facts.types[place].complete =
          InSchema(table.AsTemplate(first + 1, table.Find(first + 3, {")"}) + 1), "");
  }
  facts.definition = InSchema(table.AsTemplate(), "");
  return facts;
}

Values Values::OneOf(Strings choices) {
  const uint64_t count = choices.size();
  return {.count = count, .choices = std::move(choices), .spread = count};
}

size_t Values::max_size() const {
  size_t middle = std::max({letters, longest, kLongestNumber});
  for (const std::string& literal : named) middle = std::max(middle, literal.size());
  for (const std::string& choice : choices) middle = std::max(middle, choice.size());
  return before.size() + middle + after.size();
}

char* Values::Write(char* out, uint64_t number) const {
  if (number < named.size()) return std::copy(named[number].begin(), named[number].end(), out);
  out = std::copy(before.begin(), before.end(), out);
  if (!choices.empty()) {
    out = std::copy(choices[number].begin(), choices[number].end(), out);
  } else if (letters > 0) {
    // In one case only, so that they differ under every collation.
    for (uint64_t place = letters, left = number; place-- > 0; left /= 26)
      out[place] = static_cast<char>('a' + left % 26);
    out += letters;
    if (longest > letters) out = WriteWords(out, longest - letters, number);
  } else {
    out = std::to_chars(out, out + kLongestNumber, first + number).ptr;
  }
  return std::copy(after.begin(), after.end(), out);
}

std::string Values::For(uint64_t number) const {
  std::string text(max_size(), ' ');
  text.resize(Write(text.data(), number) - text.data());
  return text;
}

TableModel ModelOf(Connection& connection, const TableFacts& facts) {
  TableModel table{.name = facts.name,
                   .columns = facts.columns,
                   .foreign_keys = facts.foreign_keys,
                   .indexable = ChooseIndexable(facts)};
  for (size_t place = 0; place < table.columns.size(); ++place)
    table.columns[place].values = facts.types[place].ValuesOf();
  for (const TableFacts::Index& index : facts.indexes) {
    if (index.is_unique) AddKey(facts, index, table);
  }

  Strings conditions = CheckConditionsOf(facts.definition);
  std::erase_if(conditions, [](const std::string& condition) {
    return condition.starts_with("(json_valid(") && condition.find(' ') == std::string::npos;
  });
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (const std::string& formula = facts.formulas[place];
        Contains(formula, "-") && facts.types[place].is_unsigned())
      conditions.push_back(fmt::format("({}) >= 0", formula));
  }
  if (!facts.partition_condition.empty()) conditions.push_back(facts.partition_condition);
  MeetConditions(connection, conditions, facts.types, table);
  MakeValuesLifelike(facts, table);
  return table;
}

TableModel DescribeTable(Connection& connection, const std::string& schema,
                         const std::string& table) {
  return ModelOf(connection, TableFacts(connection, schema, table));
}

}  // namespace mtbench
