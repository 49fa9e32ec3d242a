#pragma once

#include "mtbench/base/index_set.h"
#include "mtbench/base/units.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {

// The templates that come with mtbench. Each is a series of one table.

inline constexpr std::string_view kDefaultShape = "sbtest";

std::optional<SharedTemplate> FindShape(std::string_view name);
std::string ListShapes();

// The table of --mode growth, whose second index is on a time or on a unique key of so many bytes.
inline constexpr size_t kGrowthKeyBytes = 512;
SharedTemplate GrowthShape(const std::string& name, bool has_unique_key);

// A series of a table that a manifest describes. It is mtbench's own SQL only if its words say so,
// whatever the manifest calls it.
SharedTemplate ShapeWith(const std::string& name, TemplateTable table);

// For --dry-run: the statements of its first table, with descriptions in place of generated rows.
RowSql SampleRowSql(const SchemaTemplate& schema);

// Whether a table of a series has a foreign key to itself.
bool HasForeignKey(const TemplateTable& table);

inline constexpr std::string_view kDefaultPrefix = "mtbench";
inline constexpr std::string_view kInnoDb = "InnoDB";
inline constexpr uint64_t kDefaultTablesPerSchema = 100;
inline constexpr uint64_t kDefaultTables = 1000;
inline constexpr uint64_t kMostTables = 1'000'000'000;

// The schemas of a catalog that are copies of one template.
struct TenantClass {
  static constexpr uint64_t kLargestShare = 100'000;

  // A series has `tables` in each schema. Any other template has its own.
  static TenantClass Of(const SharedTemplate& contents, uint64_t tables = kDefaultTablesPerSchema) {
    return {contents->shape, contents, contents->is_series ? tables : contents->tables.size()};
  }

  std::string name;
  SharedTemplate contents;
  uint64_t tables;     // In each schema.
  uint64_t share = 1;  // Of the schemas, against the other classes' shares.
};

// What --tenant-mix says: names of classes, with their shares.
using Shares = std::vector<std::pair<std::string, uint64_t>>;

// The classes that get a share, with that. Throws UsageError for a name that is none of theirs.
std::vector<TenantClass> WithShares(const std::vector<TenantClass>& classes, const Shares& shares);

// One table of one class's template. It lives as long as its mix.
struct TableDefinition {
  // What stands for the table in a statement that is only for this definition.
  std::string NameInTemplate() const;
  const TableModel* model() const {
    return schema.models.empty() ? nullptr : &schema.models[place];
  }

  size_t tenant_class;
  const SchemaTemplate& schema;
  size_t place;
  const TemplateTable& table = schema.tables[place];
};

// The classes of a catalog, and what follows from them. Immutable.
struct TenantMix {
  static std::shared_ptr<const TenantMix> Of(std::vector<TenantClass> classes);

  std::string Text() const;  // As --tenant-mix takes it.

  std::vector<TenantClass> classes;
  std::shared_ptr<const TableNumbering> numbering;
  std::vector<TableDefinition> definitions{};  // As the numbering has them.
};

// A catalog, completely described. Tenant n is the schema <prefix>_<n>, and with the general layout
// its tables lie in the tablespace of the same name. Only a series can end within a schema.
struct CatalogSpec {
  // Only the names of its schemas matter.
  static CatalogSpec OfSchemas(const std::string& prefix, uint64_t schemas) {
    return {prefix, schemas, TenantMix::Of({TenantClass::Of(FindShape(kDefaultShape).value(), 1)})};
  }
  // For where no manifest gives their number.
  static CatalogSpec OfAnySize(const std::string& prefix) { return OfSchemas(prefix, 1'000'000); }

  const std::vector<TenantClass>& classes() const { return mix->classes; }
  const std::vector<TableDefinition>& definitions() const { return mix->definitions; }
  const TableNumbering& numbering() const { return *mix->numbering; }
  const SchemaTemplate& TemplateOf(uint64_t schema) const {
    return *classes()[numbering().ClassOf(schema)].contents;
  }
  const TableDefinition& DefinitionOf(uint64_t table) const {
    return definitions()[numbering().PlaceOf(table).definition];
  }
  // Whether a member or a test of SchemaTemplate holds for any class.
  template <typename Test>
  bool AnyTemplate(const Test& test) const {
    return std::ranges::any_of(
        classes(), [&](const TenantClass& each) { return std::invoke(test, *each.contents); });
  }
  // For each class, a catalog of one such schema.
  std::vector<CatalogSpec> Samples() const;
  // The largest first: by their real rows, and then by their tables.
  std::vector<size_t> ClassesBySize() const;
  // Nothing if the catalog is too small to have one.
  std::optional<uint64_t> FirstSchemaOf(size_t tenant_class) const;
  // For each class, how many of the first `schemas` are of it.
  std::vector<uint64_t> CountClasses(uint64_t schemas) const;

  // Whether its size and its rates are given in tenants as well as in tables.
  bool counts_tenants() const { return AnyTemplate(std::not_fn(&SchemaTemplate::is_series)); }
  // If so, its tenants get generated rows only on request, and are put back after writes.
  bool has_real_rows() const { return AnyTemplate(&SchemaTemplate::has_real_rows); }
  // Whether its tables and their rows are made by SQL that a user wrote, or could have.
  bool has_users_sql() const { return AnyTemplate(std::not_fn(&SchemaTemplate::is_own_sql)); }
  std::string EngineOf(const TableDefinition& definition) const;
  bool IsInnoDb(const TableDefinition& definition) const {
    return EqualsIgnoreCase(EngineOf(definition), kInnoDb);
  }
  bool is_innodb() const { return EqualsIgnoreCase(engine, kInnoDb); }
  const std::string& shape() const { return TemplateOf(0).shape; }

  uint64_t schemas() const { return SchemasFor(tables); }
  // How many schemas the first `count` tables take up.
  uint64_t SchemasFor(uint64_t count) const { return count == 0 ? 0 : SchemaOf(count - 1) + 1; }
  // That is also how many tables so many schemas hold.
  uint64_t FirstTableOf(uint64_t schema) const { return numbering().FirstTableOf(schema); }
  uint64_t SchemaOf(uint64_t table) const { return numbering().PlaceOf(table).schema; }
  uint64_t TablesIn(uint64_t schema) const {
    return std::min(tables, FirstTableOf(schema + 1)) - FirstTableOf(schema);
  }
  double tables_per_schema() const {
    return Ratio(numbering().cycle_tables(), numbering().cycle_schemas());
  }
  IndexSet TablesWhere(const std::function<bool(const TableDefinition&)>& test) const;

  SqlTemplate Template(std::string_view sql) const { return {prefix, mix->numbering, sql}; }
  std::string FullName(uint64_t table) const { return Template("{schema}.{table}").For(table); }
  std::string SchemaName(uint64_t schema) const { return fmt::format("{}_{}", prefix, schema); }

  std::string TableName(uint64_t table) const;  // Without quotes.
  std::string ScratchName() const { return prefix + "_mtbench_draft"; }
  // The numbers in such names. Nothing for one that this catalog would not make, however alike.
  std::optional<uint64_t> SchemaNumber(std::string_view name) const;
  std::optional<uint64_t> TableNumber(uint64_t schema, std::string_view name) const;

  std::string prefix;
  uint64_t tables = 0;
  std::shared_ptr<const TenantMix> mix =
      TenantMix::Of({TenantClass::Of(FindShape(kDefaultShape).value())});
  Layout layout = Layout::kFile;
  std::string engine{kInnoDb};  // Of a series. Other tables name their own; InnoDB wins here.
  RowCounts rows{};             // Generated ones, at the least.
  bool accounts = false;        // One for each schema, with the same name.
};

// What the flags say about the catalog. What they leave open comes from its manifest, if any.
struct CatalogRequest {
  std::string prefix{kDefaultPrefix};
  std::optional<uint64_t> tables;
  std::optional<uint64_t> tenants;  // In place of `tables`.
  std::optional<uint64_t> tables_per_schema;
  std::optional<Layout> layout;
  std::optional<Layout> implied_layout;  // By a server option. Only a new catalog must follow it.
  std::optional<std::string> engine;
  // A shape; or scripts' classes, with their shares, which are guesses until a server has run them.
  std::vector<TenantClass> classes;
  std::optional<Shares> mix;
  std::shared_ptr<const WorkloadScript> workload;  // Whose literals generated rows are to have.

  RowCounts rows;
  RowCounts rows_unless_real;
  bool accounts = false;

  bool has_size() const { return tables || tenants; }
  SharedScript script() const { return classes.empty() ? nullptr : classes[0].contents->script; }
  // For a new catalog without a size: what a mix adds up to, or else `usual`.
  uint64_t DefaultTables(uint64_t usual) const;

  // The request, with defaults for what it leaves open.
  CatalogSpec ForNewCatalog(uint64_t default_tables, Layout default_layout) const;
  // The request, with what it leaves open taken from `other`. Throws Refusal or UsageError.
  CatalogSpec Within(const CatalogSpec& other) const;
};

// Throws Refusal if rows are asked for a table that no class has.
void CheckRowCounts(const CatalogSpec& spec);

// Why `stored` cannot become `wanted`, whatever its size. Nothing if it can.
std::optional<std::string> ExplainDisagreement(const CatalogSpec& wanted,
                                               const CatalogSpec& stored);

// Lower-case letters, digits and underscores, so that no server folds or escapes it.
bool IsValidPrefix(std::string_view prefix);

}  // namespace mtbench
