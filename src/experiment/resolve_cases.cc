#include "mtbench/experiment/resolve_cases.h"

#include <set>

#include "experiment/short_labels.h"

namespace mtbench {
namespace {

bool HasAutomaticLayout(const ResolvedCase& test) {
  const CatalogRequest& request = test.asked->catalog;
  return test.needs().use != CatalogUse::kNone && !request.layout && !request.implied_layout &&
         (!request.engine || EqualsIgnoreCase(*request.engine, kInnoDb));
}

// The catalog that a case works on if it does not start one.
const CatalogSpec* InheritedBy(const ResolvedCase& test, const ResolvedCase* before,
                               const std::optional<CatalogSpec>& found) {
  const CatalogUse use = test.needs().use;
  if (use == CatalogUse::kBorrows) return nullptr;
  if (before == nullptr) return found ? &*found : nullptr;

  if (before->needs().drops_tables()) return nullptr;
  const auto name_of = [](const ResolvedCase& each) {
    return each.traits().shape ? each.traits().shape->shape : "";
  };
  const bool fits = use == CatalogUse::kUses && name_of(test) == name_of(*before);
  return fits || use == CatalogUse::kDrops ? &before->spec : nullptr;
}

// The size that was asked for is only a bound. The case begins with what is there, or one tenant.
void StartSmall(ResolvedCase& test, const CatalogSpec* inherited) {
  CatalogSpec& spec = test.spec;
  if (test.asked->catalog.has_size()) test.most_tables = spec.tables;
  spec.tables =
      inherited != nullptr ? inherited->tables : std::min(spec.tables, spec.FirstTableOf(1));
}

void ChooseCatalogs(std::vector<ResolvedCase>& cases, const std::optional<CatalogSpec>& found,
                    Layout automatic) {
  uint64_t least_tables = 0;
  for (const ResolvedCase& test : cases)
    least_tables = std::max(least_tables, test.asked->LeastTables());

  const ResolvedCase* before = nullptr;
  for (ResolvedCase& test : cases) {
    if (test.needs().use == CatalogUse::kNone) continue;
    if (before != nullptr && before->asked->varied != test.asked->varied) before = nullptr;
    CatalogRequest request = test.asked->catalog;
    if (test.studied) request.contents = test.studied;
    const CatalogSpec* inherited = InheritedBy(test, before, found);
    if (inherited != nullptr) {
      test.spec = request.Within(*inherited);
    } else {
      const uint64_t tables = test.asked->strategy->DefaultTables(test.prospect.server.get());
      const bool stands_apart = test.traits().shape || test.needs().use == CatalogUse::kDrops;
      test.spec = request.ForNewCatalog(stands_apart ? tables : std::max(tables, least_tables),
                                        HasAutomaticLayout(test) ? automatic : Layout::kFile);
    }
    if (test.traits().finds_size) StartSmall(test, inherited);
    test.continues = std::exchange(before, &test) != nullptr;
  }
}

std::optional<std::string> MakeDenseIfNeeded(std::vector<ResolvedCase>& cases) {
  const auto cramped = std::find_if(cases.begin(), cases.end(), [](const ResolvedCase& test) {
    return test.prospect.room && HasAutomaticLayout(test) &&
           !test.prospect.room->Holds(test.footprint());
  });
  if (cramped == cases.end()) return std::nullopt;
  const DiskSpace need = cramped->footprint();

  ChooseCatalogs(cases, std::nullopt, kDensestLayout);
  for (ResolvedCase& test : cases) {
    std::optional<uint64_t>& page_size = test.prospect.sandbox.value().page_size;
    page_size = page_size.value_or(kDensestPageSize);
  }
  return fmt::format(
      "A file per table would take about {} and {} inodes, more than the disk has to spare ({}), "
      "so the layout is '{}' with {} KiB pages.",
      FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes),
      FormatBytes(static_cast<double>(cramped->prospect.room->bytes)),
      kLayouts.Name(kDensestLayout), cramped->storage().page_size / kKiB);
}

}  // namespace

std::optional<std::string> Resolve(std::vector<ResolvedCase>& cases,
                                   const std::optional<CatalogSpec>& found,
                                   const RunSettings& settings) {
  ChooseCatalogs(cases, found, Layout::kFile);
  std::optional<std::string> note = found ? std::nullopt : MakeDenseIfNeeded(cases);

  for (ResolvedCase& test : cases) test.name = test.asked->NameFor(test.spec);
  ShortenLabels(cases);

  std::set<std::string> names;
  for (ResolvedCase& test : cases) {
    // Other rows keep the long forms, by which stored results know them.
    if (settings.pairing)
      test.name.varied = InShort(test.name.varied, std::exchange(test.name.shortened, {}));
    if (auto& sandbox = test.prospect.sandbox) {
      sandbox->page_size = test.storage().page_size;
      test.data_kind = DataKindOf(*sandbox, test.prospect.server->dialect);
    }
    if (!names.insert(test.name.Text()).second) {
      throw UsageError(
          "two values of a list both give the case {}; to repeat it, use --benchmark_repetitions",
          test.name.Text());
    }
  }
  return note;
}

}  // namespace mtbench
