#include <sys/mman.h>

#include "trial/orders.h"

namespace mtbench {
namespace {

// Rank 0 says all that there is to say.
class Silence : public Listener {
 public:
  void Begin(const RunStep& /*step*/) override {}
  void Note(std::string_view /*text*/) override {}
  void Warn(const Finding& /*warning*/) override {}
  void Show(const std::optional<Progress>& /*progress*/) override {}
  void AddInterval(const std::string& /*row*/, size_t /*repetition*/, const Snapshot& /*from*/,
                   const Snapshot& /*to*/, const Figures& /*more*/) override {}
  fs::path MakeProfileFolder(const std::string& /*row*/, size_t /*repetition*/) override {
    return {};
  }
  void Add(TrialReport /*report*/) override {}
  void Add(Skip /*skip*/) override {}
};

// The certificates and keys of rank 0, in files that have no name and go with this process.
class TlsFiles {
 public:
  explicit TlsFiles(const std::map<std::string, std::string>& contents) {
    for (const auto& [path, content] : contents) {
      FileDescriptor& file = files_[path] = FileDescriptor(memfd_create("tls", MFD_CLOEXEC));
      if (!file || !file.Write(content))
        throw Failure("cannot keep {} in memory: {}", path, ErrnoText());
    }
  }

  // Throws unless its address offers the TLS that it demands.
  Endpoint PutInto(Endpoint endpoint) {
    for (std::string* path : TlsFilesOf(endpoint))
      *path = fmt::format("/proc/self/fd/{}", files_.at(*path).get());
    if (AddOnce(checked_, endpoint.Describe())) CheckTlsDemand(endpoint);
    return endpoint;
  }

 private:
  std::map<std::string, FileDescriptor> files_;
  Strings checked_;  // Addresses. Each check takes a trial connection.
};

// The threads of the ranks on one machine take its CPUs in turn.
CpuList CpusOfRank(const Ranks& ranks, const TrialSetting& setting) {
  CpuList cpus = setting.cpus.value_or(AllowedCpus());
  size_t taken = 0;
  for (size_t rank = 0; rank < ranks.rank(); ++rank) {
    if (ranks.ShareMachine(rank, ranks.rank()))
      taken += RankShare{rank, ranks.size()}.CountOf(setting.threads);
  }
  if (!cpus.empty()) std::ranges::rotate(cpus, std::next(cpus.begin(), taken % cpus.size()));
  return cpus;
}

// This rank's side of a trial, for as long as the setting stays.
class Follower : private Partners, Uncopyable {
 public:
  Follower(Ranks& ranks, const TrialSetting& setting, TlsFiles& tls)
      : ranks_(ranks), tls_(tls), server_(tls.PutInto(setting.admin), /*may_set_globals=*/false) {
    const RankShare share{ranks.rank(), ranks.size()};
    MakeRoomForSockets(share.CountOf(setting.workers) + 2 * share.CountOf(setting.threads));
    CatalogSpec spec;
    if (setting.prefix) {
      catalog_.emplace(server_.admin(), server_.info(), *setting.prefix,
                       tls.PutInto(setting.login));
      if (!catalog_->stored()) throw Failure("the manifest of '{}' has gone", *setting.prefix);
      spec = *catalog_->stored();
      spec.tables = setting.tables;
      spec.rows = setting.rows;
    }
    topology_.emplace(server_, catalog_ ? &*catalog_ : nullptr,
                      TrialSetup{.spec = spec,
                                 .batching = setting.batching,
                                 .worker_cpus = CpusOfRank(ranks, setting),
                                 .seed = setting.seed,
                                 .share = share},
                      Recorder{{.threads = setting.threads}, silence_, unused_});
    trial_.emplace(*topology_);
    trial_->AddClientsUpTo(setting.workers);
    trial_->LogIn(tls.PutInto(setting.login));
  }

  RankOutcome Follow(const PhaseOrder& order, const WorkReader& read) {
    if (order.singled_out) topology_->gate().SingleOut(*order.singled_out);
    if (catalog_) catalog_->record().fresh_index() = order.fresh_index;
    if (order.work) {
      phases_ = {};
      phases_ = read(*trial_, *order.work);
    }
    Phase phase = phases_(order.stream);
    phase.lead.schedule = order.schedule;
    if (order.proxy) trial_->LogIn(tls_.PutInto(*order.proxy));
    standing_ = {};
    return {.measured = trial_->RunShare(phase, *this),
            .errors = trial_->TakeErrors(),
            .tally = phase.lead.spread.value().tally(),
            .fresh_index = fresh_index()};
  }

 private:
  uint64_t fresh_index() { return catalog_ ? catalog_->record().fresh_index().load() : 0; }

  std::optional<Duration> Pool(Standing& standing) override {
    standing_ = standing;
    return Duration();
  }

  void Agree(Bounds& bounds) override {
    RankMessage{MessageKind::kStatus, EncodeRecord(RankStatus{standing_, fresh_index()})}.SendTo(
        ranks_, 0);
    const std::optional<RankMessage> answer = RankMessage::From(ranks_, 0);
    if (!answer || answer->kind != MessageKind::kBounds) throw Failure("stopped by rank 0");
    bounds = DecodeRecord<Bounds>(answer->body);
  }

  void Finish(Measurement& /*lead*/) override {}

  Ranks& ranks_;
  TlsFiles& tls_;
  Silence silence_;
  TrialReport unused_;
  Server server_;
  std::optional<Catalog> catalog_;
  std::optional<Topology> topology_;
  std::optional<Trial> trial_;
  PhaseMaker phases_;
  Standing standing_;
};

bool IsMissingRow(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return dynamic_cast<const MissingRow*>(&error) != nullptr;
  }
  return false;
}

}  // namespace

void FollowOrders(Ranks& ranks, const WorkReader& read) {
  std::optional<TlsFiles> tls;
  std::optional<Follower> follower;
  while (const std::optional<RankMessage> message = RankMessage::From(ranks, 0)) {
    if (message->kind == MessageKind::kDismissal) follower.reset();
    if (message->kind != MessageKind::kOrder) continue;  // A stop may come after the outcome.
    RankOutcome outcome;
    try {
      const auto order = DecodeRecord<PhaseOrder>(message->body);
      if (order.setting) {
        const auto setting = DecodeRecord<TrialSetting>(*order.setting);
        if (!tls) tls.emplace(setting.tls_files);
        follower.emplace(ranks, setting, *tls);
      }
      outcome = follower.value().Follow(order, read);
    } catch (const std::exception&) {
      outcome.measured.failure = std::current_exception();
    }
    outcome.missed_row = IsMissingRow(outcome.measured.failure);
    RankMessage{MessageKind::kOutcome, EncodeRecord(outcome)}.SendTo(ranks, 0);
  }
}

}  // namespace mtbench
