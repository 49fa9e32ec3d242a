#pragma once

#include <memory>

#include "modes/shared_flags.h"
#include "mtbench/experiment/workload.h"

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

// A change that goes through the whole catalog: table by table, or tenant by tenant.
class SchemaChange {
 public:
  // From those three flags, of which `alter` has the mode's default. Throws UsageError.
  static std::unique_ptr<SchemaChange> Read(const Arguments& arguments, const Flag<Change>& alter);

  virtual ~SchemaChange() = default;

  virtual Needs needs() const = 0;
  virtual std::string label() const = 0;
  virtual std::string SampleSql(const CatalogSpec& spec) const = 0;
  virtual void Check(const CatalogSpec& /*spec*/) const {}

  // Takes back what can be taken back of earlier changes. The catalog must be built.
  virtual void Furnish(Trial& /*trial*/) const {}
  // What the change would alter in the first schema, as text. Nothing if it is sure to do work.
  virtual std::optional<std::string> Fingerprint(Trial& trial) const = 0;
  // Gives the phase that makes the change, which must then be run.
  virtual Phase Begin(Trial& trial) const = 0;
};

}  // namespace mtbench
