#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mtbench {

// In order, as they stand in a row's name: {"tables", "1000"} is "/tables:1000".
using Labels = std::vector<std::pair<std::string, std::string>>;

std::string FindLabel(const Labels& labels, std::string_view key);  // Empty if there is none.
// With the values that `shortened` has for some of their keys.
Labels InShort(Labels labels, const Labels& shortened);

std::string Spell(const Labels& labels);  // Such as "layout:file threads:4".

struct RowName {
  std::string Text() const;  // Such as "lifecycle/insert/tables:1000/layout:file/threads:4".
  std::string Kind() const;  // Such as "lifecycle/insert".
  std::string Label(std::string_view key) const { return FindLabel(labels, key); }

  std::string mode;
  std::string phase;  // If the mode has several rows.
  Labels labels;
  Labels shortened{};   // What to show for those that are paths.
  Labels options{};     // Those that are settings of the server.
  std::string apart{};  // Its case's.
};

// What the rows of one case have in common.
struct CaseName {
  RowName Row(const std::string& phase = "", const Labels& of_phase = {}) const;
  std::string Text() const { return Row().Text(); }
  std::string Apart() const { return Spell(InShort(varied, shortened)); }
  std::string Short() const { return varied.empty() ? mode : mode + " " + Apart(); }

  std::string mode;
  Labels own;     // Those of its catalog and its workload.
  Labels varied;  // What sets it apart from the other cases of a sweep, as that was typed.
  size_t threads = 1;
  Labels shortened{};
  Labels options{};  // Those of `varied` that are settings of the server.
};

}  // namespace mtbench
