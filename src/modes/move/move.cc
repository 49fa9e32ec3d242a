#include "modes/move/mover.h"
#include "modes/stretches.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr Metric kFreeze{"freeze_us", kMicros, kLower, "time frozen"};
constexpr Metric kServedOnTheMove{"served_during_move", kCount, kNeither,
                                  "its transactions during the move"};

constexpr FindingKind kMoved{
    "moved", "Moved",
    "{schema} by {way} ({bytes}), into a sandbox that shares this machine\n"
    "it was frozen for {freeze}, after {served} of its transactions had been served"};
constexpr auto kWayLeftOut = CaveatKind("way_left_out", "Not moved", "by {way}: {reason}");
constexpr FindingKind kMoveTook{
    "move", "",
    "Moving a tenant by {way} took {time}, and froze it for {freeze}.[ The others' p99 went from "
    "{alone} to {during}.]"};

// The move of one tenant in one way.
class Move : public Operation {
 public:
  Move(MoveWay way, Load load) : way_(way), load_(std::move(load)) {}

  MoveWay way() const { return way_; }
  std::string name() const override { return "move"; }
  Needs needs() const override {
    Needs needs = Dump().needs();
    needs.binary_log = way_ == MoveWay::kReplication;
    needs.spare_connections = 1;
    needs.one_rank = true;  // For its gate.
    needs.least_tenants = 2;
    needs.effort = {.creates = 200, .starts = 2};
    return needs;
  }
  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{kMoveByFlag.name, kMoveWays.Name(way_)}};
  }
  Strings SampleSql(const CatalogSpec& spec) const override { return Dump().SampleSql(spec); }
  bool needs_stable_tables() const override { return true; }

  void Check(const CatalogSpec& spec, const ServerFacts& facts) const override {
    RequireOtherTenants(spec, name());
    if (const auto obstacle = ObstacleToMove(way_, spec, facts))
      throw Refusal("cannot move a tenant by {}: {}", kMoveWays.Name(way_), *obstacle);
    Dump().Check(spec.Samples().front(), facts);
  }

  void Prepare(Trial& trial) const override {
    SingleOutLargest(trial, load_);
    if (way_ == MoveWay::kReplication) trial.topology().WantReplication();
  }

  Phase Begin(Trial& trial) const override {
    const uint64_t tenant = SingleOutLargest(trial, load_);
    const auto mover = std::make_shared<Mover>(trial, way_);
    const auto explain = [=, this, &trial](Result& row) {
      const uint64_t served = trial.topology().gate().passed();
      const auto bytes = static_cast<double>(mover->bytes());
      row.judged_by = &metric::kWallTime;
      row.figures.Set(kFreeze, Micros(mover->freeze()));
      row.figures.Set(kServedOnTheMove, served);
      row.figures.Set(metric::kDataSize, bytes);
      row.AddFirst(kMoved("schema"_a = trial.spec().SchemaName(tenant),
                          "way"_a = kMoveWays.Name(way_), "bytes"_a = as::Bytes(bytes),
                          "freeze"_a = mover->freeze(), "served"_a = served));
      mover->Verify(row);
    };
    return {.title = "Moving a tenant by " + kMoveWays.Name(way_),
            .lead = Once("move", [mover](Client& client) { mover->Run(client.connection()); }),
            .explain = explain};
  }

 private:
  MoveWay way_;
  Load load_;
};

// The way that --move-by names, or else each that the server has, beside the same traffic.
class CompareMoves : public OneTrial {
 public:
  explicit CompareMoves(const Arguments& arguments) : OneTrial(TrafficOfFlags(arguments)) {
    using enum MoveWay;
    const std::optional<MoveWay> named = arguments.Find(kMoveByFlag);
    for (const MoveWay way : {kDump, kTablespaces, kReplication}) {
      if (named.value_or(way) == way) moves_.emplace_back(way, load().value());
    }
  }

  Needs needs() const override {
    Needs needs{.spare_connections = 1, .effort = {load().value().pacing.length()}};
    for (const Move& move : moves_) needs.Add(move.needs());
    return needs;
  }
  Strings SampleSql(const CatalogSpec& spec) const override { return moves_[0].SampleSql(spec); }
  void Check(const CatalogSpec& spec, const ServerFacts& facts) const override {
    moves_[0].Check(spec, facts);
  }

  void Prepare(Trial& trial) const override {
    Strategy::Prepare(trial);
    for (const Move& move : moves_) {
      if (!ObstacleTo(move, trial)) move.Prepare(trial);
    }
  }

  void Measure(Trial& trial) const override {
    const std::unique_ptr<Sender> sender = load().value().Open(trial);
    Stretches stretches(trial, *sender, load().value().pacing);
    stretches.WarmUp();
    stretches.ChooseRate();
    const Measurement alone = stretches.TimeAlone();
    for (const Move& move : moves_) {
      const std::string way = kMoveWays.Name(move.way());
      if (const auto obstacle = ObstacleTo(move, trial)) {
        trial.recorder().Conclude(kWayLeftOut("way"_a = way, "reason"_a = *obstacle));
        continue;
      }
      Phase phase = move.Begin(trial);
      phase.name = way;
      phase.lead.clients = OneClient(trial.server().endpoint());
      stretches.GoBeside(phase, "the move", alone);
      trial.Measure(phase);
    }
  }

 private:
  static Load TrafficOfFlags(const Arguments& arguments) {
    Load load = ReadApplication(arguments);
    load.pacing.rate = arguments.Find(kRateFlag);
    return load;
  }

  static std::optional<std::string> ObstacleTo(const Move& move, const Trial& trial) {
    ServerFacts facts{std::make_shared<ServerInfo>(trial.server().info())};
    if (const Sandbox* sandbox = trial.server().sandbox()) facts.sandbox = sandbox->settings();
    return ObstacleToMove(move.way(), trial.spec(), facts);
  }

  std::vector<Move> moves_;
};

}  // namespace

std::shared_ptr<const Operation> MakeMove(MoveWay way, const Load& load) {
  return std::make_shared<Move>(way, load);
}

void ConcludeMove(const Row& row, Conclusions& conclusions) {
  if (!row.Typical(kFreeze) || row.first().is_probe) return;
  const std::string named = row.name().Label(kMoveByFlag.name);
  conclusions.AddHeadline(
      row,
      kMoveTook("way"_a = named.empty() ? row.name().phase : named,
                "time"_a = row.Usual(metric::kWallTime), "freeze"_a = row.Usual(kFreeze),
                "alone"_a = UsualP99(row, "alone"), "during"_a = UsualP99(row, "during")),
      kFreeze);
}

Mode MoveMode() {
  return {.name = "move",
          .summary = "Move a tenant to another server under traffic, in three ways",
          .flags = WithWorkloadFlags({&kMoveByFlag, &kTimeFlag, &kRateFlag, &kArrivalsFlag}),
          .make = Make<CompareMoves>};
}

}  // namespace mtbench
