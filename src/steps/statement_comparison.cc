#include "mtbench/steps/statement_comparison.h"

#include "steps/traffic_plan.h"

namespace mtbench {
namespace {

constexpr uint64_t kStatementsOfFingerprint = 5;  // In each class, with different values.
constexpr int kLeastRounds = 4;
constexpr int kMostRounds = 12;
constexpr Duration kTimeForRounds = 500ms;

using Story = std::span<const MixTransaction>;

// All is rolled back in the end, so the story's own transactions are left out.
bool IsCompared(const MixStatement& statement) {
  return statement.role() < StatementRole::kPresets;
}

// Whether it reads a server's own counters or the times of its files, in which any two differ.
bool IsAboutItsServer(std::string_view fingerprint) {
  return (fingerprint.starts_with("show ") && Contains(fingerprint, " status")) ||
         Contains(fingerprint, "performance_schema") ||
         (Contains(fingerprint, "information_schema") && Contains(fingerprint, "_time"));
}

// All that one server did with one statement of a story.
struct Record {
  Duration fastest() const { return std::ranges::min(runs, {}, &StatementRun::time).time; }

  std::vector<StatementRun> runs;
  Strings plans;  // One that is close to another in cost may come and go.
};

// Plays stories on one of the two servers, each time in a new session.
class Player {
 public:
  Player(const StatementComparison::Side& side, const TrafficPlan& plan)
      : server_(side.server), plan_(plan), session_(side.login) {
    session_.ActAsApplication();
    own_names_ = {server_.sandbox()->folder().filename(),
                  server_.info().settings.Text("server_uuid").value_or("uuid")};
  }

  // Adds a run to the record of each statement, and the first few times a plan.
  void Play(Story story, uint64_t tenant, std::vector<uint64_t> numbers,
            std::deque<Record>& records) {
    session_.Reopen(plan_.spec.SchemaName(tenant).c_str());
    for (const auto& setting : plan_.mix.settings[story.front().settings_before].all)
      session_.Send(setting.sql);
    session_.Execute("BEGIN");
    size_t place = 0;
    for (const MixTransaction& transaction : story) {
      for (const MixStatement& statement : transaction.statements) {
        if (!IsCompared(statement)) continue;
        std::string buffer(statement.max_size(), ' ');
        const std::string_view sql =
            statement.Write(buffer.data(), plan_.spec.FirstTableOf(tenant), numbers);
        records.resize(std::max(records.size(), place + 1));
        auto& [runs, plans] = records[place++];
        if (plans.size() < kLeastRounds && HasPlan(plan_.mix.fingerprints[statement.fingerprint]))
          plans.push_back(PlanOf(session_, server_.dialect(), sql));
        const StatementRun& run = runs.emplace_back(Send(sql));
        const uint64_t id = run.error ? 0 : session_.inserted_key();
        for (const auto& [draw, row, logged] : statement.replay.new_ids)
          numbers[draw] = id == 0 ? logged : id + row;
      }
    }
    session_.Execute("ROLLBACK");
  }

 private:
  StatementRun Send(std::string_view sql) {
    ThrowIfInterrupted();
    StatementRun run;
    const Clock::time_point began = Clock::now();
    try {
      session_.ForEachRow(sql, [&](Connection::Row row) {
        const uint64_t hash = HashOfRow(row);
        ++run.rows;
        run.values += hash;
        run.sequence = Random(run.sequence, hash).Next();
      });
      run.rows += session_.rows_changed();
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      run.error = error;
    }
    run.time = Clock::now() - began;
    return run;
  }

  uint64_t HashOfRow(Connection::Row row) const {
    uint64_t hash = 0;
    for (std::string_view cell : row) {
      if (std::ranges::any_of(own_names_, std::bind_front(Contains, cell))) cell = "";
      hash = Random(hash, cell.data() == nullptr ? 0 : std::hash<std::string_view>()(cell)).Next();
    }
    return hash;
  }

  const Server& server_;
  const TrafficPlan& plan_;
  Connection session_;
  Strings own_names_;  // In which any two servers differ.
};

// Goes through a mix until it has seen enough of each fingerprint.
class Comparer {
 public:
  Comparer(TrafficPlan& plan, const StatementComparison::Side& older,
           const StatementComparison::Side& newer)
      : plan_(plan), players_{Player(older, plan), Player(newer, plan)} {}

  std::vector<ComparedStatement> Run() && {
    const std::vector<MixTransaction>& all = plan_.mix.transactions;
    // A log's statements have their values in them.
    for (uint64_t pass = 0; pass < (plan_.log != nullptr ? 1 : kStatementsOfFingerprint); ++pass) {
      for (auto first = all.begin(); first != all.end();) {
        const Story story(first,
                          std::ranges::find(first, all.end(), false, &MixTransaction::goes_on) + 1);
        if (IsWanted(story)) Compare(story);
        first += std::ssize(story);
      }
    }
    return Map(compared_, [](auto& each) { return each.second; });
  }

 private:
  bool IsWanted(Story story) {
    bool is_wanted = false;
    for (const MixTransaction& transaction : story) {
      for (const MixStatement& statement : transaction.statements) {
        const uint64_t seen = seen_[{transaction.tenant_class, statement.fingerprint}]++;
        is_wanted |= IsCompared(statement) && seen < kStatementsOfFingerprint;
      }
    }
    return is_wanted || plan_.log == nullptr;
  }

  void Compare(Story story) {
    const uint64_t tenant = plan_.spec.FirstSchemaOf(story.front().tenant_class).value();
    std::vector<uint64_t> numbers;
    for (const MixTransaction& transaction : story) {
      while (numbers.size() < transaction.bounds.size())
        numbers.push_back(plan_.Draw(transaction, numbers.size(), tenant, random_).number);
    }
    std::array<std::deque<Record>, 2> records;
    const Clock::time_point end = Clock::now() + kTimeForRounds;
    for (int round = 0; round < kLeastRounds || (round < kMostRounds && Clock::now() < end);
         ++round) {
      for (const int side : {round % 2, 1 - round % 2})
        players_.at(side).Play(story, tenant, numbers, records.at(side));
    }

    size_t place = 0;
    bool have_same_rows = true;
    for (const MixTransaction& transaction : story) {
      for (const MixStatement& statement : transaction.statements) {
        if (!IsCompared(statement)) continue;
        Judge(statement, records[0][place], records[1][place], have_same_rows);
        ++place;
      }
    }
  }

  // Once a write has gone differently, most that follows in its story would too.
  void Judge(const MixStatement& statement, const Record& older, const Record& newer,
             bool& have_same_rows) {
    using enum Likeness;
    const std::string& text = plan_.mix.fingerprints[statement.fingerprint];
    ComparedStatement& all =
        compared_
            .try_emplace(statement.fingerprint,
                         ComparedStatement{text, Abridged(text), statement.line()})
            .first->second;
    if (older.runs.front().error) return;
    all.has_run = true;
    Likeness likeness = CompareRuns(older.runs, newer.runs,
                                    Contains(text, " order by ") || Contains(text, " group by "));
    if (likeness > kFails && IsAboutItsServer(text)) likeness = kUnknown;
    const std::optional<ServerError>& error = newer.runs.front().error;
    if (likeness == kFails && (have_same_rows || error->kind() != ErrorKind::kRowRejected))
      all.failure = error;
    if (!have_same_rows) return;
    have_same_rows = likeness < kFails || statement.role() == StatementRole::kReads ||
                     statement.role() == StatementRole::kSetting;
    if (error) return;

    all.has_same_result |= likeness == kSame;
    if (likeness > kFails && all.result != kOtherRows) {
      all.result = likeness;
      all.rows = {older.runs.front().rows, newer.runs.front().rows};
    }
    if (!all.plans && !older.plans.empty() &&
        std::ranges::find_first_of(older.plans, newer.plans) == older.plans.end())
      all.plans = {older.plans.back(), newer.plans.back()};
    all.time = {all.time[0] + older.fastest(), all.time[1] + newer.fastest()};
    ++all.timed;
  }

  TrafficPlan& plan_;
  std::array<Player, 2> players_;
  Random random_{1, 0};
  std::map<std::pair<size_t, uint32_t>, uint64_t> seen_;  // By class and fingerprint.
  std::map<uint32_t, ComparedStatement> compared_;
};

}  // namespace

// Whatever depends on the time, on chance or on the session shows that on the older server alone,
// or else gives the same on both at some turn.
Likeness CompareRuns(const std::vector<StatementRun>& older, const std::vector<StatementRun>& newer,
                     bool asks_for_order) {
  const StatementRun& first = older.front();
  if (first.error) return Likeness::kUnknown;
  if (const auto& error = newer.front().error)
    return error->kind() == ErrorKind::kTransient ? Likeness::kUnknown : Likeness::kFails;

  const auto has_its_rows = [&](const StatementRun& run) {
    return !run.error && run.rows == first.rows && run.values == first.values;
  };
  const auto has_its_order = [&](const StatementRun& run) {
    return run.sequence == first.sequence;
  };
  if (!std::ranges::all_of(older, has_its_rows)) return Likeness::kUnknown;
  if (std::ranges::none_of(newer, has_its_rows)) return Likeness::kOtherRows;
  const bool is_reordered = asks_for_order && std::ranges::all_of(older, has_its_order) &&
                            std::ranges::none_of(newer, has_its_order);
  return is_reordered ? Likeness::kOtherOrder : Likeness::kSame;
}

// Two starts of one program differ by less, also in where their threads settle.
bool ComparedStatement::is_slower() const {
  constexpr double kLeastFactor = 1.5;
  constexpr Duration kLeastMore = 100us;
  return Ratio(time[1], time[0]) > kLeastFactor &&
         time[1] - time[0] > static_cast<int64_t>(timed) * kLeastMore;
}

StatementComparison::StatementComparison(Trial& trial, const Workload& workload)
    : plan_(std::make_unique<TrafficPlan>(trial, workload)) {}

StatementComparison::~StatementComparison() = default;

std::vector<ComparedStatement> StatementComparison::Run(const Side& older, const Side& newer) {
  return Comparer(*plan_, older, newer).Run();
}

}  // namespace mtbench
