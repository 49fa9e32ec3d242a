#include "catalog/log_writes.h"

namespace mtbench {
namespace {

// A named lock holds for the whole server, so each tenant needs names of its own.
std::string ForAnyTenant(const std::string& sql, std::string_view schema) {
  const Statement statement(sql);
  std::string changed;
  const char* done = sql.data();
  for (size_t at = 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    const bool is_text = token.kind == SqlToken::Kind::kString;
    std::string instead;
    if (is_text && statement[at - 1].Is("(") &&
        statement[at - 2].IsAny({"GET_LOCK", "RELEASE_LOCK", "IS_FREE_LOCK", "IS_USED_LOCK"})) {
      instead = fmt::format("SHA2(CONCAT('{{schema}}',{}),224)", token.text);
    } else if (StandsForSchema(statement, at) && token.Unquoted() == schema) {
      instead = is_text ? "'{schema}'" : "`{schema}`";
    }
    if (instead.empty()) continue;
    changed.append(done, token.text.data()).append(instead);
    done = token.text.end();
  }
  return changed.append(done, sql.data() + sql.size());
}

// In the mix's list. All classes share it.
using PlacesOfSettings = std::map<std::vector<SessionSettings::Setting>, size_t>;

// Fits the sample of one schema to its class.
class LogFitter {
 public:
  LogFitter(const LoggedSchema& schema, const CatalogSpec& spec, size_t tenant_class,
            const LoadedFunctions& loaded, PlacesOfSettings& places, TrafficMix& mix)
      : schema_(schema),
        spec_(spec),
        tenant_class_(tenant_class),
        loaded_(loaded),
        places_(places),
        mix_(mix) {}

  // Gives the share of the units that begin a story.
  double AddTransactions() {
    std::vector<ReplayedUnit> units;
    for (const LoggedUnit& logged : schema_.sample) {
      ReplayedUnit unit{.logged = &logged, .story = units.size()};
      for (const LoggedStatement& statement : logged.statements) {
        if (auto sql = Fit(statement.sql, statement.fingerprint))
          unit.statements.push_back({&statement, *sql});
      }
      if (!unit.statements.empty()) units.push_back(std::move(unit));
    }
    if (std::ranges::any_of(schema_.sample, &LoggedUnit::writes))
      bounds_ = MakeWritesRepeatable(units, *spec_.classes()[tenant_class_].contents);

    std::map<size_t, std::vector<ReplayedUnit*>> stories;
    for (ReplayedUnit& unit : units) stories[unit.story].push_back(&unit);
    double of_stories = 0;
    for (const auto& [first, story] : stories) of_stories += AddStory(story);
    return Ratio(of_stories,
                 SumOf(units, [](const ReplayedUnit& each) { return each.logged->weight; }));
  }

 private:
  // Nothing if it cannot run in a tenant.
  std::optional<std::string> Fit(const std::string& sql, uint32_t fingerprint) {
    if (mix_.fingerprints.size() > fingerprint && mix_.fingerprints[fingerprint] == "use ?")
      return "USE {schema}";
    Mistakes unused;
    const std::optional<std::string> fitted =
        Adapter({schema_.name}, ScriptUse::kTimed).Fit({.sql = sql}, unused);
    if (fitted && !loaded_.CalledIn(sql)) return ForAnyTenant(*fitted, schema_.name);
    mix_.unfit.emplace(tenant_class_, fingerprint);
    return std::nullopt;
  }

  // Gives its weight.
  double AddStory(const std::vector<ReplayedUnit*>& story) {
    draws_.clear();
    const size_t first = mix_.transactions.size();
    for (ReplayedUnit* unit : story) {
      SessionSettings settings = unit->logged->settings;
      MixTransaction& transaction =
          mix_.transactions.emplace_back(MixTransaction{.kind = KindOf(*unit),
                                                        .weight = 0,
                                                        .tenant_class = tenant_class_,
                                                        .goes_on = unit != story.back(),
                                                        .settings_before = PlaceOf(settings)});
      transaction.statements.reserve(unit->statements.size());
      for (const ReplayedStatement& statement : unit->statements) {
        transaction.statements.push_back(Finished(statement));
        const LoggedStatement& logged = *statement.logged;
        if (logged.is_setting) settings.Apply({logged.fingerprint, logged.sql});
      }
      transaction.settings_after = PlaceOf(settings);
      unit->statements = {};
    }
    MixTransaction& head = mix_.transactions[first];
    head.bounds.resize(draws_.size());
    for (const auto& [among_all, own] : draws_) head.bounds[own] = bounds_[among_all];
    head.weight = SumOf(story, [](auto* each) { return each->logged->weight; }) /
                  static_cast<double>(story.size());
    return head.weight;
  }

  uint16_t KindOf(const ReplayedUnit& unit) {
    const char* name = unit.logged->writes ? "write" : "read";
    AddOnce(mix_.names, name);
    return std::ranges::find(mix_.names, name) - mix_.names.begin();
  }

  size_t OwnDraw(size_t among_all) {
    return draws_.emplace(among_all, draws_.size()).first->second;
  }

  MixStatement Finished(const ReplayedStatement& statement) {
    std::vector<MixStatement::Part> parts(1);
    const char* done = statement.sql.data();
    for (const auto& [start, edit] : statement.edits) {
      if (start < done) continue;
      parts.back().sql.append(done, start).append(edit.text);
      done = start + edit.length;
      if (!edit.value) continue;
      parts.back().value = edit.value;
      parts.back().draw = OwnDraw(edit.draw);
      parts.emplace_back();
    }
    parts.back().sql.append(done, statement.sql.data() + statement.sql.size());
    MixStatement finished(spec_, parts, RoleInTransaction(Statement(statement.sql)), 0);
    finished.fingerprint = statement.logged->fingerprint;
    finished.replay = {statement.logged, statement.new_ids, statement.is_undone};
    for (NewId& id : finished.replay.new_ids) id.draw = OwnDraw(id.draw);
    return finished;
  }

  size_t PlaceOf(const SessionSettings& settings) {
    const auto [known, is_new] = places_.emplace(settings.all, mix_.settings.size());
    if (!is_new) return known->second;
    SessionSettings& fit = mix_.settings.emplace_back(settings);
    std::erase_if(fit.all, [&](auto& each) { return !Fit(each.sql, each.fingerprint); });
    return known->second;
  }

  const LoggedSchema& schema_;
  const CatalogSpec& spec_;
  size_t tenant_class_;
  const LoadedFunctions& loaded_;
  PlacesOfSettings& places_;
  TrafficMix& mix_;
  std::vector<uint64_t> bounds_;
  std::map<size_t, size_t> draws_;  // Of the story at hand, by their numbers among all.
};

}  // namespace

ClassTraffic TrafficOf(const QueryLog& log, const CatalogSpec& spec) {
  if (!spec.counts_tenants())
    throw Refusal("{} is {}; to replay it, give --tenant a dump of the schemas that it ran on",
                  log.origin, log.InWords());
  return {log, Map(spec.classes(), &TenantClass::name)};
}

std::optional<double> LoggedRate(const QueryLog& log, const CatalogSpec& spec, uint64_t tenants) {
  const ClassTraffic traffic = TrafficOf(log, spec);
  const std::vector<uint64_t> counts = spec.CountClasses(tenants);
  double units = 0;
  for (size_t i = 0; i < counts.size(); ++i)
    units += traffic.units[i] * static_cast<double>(counts[i]);
  return log.seconds > 0 && units > 0 ? std::optional(units / log.seconds) : std::nullopt;
}

std::optional<Duration> LoggedP99(const QueryLog& log, const CatalogSpec& spec) {
  if (!log.has_rows()) return std::nullopt;
  const ClassTraffic traffic = TrafficOf(log, spec);
  std::multimap<double, double, std::greater<>> weights;  // By seconds.
  for (size_t i = 0; i < traffic.schemas.size(); ++i) {
    const LoggedSchema* schema = traffic.schemas[i];
    if (schema == nullptr) continue;
    const double scale =
        static_cast<double>(spec.classes()[i].share) * traffic.units[i] / schema->units;
    for (const LoggedUnit& unit : schema->sample)
      weights.emplace(unit.seconds, scale * unit.weight);
  }
  double beyond = 0.01 * SumOf(weights, [](const auto& each) { return each.second; });
  for (const auto& [seconds, weight] : weights) {
    beyond -= weight;
    if (beyond < 0) return FromSeconds(seconds);
  }
  return std::nullopt;
}

TrafficMix TrafficMix::FromLog(const QueryLog& log, const CatalogSpec& spec,
                               const LoadedFunctions& loaded) {
  const ClassTraffic traffic = TrafficOf(log, spec);
  TrafficMix mix{.origin = log.origin, .fingerprints = log.fingerprints};
  PlacesOfSettings places = {{{}, 0}};
  mix.activity.resize(spec.classes().size());
  for (size_t i = 0; i < mix.activity.size(); ++i) {
    if (traffic.schemas[i] != nullptr && spec.FirstSchemaOf(i))
      mix.activity[i] =
          traffic.units[i] *
          LogFitter(*traffic.schemas[i], spec, i, loaded, places, mix).AddTransactions();
  }
  const double most = std::ranges::max(mix.activity);
  for (double& each : mix.activity) each = Ratio(each, most);
  return mix;
}

}  // namespace mtbench
