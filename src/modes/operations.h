#pragma once

#include "mtbench/flags/flags.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

enum class Change { kAddColumn, kAddIndex };
inline constexpr Choices<Change, 2> kChanges{{"add-column", "add-index"}};

inline const auto kAlterFlag =
    Flag("alter", takes::OneOf("CHANGE", kChanges), "add-column or add-index")
        .WithDefault(Change::kAddColumn)
        .AsList();
inline const auto kAlterSqlFlag =
    Flag("alter-sql", takes::Text("SQL"),
         "Your own change: \"ALTER TABLE {schema}.{table} ...\", or just what follows that")
        .Once();
inline const auto kMigrationFlag =
    Flag("migration", takes::Path("FILE"), "A script to run once in each --tenant")
        .AsInput()
        .Once();

// A change that goes through the whole catalog: an ALTER TABLE for each table, or a script for each
// tenant.
class SchemaChange : public Operation {
 public:
  // From those three flags, of which `alter` has the mode's default. Throws UsageError.
  SchemaChange(const Arguments& arguments, const Flag<Change>& alter);

  std::string name() const override { return "migrate"; }
  Needs needs() const override;
  Labels RowLabels(const CatalogSpec& spec) const override;
  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& server) const override;
  std::vector<std::string> Omissions() const override;
  void Check(const CatalogSpec& spec, const Prospect& prospect) const override;
  void Rehearse(const CatalogSpec& spec, Catalog& catalog,
                const RehearsalTerms& terms) const override;
  // Takes back what can be taken back of earlier changes.
  void Prepare(Trial& trial) const override;
  Phase Begin(Trial& trial) const override;

  // What the change would alter in the first schema, as text. Nothing if it is sure to do work.
  std::optional<std::string> Fingerprint(Trial& trial) const;

 private:
  // `column` is what a new index is on.
  std::string AlterSql(const std::string& column) const;
  Phase AlterTables(Trial& trial) const;
  Phase MigrateTenants(Trial& trial) const;

  Change built_in_;
  // At most one of these takes its place.
  std::optional<std::string> clause_;
  std::shared_ptr<const UserScript> script_;
};

}  // namespace mtbench
