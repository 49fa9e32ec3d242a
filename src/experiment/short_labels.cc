#include "experiment/short_labels.h"

#include <map>
#include <set>

namespace mtbench {
namespace {

using Names = std::vector<std::string>;

bool AreDistinct(const Names& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

// `name` gets one case for each value of the label.
void Shorten(std::vector<ResolvedCase>& cases, const std::string& key,
             const std::function<Names(const std::vector<const ResolvedCase*>&)>& name) {
  std::vector<const ResolvedCase*> examples;
  std::map<std::string, size_t> places;
  for (const ResolvedCase& test : cases) {
    const std::string value = FindLabel(test.name.varied, key);
    if (!value.empty() && places.try_emplace(value, examples.size()).second)
      examples.push_back(&test);
  }
  if (examples.empty()) return;
  Names names = name(examples);
  if (!AreDistinct(names)) {
    for (size_t i = 0; i < names.size(); ++i) names[i] += fmt::format("-{}", i + 1);
  }
  for (ResolvedCase& test : cases)
    test.name.shortened.emplace_back(key, names[places.at(FindLabel(test.name.varied, key))]);
}

Names NamePrograms(const std::vector<const ResolvedCase*>& cases) {
  Names versions;
  std::vector<fs::path> programs;
  for (const ResolvedCase* test : cases) {
    versions.push_back(Split(test->prospect.server->dialect.Name(), ' ').back());
    programs.push_back(test->asked->sandbox.program.value());
  }
  const Names places = DistinguishPaths(programs);
  return AreDistinct(versions) || !AreDistinct(places) ? versions : places;
}

Names NameParents(const std::vector<const ResolvedCase*>& cases) {
  std::vector<fs::path> parents;
  parents.reserve(cases.size());
  for (const ResolvedCase* test : cases) parents.push_back(test->asked->sandbox.parent.value());
  return DistinguishPaths(parents);
}

}  // namespace

Names DistinguishPaths(const std::vector<fs::path>& paths) {
  std::vector<Names> parts;
  for (const fs::path& path : paths)
    std::erase(parts.emplace_back(Split(path.string(), '/')), std::string());
  const auto all_share = [&](const auto& part_of) {
    return std::all_of(parts.begin(), parts.end(), [&](const Names& each) {
      return each.size() > 1 && part_of(each) == part_of(parts.front());
    });
  };
  while (all_share([](const Names& each) { return each.front(); })) {
    for (Names& each : parts) each.erase(each.begin());
  }
  while (all_share([](const Names& each) { return each.back(); })) {
    for (Names& each : parts) each.pop_back();
  }
  Names names;
  for (const Names& each : parts) names.push_back(Join(each, "_"));
  return names;
}

void ShortenLabels(std::vector<ResolvedCase>& cases) {
  Shorten(cases, "mysqld", NamePrograms);
  Shorten(cases, "sandbox-parent", NameParents);
}

}  // namespace mtbench
