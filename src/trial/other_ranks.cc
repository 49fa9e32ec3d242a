#include "trial/orders.h"

namespace mtbench {
namespace {

// A status that comes later counts at the next tick.
constexpr std::chrono::milliseconds kWaitForStatus(50);
// After a signal, mpirun kills all ranks within a second.
constexpr std::chrono::milliseconds kWaitAfterSignal(300);

TrialSetting SettingOf(Trial& trial, Login login) {
  const TrialSetup& setup = trial.setup();
  TrialSetting setting{.admin = trial.server().endpoint(),
                       .login = trial.topology().EndpointOf(login),
                       .tables = setup.spec.tables,
                       .rows = setup.spec.rows,
                       .threads = trial.recorder().name.threads,
                       .workers = trial.workers(),
                       .batching = setup.batching,
                       .seed = setup.seed};
  if (trial.topology().has_catalog()) setting.prefix = setup.spec.prefix;
  if (setup.worker_cpus != AllowedCpus()) setting.cpus = setup.worker_cpus;
  for (const std::string* path : TlsFilesOf(setting.admin)) {
    const std::optional<std::string> content = ReadFile(*path, 64 * kMiB);
    if (!content) throw Failure("cannot read {} for the other ranks: {}", *path, ErrnoText());
    setting.tls_files[*path] = *content;
  }
  return setting;
}

// The other ranks at work on one order.
class OrderAtWork : public Partners, Uncopyable {
 public:
  OrderAtWork(Ranks& ranks, Topology& topology, const Spread& spread, ErrorTally& errors)
      : ranks_(ranks), topology_(topology), spread_(spread), errors_(errors) {
    for (size_t rank = 1; rank < ranks.size(); ++rank) others_.push_back({rank});
  }

  ~OrderAtWork() override { AwaitOutcomes(); }

  void AwaitReadiness() {
    for (Other& other : others_) {
      while (!Hear(other, Clock::now() + kTick)) {
        ThrowIfInterrupted();
        ranks_.Check();
      }
    }
  }

  std::optional<Duration> Pool(Standing& standing) override {
    const Clock::time_point deadline = Clock::now() + kWaitForStatus;
    std::optional<Duration> last_end = Duration();
    for (Other& other : others_) {
      Hear(other, deadline);
      const Snapshot& done = other.outcome.measured;
      standing.so_far.operations += done.operations;
      standing.so_far.latency += done.latency;
      standing.has_backlog = standing.has_backlog || other.has_backlog;
      last_end = last_end && other.has_ended ? std::max(last_end, {done.elapsed}) : std::nullopt;
    }
    return last_end;
  }

  void Agree(Bounds& bounds) override {
    const RankMessage answer{MessageKind::kBounds, EncodeRecord(bounds)};
    for (Other& other : others_) {
      if (std::exchange(other.awaits_answer, false)) answer.SendTo(ranks_, other.rank);
    }
  }

  void Finish(Measurement& lead) override {
    AwaitOutcomes();
    lead.ranks = {PartOf(0, lead)};
    for (const Other& other : others_) {
      lead.ranks.push_back(PartOf(other.rank, other.outcome.measured));
      lead.Join(other.outcome.measured);
      errors_ += other.outcome.errors;
      if (!other.outcome.tally.empty()) spread_.add_tally(other.outcome.tally);
    }
  }

 private:
  struct Other {
    size_t rank;
    RankOutcome outcome{};  // Until it has ended, just what its last status had.
    bool has_backlog = false;
    bool awaits_answer = false;
    bool has_ended = false;
  };

  RankPart PartOf(size_t rank, const Measurement& own) const {
    return {ranks_.HostOf(rank), ranks_.ShareMachine(0, rank), own.operations, own.latency, own.cpu,
            own.busiest_cpu};
  }

  // False if it has said nothing by then. Throws its failure.
  bool Hear(Other& other, Clock::time_point deadline) {
    if (other.has_ended) return true;
    const std::optional<RankMessage> message = RankMessage::From(ranks_, other.rank, deadline);
    if (!message) return false;
    other.has_ended = message->kind == MessageKind::kOutcome;
    other.awaits_answer = !other.has_ended;
    if (other.has_ended) {
      other.outcome = DecodeRecord<RankOutcome>(message->body);
      other.has_backlog = false;
    } else {
      const auto status = DecodeRecord<RankStatus>(message->body);
      other.outcome = {.measured = {status.standing.so_far}, .fresh_index = status.fresh_index};
      other.has_backlog = status.standing.has_backlog;
    }
    KeepUpWith(other.outcome.fresh_index);
    if (other.outcome.measured.failure) ThrowFailureOf(other);
    return true;
  }

  // So that the catalog's record covers what all ranks have used.
  void KeepUpWith(uint64_t fresh_index) {
    if (!topology_.has_catalog()) return;
    std::atomic<uint64_t>& own = topology_.catalog().record().fresh_index();
    for (uint64_t seen = own;
         seen < fresh_index && !own.compare_exchange_weak(seen, fresh_index);) {
    }
  }

  void ThrowFailureOf(const Other& other) const {
    ThrowIfInterrupted();  // The launcher has then sent the signal to all.
    try {
      std::rethrow_exception(other.outcome.measured.failure);
    } catch (const Error& error) {
      const Failure named("{}: {}", ranks_.Describe(other.rank), error.what());
      if (other.outcome.missed_row) throw MissingRow(0, named);
      throw Failure(named);
    }
  }

  // Any that is still at work is stopped, since the phase has failed. Its own failure then only
  // follows from that.
  void AwaitOutcomes() {
    for (const Other& other : others_) {
      if (!other.has_ended) RankMessage{MessageKind::kStop}.SendTo(ranks_, other.rank);
    }
    const Clock::time_point start = Clock::now();
    for (Other& other : others_) {
      try {
        while (!other.has_ended && !(Interrupted() && Clock::now() - start > kWaitAfterSignal))
          Hear(other, Clock::now() + kWaitForStatus);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      }
      other.has_ended = true;
    }
  }

  Ranks& ranks_;
  Topology& topology_;
  const Spread& spread_;
  ErrorTally& errors_;
  std::vector<Other> others_;
};

}  // namespace

std::unique_ptr<Partners> OtherRanks::Order(Trial& trial, const Activity& lead,
                                            ErrorTally& errors) {
  const Spread& spread = lead.spread.value();
  Topology& topology = trial.topology();
  PhaseOrder order{
      .stream = spread.stream, .schedule = lead.schedule, .singled_out = topology.gate().tenant()};
  if (lead.via) order.proxy = topology.EndpointVia(*lead.via, lead.login);
  if (topology.has_catalog()) order.fresh_index = trial.catalog().record().fresh_index();
  std::string setting = EncodeRecord(SettingOf(trial, lead.login));
  if (trial_ != &trial || setting_ != setting) order.setting = setting;
  if (order.setting || work_ != spread.work) order.work = *spread.work;
  trial_ = &trial;
  setting_ = std::move(setting);
  work_ = spread.work;

  const RankMessage message{MessageKind::kOrder, EncodeRecord(order)};
  for (size_t rank = 1; rank < ranks_.size(); ++rank) message.SendTo(ranks_, rank);
  auto at_work = std::make_unique<OrderAtWork>(ranks_, topology, spread, errors);
  at_work->AwaitReadiness();
  return at_work;
}

void OtherRanks::Dismiss(const Trial& trial) {
  if (trial_ != &trial) return;
  trial_ = nullptr;
  for (size_t rank = 1; rank < ranks_.size(); ++rank)
    RankMessage{MessageKind::kDismissal}.SendTo(ranks_, rank);
}

}  // namespace mtbench
