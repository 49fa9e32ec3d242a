#include "mtbench/experiment/catalog_fate.h"

namespace mtbench {
namespace {

template <typename... Args>
Decision Object(Fate fate, fmt::format_string<Args...> reason, Args&&... args) {
  return {fate, fmt::format(reason, std::forward<Args>(args)...)};
}

Decision KeepWhatWasFound(const ResolvedCase& test) {
  return Object(Fate::kRefuse,
                "these cases drop their catalog in between, and '{}' was there before; choose "
                "another --prefix, or remove it with --mode drop",
                test.spec.prefix);
}

// Why the case cannot run on the catalog at all.
std::optional<Decision> ObjectionTo(const ResolvedCase& test, const Standing& standing) {
  const CatalogSpec& there = standing.catalog.value();
  const CatalogUse use = test.needs().use;
  if (use == CatalogUse::kBorrows) {
    return Object(Fate::kRefuse,
                  "--mode {} makes a catalog and drops it again, and '{}' exists; choose another "
                  "--prefix, or remove it with --mode drop",
                  test.asked->mode, there.prefix);
  }
  if (test.asked->own_catalog_only && standing.was_found) {
    return Object(
        Fate::kRefuse,
        "this run ends by dropping its catalog, and '{}' was there before; choose another "
        "--prefix, or remove it with --mode drop",
        there.prefix);
  }
  if (const auto disagreement = ExplainDisagreement(test.spec, there))
    return Decision{Fate::kRefuse, *disagreement};
  if (use == CatalogUse::kCreates && standing.last_user != nullptr) return KeepWhatWasFound(test);
  if (use == CatalogUse::kDrops && there.tables != test.spec.tables) {
    return Object(Fate::kRefuse,
                  "catalog '{}' has {} tables, not {}, and is dropped whole; leave --{} out",
                  there.prefix, there.tables, test.spec.tables,
                  test.asked->catalog.tenants ? "tenants" : "tables");
  }
  if (standing.extent > test.spec.tables) {
    return Object(
        Fate::kSkip,
        "catalog '{}' has {} tables, so its figures would not be those of {}. Leave that "
        "out (where a mode takes --active, that uses a part of a catalog), take another server or "
        "--sandbox, or remove the catalog with --mode drop",
        there.prefix, FormatCount(standing.tables),
        test.asked->catalog.tenants ? fmt::format("--tenants {}", test.spec.schemas())
                                    : fmt::format("--tables {}", test.spec.tables));
  }
  return std::nullopt;
}

// Whether the case could run on the catalog, but not as the cases before it did.
bool WouldStartUnlike(const ResolvedCase& test, const Standing& standing) {
  const ResolvedCase* last = standing.last_user;
  if (test.continues || last == nullptr) return false;
  const bool other_settings = last->prospect.sandbox != test.prospect.sandbox;
  return last->data_kind != test.data_kind || standing.changed_for_good ||
         (standing.written && other_settings && test.is_temporary());
}

}  // namespace

Decision DecideFate(const ResolvedCase& test, const Standing& standing) {
  const bool other_data = test.is_temporary() && standing.data_kind != test.data_kind;
  if (test.needs().use == CatalogUse::kNone)
    return {.fate = Fate::kLeave, .starts_anew = other_data};
  if (!standing.catalog && standing.was_found) return KeepWhatWasFound(test);
  if (!standing.catalog)
    return {.fate = Fate::kBuild, .starts_anew = other_data || standing.has_remains};

  const std::optional<Decision> objection = ObjectionTo(test, standing);
  if (!standing.was_found && (objection || other_data || WouldStartUnlike(test, standing)))
    return {.fate = Fate::kRebuild, .starts_anew = true};
  if (objection) return standing.last_user == nullptr ? *objection : KeepWhatWasFound(test);

  const bool lacks_tables =
      test.needs().use != CatalogUse::kDrops && standing.tables < test.spec.tables;
  return {
      .fate = lacks_tables ? Fate::kGrow : Fate::kReuse,
      .is_unlike = WouldStartUnlike(test, standing),
      .repeats_change = standing.changed_for_good && test.needs().effect == Effect::kLastingChange};
}

Standing StandingAfter(const ResolvedCase& test, const Decision& decision, Standing standing) {
  if (decision.starts_anew || decision.fate == Fate::kBuild)
    standing = {.data_kind = test.data_kind};
  const Needs& needs = test.needs();
  if (needs.use == CatalogUse::kNone) return standing;
  if (needs.drops_tables())
    return {.was_found = standing.was_found, .has_remains = true, .data_kind = standing.data_kind};

  if (!standing.catalog || standing.catalog->tables < test.spec.tables)
    standing.catalog = test.spec;
  standing.tables = standing.extent = test.spec.tables;
  standing.last_user = &test;
  standing.written = standing.written || needs.effect != Effect::kNone;
  standing.changed_for_good = standing.changed_for_good || needs.effect == Effect::kLastingChange;
  return standing;
}

Standing StandingAfterGrowth(uint64_t tables, Standing standing) {
  standing.catalog.value().tables = standing.tables = standing.extent = tables;
  standing.has_grown = true;
  return standing;
}

std::optional<ResolvedCase> FitToGrowth(const ResolvedCase& test, const Standing& standing) {
  const Needs& needs = test.needs();
  const bool takes_any_size =
      needs.use == CatalogUse::kDrops || (needs.wants_tables() && !test.asked->catalog.has_size());
  const bool inherits = test.continues || standing.was_found;
  if (!standing.has_grown || !(test.traits().finds_size || (takes_any_size && inherits)))
    return std::nullopt;
  ResolvedCase fitted = test;
  fitted.spec.tables = standing.tables;
  if (DecideFate(fitted, standing).starts_anew) return std::nullopt;
  fitted.name.own = test.asked->NameFor(fitted.spec).own;
  return fitted;
}

}  // namespace mtbench
