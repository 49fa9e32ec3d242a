#include "steps/traffic_plan.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {

// A StatementTally as plain data.
struct StatementCounts {
  size_t fingerprint = 0;
  Histogram latency;
  uint64_t rows_returned = 0;
  uint64_t rows_changed = 0;
  std::vector<uint64_t> by_class;
};

struct PlanCounts {
  std::vector<bool> has_found_row;
  std::vector<StatementCounts> statements;
};

void Fields(StatementCounts& counts, const Field& field) {
  field("fingerprint", counts.fingerprint);
  field("latency", counts.latency);
  field("rows_returned", counts.rows_returned);
  field("rows_changed", counts.rows_changed);
  field("by_class", counts.by_class);
}

void Fields(PlanCounts& counts, const Field& field) {
  field("has_found_row", counts.has_found_row);
  field("statements", counts.statements);
}

namespace {

// How many statements all transactions begin with that set the session to the same constants.
// Those leave nothing that the next transaction would not set itself.
size_t CountCommonSettings(const std::vector<MixTransaction>& transactions) {
  const std::vector<MixStatement>& first = transactions.front().statements;
  for (size_t at = 0; at < first.size(); ++at) {
    const std::string sql = first[at].WithMarkers();
    const auto has_it = [&](const MixTransaction& other) {
      return at < other.statements.size() && other.statements[at].WithMarkers() == sql;
    };
    if (first[at].role() != StatementRole::kSetting ||
        sql.find_first_of("@?(") != std::string::npos || !std::ranges::all_of(transactions, has_it))
      return at;
  }
  return first.size();
}

bool MayDelete(const TrafficMix& mix) {
  for (const MixTransaction& transaction : mix.transactions) {
    for (const MixStatement& statement : transaction.statements) {
      if (Includes(statement.key_changes(), KeyChange::Kind::kDeletes, &KeyChange::kind))
        return true;
    }
  }
  return false;
}

}  // namespace

TrafficPlan::TrafficPlan(Trial& trial, const Workload& workload)
    : spec(trial.spec()),
      log(workload.log.get()),
      mix(MixOf(workload, trial)),
      checks(workload.checks ? workload.checks : std::make_shared<StatementChecks>()),
      gate(trial.topology().gate()),
      is_for_singled_out(workload.is_for_singled_out),
      indexes(std::make_shared<FreshIndexes>(trial)),
      // No rank hears of the keys that another deletes.
      keys(spec, mix.followed, MayDelete(mix) ? trial.share() : RankShare()) {
  // A series has no programs, and may have too many tables to look through.
  std::vector<EffectFinder> finders(spec.classes().size());
  for (size_t i = 0; i < finders.size(); ++i) {
    if (const auto schema = spec.FirstSchemaOf(i); schema && !spec.TemplateOf(*schema).is_series)
      finders[i] =
          EffectFinder::Read(trial.clients().front().connection(), spec.SchemaName(*schema));
  }

  std::map<std::pair<size_t, uint32_t>, Effects> known;  // By class and fingerprint.
  const auto effects_of = [&](size_t tenant_class, const MixStatement& statement) {
    const auto [found, is_new] = known.try_emplace({tenant_class, statement.fingerprint});
    if (is_new || log == nullptr) found->second = finders[tenant_class].Of(statement.WithMarkers());
    return found->second;
  };

  const size_t common = log == nullptr ? CountCommonSettings(mix.transactions) : 0;
  for (const MixTransaction& transaction : mix.transactions) {
    first_statement.push_back(effects.size());
    // A last SET TRANSACTION would be left for the next one.
    bool changes_session = transaction.statements.back().role() == StatementRole::kPresets;
    for (size_t at = 0; at < transaction.statements.size(); ++at) {
      const MixStatement& statement = transaction.statements[at];
      effects.push_back(effects_of(transaction.tenant_class, statement));
      // A log's settings are followed, and not reset.
      const bool is_kept =
          log != nullptr ? statement.role() == StatementRole::kSetting : at < common;
      changes_session |= !is_kept && effects.back().changes_session;
    }
    changes_session_.push_back(changes_session);
  }
  has_found_row = std::vector<std::atomic<bool>>(effects.size());
  is_left_out.resize(effects.size());
  Weigh();
}

void TrafficPlan::ClearTallies() {
  for (std::atomic<bool>& has_found : has_found_row) has_found = false;
  statement_tallies.clear();
  statement_tallies.resize(mix.fingerprints.size());
  if (mix.fingerprints.empty()) return;
  for (const MixTransaction& transaction : mix.transactions) {
    for (const MixStatement& statement : transaction.statements) {
      if (auto& tally = statement_tallies[statement.fingerprint]; !tally)
        tally = std::make_unique<StatementTally>(spec.classes().size());
    }
  }
}

Tryout TrafficPlan::tryout() const {
  return {prepared, Map(mix.transactions, &MixTransaction::weight), is_left_out};
}

void TrafficPlan::Adopt(const Tryout& tryout) {
  if (tryout.is_left_out.size() != statements() || tryout.weights.size() != mix.transactions.size())
    throw Failure("the workload is not what it is on rank 0; has somebody changed the catalog?");
  prepared = tryout.prepared;
  is_left_out = tryout.is_left_out;
  for (size_t i = 0; i < mix.transactions.size(); ++i)
    mix.transactions[i].weight = tryout.weights[i];
  Weigh();
}

std::string TrafficPlan::EncodeTallies() const {
  PlanCounts counts{{has_found_row.begin(), has_found_row.end()}};
  for (size_t fingerprint = 0; fingerprint < statement_tallies.size(); ++fingerprint) {
    const StatementTally* tally = statement_tallies[fingerprint].get();
    if (tally == nullptr) continue;
    counts.statements.push_back({fingerprint,
                                 {},
                                 tally->rows_returned,
                                 tally->rows_changed,
                                 {tally->by_class.begin(), tally->by_class.end()}});
    tally->latency.AddTo(counts.statements.back().latency);
  }
  return EncodeRecord(counts);
}

void TrafficPlan::AddTallies(std::string_view bytes) {
  const auto counts = DecodeRecord<PlanCounts>(bytes);
  for (size_t i = 0; i < statements(); ++i) {
    if (counts.has_found_row.at(i)) has_found_row[i] = true;
  }
  for (const StatementCounts& other : counts.statements) {
    StatementTally& tally = *statement_tallies.at(other.fingerprint);
    tally.latency_elsewhere += other.latency;
    tally.rows_returned += other.rows_returned;
    tally.rows_changed += other.rows_changed;
    for (size_t i = 0; i < tally.by_class.size(); ++i) tally.by_class[i] += other.by_class.at(i);
  }
}

void TrafficPlan::LeaveOutHopeless() {
  size_t number = 0;
  for (const MixTransaction& transaction : mix.transactions) {
    for (const MixStatement& statement : transaction.statements) {
      const StatementCheck* check = checks->Find(transaction.tenant_class, statement.fingerprint);
      is_left_out[number++] = check != nullptr && check->is_hopeless();
    }
  }
}

bool TrafficPlan::has_generated_rows() const {
  return spec.rows.any() || mix.uses_generated_rows ||
         std::ranges::all_of(spec.definitions(), [](const TableDefinition& each) {
           return !each.table.has_own_rows();
         });
}

bool TrafficPlan::ResetsAny() const {
  for (size_t place = 0; place < mix.transactions.size(); ++place) {
    if (Resets(place)) return true;
  }
  return mix.settings.size() > 1 && reach != Reach::kConnect;
}

void TrafficPlan::Weigh() {
  weights_.assign(spec.classes().size(), {});
  for (size_t place = 0; place < mix.transactions.size(); ++place) {
    auto& [first, up_to] = weights_[mix.transactions[place].tenant_class];
    if (up_to.empty()) first = place;
    up_to.push_back((up_to.empty() ? 0 : up_to.back()) + mix.transactions[place].weight);
  }
}

LiveKeys::Key TrafficPlan::Draw(const MixTransaction& transaction, size_t draw, uint64_t tenant,
                                Random& random) {
  if (draw < transaction.followed.size() && transaction.followed[draw])
    return keys.Draw(tenant, *transaction.followed[draw], random);
  const uint64_t bound = transaction.bounds[draw];
  return {bound == MixTransaction::kUnique ? indexes->Next() : random.Below(bound)};
}

size_t TrafficPlan::Choose(uint64_t tenant, double fraction) const {
  const auto& [first, up_to] = weights_[spec.numbering().ClassOf(tenant)];
  return first + (std::upper_bound(up_to.begin(), up_to.end() - 1, fraction * up_to.back()) -
                  up_to.begin());
}

}  // namespace mtbench
