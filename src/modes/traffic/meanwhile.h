#pragma once

#include <set>

#include "modes/alter/schema_change.h"

namespace mtbench {

inline const auto kMeanwhileFlag =
    Flag("meanwhile", takes::Text("signup,migrate,scrape"),
         "What goes on beside the traffic, which is first measured alone")
        .Repeated();
// An added column is instant on most servers, and would show little.
inline const auto kMeanwhileAlterFlag = kAlterFlag.WithDefault(Change::kAddIndex);

// The housekeeping that goes on beside an application's traffic, each kind on a connection of its
// own.
class Meanwhile {
 public:
  enum class Chore { kSignUp, kMigrate, kScrape };

  explicit Meanwhile(const Arguments& arguments);  // Throws UsageError.

  bool empty() const { return chores_.empty(); }
  bool migrates() const { return change_ != nullptr; }
  std::vector<std::string> names() const;  // Of its rows.

  Needs needs() const;
  Labels RowLabels() const;
  std::vector<std::string> SampleSql(const CatalogSpec& spec) const;
  void Check(const CatalogSpec& spec) const;
  void Furnish(Trial& trial) const;

  // Measures `traffic` with the chores beside it, and sets it against the same `alone`. Their rows
  // follow those that `explain` adds.
  void Measure(Trial& trial, Phase traffic, const Measurement& alone,
               const std::function<void(Result&)>& explain) const;

 private:
  Activity ActivityOf(Chore chore, Trial& trial) const;

  std::set<Chore> chores_;
  std::unique_ptr<SchemaChange> change_;
};

// What the traffic of a row suffered, if anything went on beside it.
void ConcludeMeanwhile(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
