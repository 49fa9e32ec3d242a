#pragma once

#include <set>

#include "modes/alter/schema_change.h"

namespace mtbench {

inline constexpr std::string_view kAlone = "alone";  // In the series, the traffic without chores.

// The housekeeping that goes on beside an application's traffic, each kind on a connection of its
// own.
class Meanwhile {
 public:
  enum class Chore { kSignUp, kMigrate, kScrape };

  // How long the traffic goes on: for its own time, or also until a migration is through.
  enum class Until { kTimeIsUp, kMigrated };

  Meanwhile() = default;
  explicit Meanwhile(const Arguments& arguments);  // Throws UsageError.
  static std::vector<const AnyFlag*> FlagsAfter(std::vector<const AnyFlag*> own);

  bool empty() const { return chores_.empty(); }
  bool migrates() const { return change_ != nullptr; }
  std::vector<std::string> names() const;  // Of its rows.

  Needs needs() const;
  Labels RowLabels() const;
  std::vector<std::string> SampleSql(const CatalogSpec& spec) const;
  void RefuseTakenNames(const WorkloadScript& script) const;
  void Check(const CatalogSpec& spec) const;
  void Furnish(Trial& trial) const;

  // Measures `traffic` with the chores beside it, and gives its row. Theirs follow those that
  // `explain` adds.
  Result& Measure(Trial& trial, Phase traffic, Until until,
                  const std::function<void(Result&)>& explain) const;

 private:
  Activity ActivityOf(Chore chore, Trial& trial) const;

  std::set<Chore> chores_;
  std::unique_ptr<SchemaChange> change_;
};

}  // namespace mtbench
