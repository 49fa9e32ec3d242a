#include "mtbench/catalog/spec.h"

#include <numeric>

namespace mtbench {
namespace {

SharedTemplate Series(std::string name, TemplateTable table, bool is_own_sql = true) {
  // The character set is fixed, so that no server's default changes the size of a row.
  return std::make_shared<SchemaTemplate>(SchemaTemplate{.shape = std::move(name),
                                                         .is_own_sql = is_own_sql,
                                                         .schema_options = "CHARACTER SET utf8mb4",
                                                         .tables = {std::move(table)}});
}

// For the shapes with an auto-increment `id`, an integer `k`, a text `c`, and `more` columns.
RowSql KeyedRows(std::string_view more, std::string_view more_values) {
  const std::string columns = fmt::format("k,c{}", more);
  const std::string values = fmt::format("{{value}},'{}'{}", std::string(119, 'c'), more_values);
  return {
      .seed =
          fmt::format("INSERT INTO {{schema}}.{{table}} (id,{}) VALUES (1,{})", columns, values),
      .check = "SELECT c FROM {schema}.{table} WHERE id=1 AND k={value}",
      .select = "SELECT c FROM {schema}.{table} WHERE id=1",
      .insert = fmt::format("INSERT INTO {{schema}}.{{table}} ({}) VALUES ({})", columns, values),
      .column = "c"};
}

const std::vector<SharedTemplate>& BuiltIns() {
  const std::string text = fmt::format("'{}'", std::string(59, 'p'));
  static const std::vector<SharedTemplate> kShapes = {
      Series("sbtest", {.text = {"(id INT UNSIGNED NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT "
                                 "0, c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL "
                                 "DEFAULT '', PRIMARY KEY (id), KEY k (k))"},
                        .trees = 2,
                        .row_sql = KeyedRows(",pad", "," + text)}),
      Series("int",
             {.text = {"(i INT)"},
              .has_primary_key = false,
              .row_sql = RowSql{.seed = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
                                .check = "SELECT i FROM {schema}.{table} WHERE i={value}",
                                .select = "SELECT i FROM {schema}.{table} LIMIT 1",
                                .insert = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
                                .column = "i"}}),
      Series("int-pk",
             {.text = {"(id INT NOT NULL PRIMARY KEY)"},
              .row_sql = RowSql{.seed = "INSERT INTO {schema}.{table} (id) VALUES (1)",
                                .check = "SELECT id FROM {schema}.{table} WHERE id=1",
                                .select = "SELECT id FROM {schema}.{table} WHERE id=1",
                                .insert = "INSERT INTO {schema}.{table} (id) VALUES ({value})",
                                .column = "id"}}),
      Series("wide",
             {.text = {"(id SERIAL, c VARCHAR(200), d VARCHAR(200), e VARCHAR(200), k INT, n INT)"},
              .has_primary_key = false,
              .row_sql = KeyedRows(",d,e,n", fmt::format(",{0},{0},0", text))}),
      // The key points into its own table, so that tables can be made and dropped in any order.
      Series("fk", {.text = {"(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120), "
                             "parent INT, FOREIGN KEY (parent) REFERENCES {schema}.{table} (id))"},
                    .trees = 2,
                    .row_sql = KeyedRows("", "")}),
      Series("trigger",
             {.text = {"(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120))"},
              .row_sql = KeyedRows("", ""),
              .trigger = "CREATE TRIGGER {schema}.{table}_k BEFORE INSERT ON {schema}.{table} FOR "
                         "EACH ROW SET NEW.k=IFNULL(NEW.k,0)"})};
  return kShapes;
}

std::optional<uint64_t> NumberAfter(std::string_view stem, std::string_view name) {
  if (!name.starts_with(stem)) return std::nullopt;
  const std::string_view digits = name.substr(stem.size());
  if (digits.size() > 1 && digits[0] == '0') return std::nullopt;
  return ParseNumber<uint64_t>(digits);
}

bool HaveSameTables(const SchemaTemplate& a, const SchemaTemplate& b) {
  if (a.shape != b.shape) return false;
  if (a.is_from_script() && b.is_from_script()) return a.digest == b.digest;
  // A manifest of format 1 has only the columns of its --ddl file.
  return a.is_own_sql == b.is_own_sql &&
         HaveSameColumns(a.tables[0].text.columns, b.tables[0].text.columns);
}

std::string DescribeOrigin(const CatalogSpec& stored) {
  if (stored.classes().size() > 1) return "the --tenant files of the mix " + stored.mix->Text();
  if (stored.shape() == kTenantShape) return "another --tenant file";
  return stored.shape() == kCustomShape ? "another --ddl file" : "--shape " + stored.shape();
}

std::string DescribeDisagreement(const CatalogSpec& stored, const std::string& flags) {
  return fmt::format(
      "the manifest of catalog '{}' disagrees with the flags: it was made with {}. Leave those "
      "flags out, choose another --prefix, or remove it with --mode drop",
      stored.prefix, flags);
}

// The classes of `other`, but for what the request says.
std::vector<TenantClass> ClassesFor(const CatalogRequest& request, const CatalogSpec& other) {
  std::vector<TenantClass> classes = other.classes();
  const auto is_as_asked = [&](const TenantClass& a, const TenantClass& b) {
    return HaveSameTables(*a.contents, *b.contents) &&
           (!request.mix || classes.size() == 1 || a.share == b.share);
  };
  if (request.classes.empty()) {
    if (request.mix && other.counts_tenants()) classes = WithShares(classes, *request.mix);
  } else if (!std::ranges::is_permutation(request.classes, classes, is_as_asked)) {
    classes = request.classes;
    if (classes[0].contents->is_series) classes[0].tables = other.classes()[0].tables;
  }
  for (TenantClass& each : classes) {
    const uint64_t tables = request.tables_per_schema.value_or(each.tables);
    if (!each.contents->is_series && tables != each.tables)
      throw Refusal(
          "{}", DescribeDisagreement(other, fmt::format("a --tenant of {} tables", each.tables)));
    each.tables = tables;
  }
  return classes;
}

}  // namespace

std::optional<SharedTemplate> FindShape(std::string_view name) {
  for (const SharedTemplate& known : BuiltIns()) {
    if (EqualsIgnoreCase(known->shape, name)) return known;
  }
  return std::nullopt;
}

std::string ListShapes() { return Join(Map(BuiltIns(), &SchemaTemplate::shape), ", "); }

SharedTemplate GrowthShape(const std::string& name, bool has_unique_key) {
  const std::string columns = fmt::format(
      "(id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, b DATETIME, c VARBINARY({}), {})",
      kGrowthKeyBytes, has_unique_key ? "UNIQUE KEY (c)" : "KEY (b)");
  return Series(name, {.text = {columns}, .trees = 2});
}

SharedTemplate ShapeWith(const std::string& name, TemplateTable table) {
  const SharedTemplate named = FindShape(name).value_or(nullptr);
  for (SharedTemplate own : {named, GrowthShape(name, false), GrowthShape(name, true)}) {
    if (own && own->tables[0].text.columns == table.text.columns && table.text.options.empty())
      return own;
  }
  return Series(name, std::move(table), /*is_own_sql=*/false);
}

RowSql SampleRowSql(const SchemaTemplate& schema) {
  const std::string insert = "INSERT INTO {schema}.{table} VALUES (<a generated row>)";
  const std::string by_key = "SELECT * FROM {schema}.{table} WHERE <the first row's key>";
  return schema.tables[0].row_sql.value_or(
      RowSql{.seed = insert,
             .check = by_key,
             .select = schema.is_series ? "SELECT * FROM {schema}.{table} LIMIT 1" : by_key,
             .insert = insert,
             .column = "<a column that can take it>"});
}

bool HasForeignKey(const TemplateTable& table) {
  return Contains(table.text.columns, "REFERENCES {schema}");
}

std::vector<TenantClass> WithShares(const std::vector<TenantClass>& classes, const Shares& shares) {
  std::vector<TenantClass> chosen = classes;
  for (TenantClass& each : chosen) each.share = 0;
  for (const auto& [name, share] : shares) {
    TenantClass* named = FirstWith(chosen, &TenantClass::name, name);
    const auto is_alike = [&name = name](auto& each) { return EqualsIgnoreCase(each.name, name); };
    if (named == nullptr) named = FirstWhere(chosen, is_alike);
    if (named == nullptr)
      throw UsageError("--tenant-mix names {}, and the classes are {}", name,
                       Join(Map(classes, &TenantClass::name), ", "));
    if (std::exchange(named->share, share) > 0)
      throw UsageError("--tenant-mix names {} twice; give it one share", named->name);
  }
  return Filter(chosen, &TenantClass::share);
}

std::string TableDefinition::NameInTemplate() const {
  return schema.is_series ? "{table}" : EscapeTemplate(QuoteName(table.name));
}

std::shared_ptr<const TenantMix> TenantMix::Of(std::vector<TenantClass> classes) {
  auto mix = std::make_shared<TenantMix>(TenantMix{std::move(classes)});
  std::vector<TableNumbering::Class> numbered;
  for (const TenantClass& each : mix->classes) {
    Strings names;
    for (size_t place = 0; place < each.contents->tables.size(); ++place) {
      mix->definitions.push_back({numbered.size(), *each.contents, place});
      if (!each.contents->is_series) names.push_back(each.contents->tables[place].name);
    }
    numbered.push_back({each.tables, names, each.share});
  }
  mix->numbering = std::make_shared<TableNumbering>(numbered);
  return mix;
}

std::string TenantMix::Text() const {
  return Join(Map(classes, [](auto& each) { return fmt::format("{}={}", each.name, each.share); }),
              ",");
}

std::vector<CatalogSpec> CatalogSpec::Samples() const {
  std::vector<CatalogSpec> samples;
  for (const TenantClass& each : classes()) {
    CatalogSpec& sample = samples.emplace_back(*this);
    sample.mix = TenantMix::Of({{each.name, each.contents, each.tables}});
    sample.tables = each.contents->is_series ? std::min(tables, each.tables) : each.tables;
  }
  return samples;
}

std::vector<size_t> CatalogSpec::ClassesBySize() const {
  std::vector<size_t> numbers(classes().size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, std::greater(), [&](size_t number) {
    const SchemaTemplate& contents = *classes()[number].contents;
    return std::tuple(contents.original_bytes(), SumOf(contents.tables, &TemplateTable::row_count),
                      classes()[number].tables);
  });
  return numbers;
}

std::optional<uint64_t> CatalogSpec::FirstSchemaOf(size_t tenant_class) const {
  for (uint64_t schema = 0; schema < schemas(); ++schema) {
    if (numbering().ClassOf(schema) == tenant_class) return schema;
  }
  return std::nullopt;
}

std::vector<uint64_t> CatalogSpec::CountClasses(uint64_t schemas) const {
  const uint64_t cycle = numbering().cycle_schemas();
  std::vector<uint64_t> counts =
      Map(classes(), [&](const TenantClass& each) { return schemas / cycle * each.share; });
  for (uint64_t schema = 0; schema < schemas % cycle; ++schema)
    ++counts[numbering().ClassOf(schema)];
  return counts;
}

std::string CatalogSpec::EngineOf(const TableDefinition& definition) const {
  if (definition.schema.is_series) return engine;
  const std::string& named = definition.table.text.engine;
  return named.empty() ? std::string(kInnoDb) : named;
}

IndexSet CatalogSpec::TablesWhere(const std::function<bool(const TableDefinition&)>& test) const {
  std::vector<bool> passes = Map(definitions(), test);
  if (!Includes(passes, true)) return {};
  if (!Includes(passes, false)) return IndexSet::FirstOf(tables);
  IndexSet chosen;
  for (uint64_t table = 0; table < tables; ++table) {
    if (passes[numbering().PlaceOf(table).definition]) chosen.Append(table);
  }
  return chosen;
}

std::string CatalogSpec::TableName(uint64_t table) const {
  const TableDefinition& definition = DefinitionOf(table);
  return definition.schema.is_series ? fmt::format("{}{}", kTablePrefix, table)
                                     : definition.table.name;
}

std::optional<uint64_t> CatalogSpec::SchemaNumber(std::string_view name) const {
  const auto schema = NumberAfter(prefix + "_", name);
  return schema && *schema < schemas() ? schema : std::nullopt;
}

std::optional<uint64_t> CatalogSpec::TableNumber(uint64_t schema, std::string_view name) const {
  if (const SchemaTemplate& contents = TemplateOf(schema); !contents.is_series) {
    const auto found = std::ranges::find(contents.tables, name, &TemplateTable::name);
    if (found == contents.tables.end()) return std::nullopt;
    return FirstTableOf(schema) + (found - contents.tables.begin());
  }
  const auto table = NumberAfter(kTablePrefix, name);
  return table && *table < tables && SchemaOf(*table) == schema ? table : std::nullopt;
}

uint64_t CatalogRequest::DefaultTables(uint64_t usual) const {
  const bool is_mix =
      classes.size() > 1 || (classes.size() == 1 && (mix || classes[0].contents->has_originals()));
  if (usual == 0 || !is_mix) return usual;
  return SumOf(classes, [](const TenantClass& each) { return each.share * each.tables; });
}

CatalogSpec CatalogRequest::ForNewCatalog(uint64_t default_tables, Layout default_layout) const {
  return Within({.prefix = prefix,
                 .tables = default_tables,
                 .layout = implied_layout.value_or(default_layout)});
}

CatalogSpec CatalogRequest::Within(const CatalogSpec& other) const {
  CatalogSpec spec = other;
  spec.prefix = prefix;
  spec.mix = TenantMix::Of(ClassesFor(*this, other));
  spec.layout = layout.value_or(other.layout);
  spec.rows = rows.AtLeast(other.rows);
  if (!spec.has_real_rows()) spec.rows = spec.rows.AtLeast(rows_unless_real);
  spec.accounts = accounts || other.accounts;
  // The layout bears on a catalog if any of its tables is InnoDB's.
  for (const TableDefinition& definition : spec.definitions()) {
    spec.engine = spec.EngineOf(definition);
    if (spec.is_innodb()) break;
  }
  if (engine && !EqualsIgnoreCase(*engine, spec.engine)) spec.engine = *engine;

  spec.tables = tenants ? spec.FirstTableOf(*tenants) : tables.value_or(other.tables);
  if (spec.counts_tenants()) spec.tables = spec.FirstTableOf(spec.schemas());
  if (spec.tables > kMostTables)
    throw UsageError("that makes {} tables, and a catalog holds at most {}; lower --tenants",
                     FormatCount(spec.tables), FormatCount(kMostTables));
  return spec;
}

void CheckRowCounts(const CatalogSpec& spec) {
  if (spec.rows.by_table.empty() || spec.AnyTemplate(&SchemaTemplate::is_guessed)) return;
  if (!spec.counts_tenants())
    throw Refusal("only a --tenant's tables have names for --tenant-rows; give one number");
  std::set<std::string> tables;
  for (const TableDefinition& each : spec.definitions()) tables.insert(ToLower(each.table.name));
  for (const auto& [table, count] : spec.rows.by_table) {
    if (!tables.contains(table))
      throw Refusal("--tenant-rows names {}, and the tenants' tables are {:.300}", table,
                    Join({tables.begin(), tables.end()}, ", "));
  }
}

std::optional<std::string> ExplainDisagreement(const CatalogSpec& wanted,
                                               const CatalogSpec& stored) {
  Strings flags;
  if (const TenantClass& first = stored.classes()[0];
      first.contents->is_series && wanted.classes()[0].tables != first.tables)
    flags.push_back(fmt::format("--tables-per-schema {}", first.tables));
  if (wanted.layout != stored.layout) flags.push_back("--layout " + kLayouts.Name(stored.layout));
  if (!EqualsIgnoreCase(wanted.engine, stored.engine)) flags.push_back("--engine " + stored.engine);
  const auto are_alike = [&](const TenantClass& a, const TenantClass& b) {
    return (a.share == b.share || stored.classes().size() == 1) &&
           HaveSameTables(*a.contents, *b.contents);
  };
  if (!std::ranges::equal(wanted.classes(), stored.classes(), are_alike))
    flags.push_back(DescribeOrigin(stored));
  if (wanted.accounts && !stored.accounts) flags.emplace_back("no --tenant-accounts");
  if (flags.empty()) return std::nullopt;
  return DescribeDisagreement(stored, Join(flags, ", "));
}

bool IsValidPrefix(std::string_view prefix) {
  constexpr size_t kLongest = 40;  // Leaves room for a number within the 64 of a name or a lock.
  return !prefix.empty() && prefix.size() <= kLongest && prefix[0] >= 'a' && prefix[0] <= 'z' &&
         prefix.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
}

}  // namespace mtbench
