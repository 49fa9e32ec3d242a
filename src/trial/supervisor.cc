#include "trial/supervisor.h"

#include "trial/proxy.h"

namespace mtbench {
namespace {

constexpr std::chrono::seconds kInterval(1);
constexpr std::chrono::seconds kStall(2);
// The side connection must not keep Ctrl-C waiting on a server that is frozen.
constexpr std::chrono::seconds kSideTimeout(2);
constexpr std::chrono::seconds kCancelPatience(10);

constexpr auto kStillCancelling =
    WarningKind("still_cancelling",
                "the server is still winding up the cancelled statement of session {session}");

// Runs one phase and looks after it from the main thread: shows progress, cuts the run into
// intervals, and ends it on a signal, a disk that is running full, or a statement over its budget.
class Supervisor : private SlicedPhase {
 public:
  // Makes the workers.
  Supervisor(const Phase& phase, const TrialWorkers& workers, const Server& server,
             Listener& listener, IntervalSink on_interval)
      : phase_(phase),
        server_(server),
        worker_cpus_(workers.cpus),
        other_ranks_(workers.other_ranks),
        listener_(listener),
        on_interval_(std::move(on_interval)) {
    ThrowIfInterrupted();
    if (const auto& folder = server.local().data_folder; folder && phase.fills_disk)
      disk_.emplace(*folder);
    pools_.emplace_back(MakePool(phase_.lead, workers)).partners = workers.partners;
    for (const SideActivity& side : phase_.beside)
      pools_.emplace_back(MakePool(side.activity, workers)).is_awaited = side.is_awaited;
    done_.resize(pools_.size());
    logins_.push_back(server.endpoint());
  }

  std::vector<Measurement> RunWhole() {
    Begin();
    done_ = RunAll();
    End();
    return std::move(done_);
  }

  std::vector<Measurement> RunInTurns(Scheduler& scheduler) {
    try {
      if (scheduler.TakeTurns(phase_.name, *this)) return std::move(done_);
    } catch (const std::exception&) {
      // The other side has failed. What this one has measured is kept, as a part.
      if (!meter_) throw;
      Finish();
      done_.front().failure = std::current_exception();
      return std::move(done_);
    }
    return RunWhole();
  }

 private:
  const Activity& lead() const override { return phase_.lead; }
  Duration ServerCpu() const override { return server_.local().CpuTime().value_or(Duration()); }
  void SeedArrivals(uint64_t seed) override { pools_.front().schedule.seed = seed; }
  bool has_failed() const override { return done_.front().failure != nullptr; }
  void Begin() override {
    for (const auto& observer : phase_.observers) observer->Start();
    meter_.emplace(server_.local(), worker_cpus_);
    server_cpu_before_ = ServerCpu();
  }

  void End() override {
    const Duration server_cpu = ServerCpu() - server_cpu_before_;
    Finish();
    Measurement& lead = done_.front();
    for (const Reconnector& each : reconnectors_) lead.outages += each.outages();
    if (has_failed() || lead.outages.was_elsewhere) return;
    MachineLoad& load = lead.machine;
    load = meter_.value().LoadSoFar();
    // Other ranks on this machine are no foreign work.
    if (!lead.ranks.empty())
      load.foreign -= std::min(load.foreign, lead.LocalCpu() - lead.ranks.front().cpu);
    if (server_cpu > Duration()) load.server = server_cpu;
    std::for_each(phase_.observers.rbegin(), phase_.observers.rend(), std::mem_fn(&Observer::Stop));
  }

  Snapshot Work(Duration slice) override {
    WorkerPool& lead = pools_.front();
    lead.schedule.duration = slice;
    // Server threads settle around the workers, well or badly. That must not last for a round.
    if (!lead.cpus.empty()) std::rotate(lead.cpus.begin(), lead.cpus.begin() + 1, lead.cpus.end());
    Measurement& total = done_.front();
    if (total.elapsed - last_tick_ >= kTick) Tick(total);  // A short slice has no tick of its own.
    const std::vector<Measurement> all = RunAll();

    // The slices are one open loop: what the last had left unsent was planned again in this one.
    total.steps_planned -= std::exchange(total.steps_unsent, 0);
    for (size_t i = 0; i < all.size(); ++i) done_[i].Append(all[i]);
    total.failure = all.front().failure;
    lead.schedule.earlier = total.scheduled;
    lead.schedule.next_arrival = all.front().next_arrival;
    total.timeline.Add(total.elapsed, total.operations);
    return all.front();
  }

  std::vector<Measurement> RunAll() {
    return RunPools(pools_, [&](Snapshot now) { Tick(now += done_.front()); });
  }

  void Finish() {
    if (std::exchange(has_finished_, true)) return;
    listener_.Show(std::nullopt);
    for (const Endpoint& login : logins_) {
      if (has_failed()) CancelStatementsAs(login);
    }
    if (done_.front().operations > interval_start_.operations)
      on_interval_(interval_start_, done_.front(), has_failed());
  }

  WorkerPool MakePool(const Activity& activity, const TrialWorkers& workers) {
    WorkerPool pool{
        .schedule = activity.schedule, .kinds = activity.kinds, .is_over = activity.is_over};
    if (!activity.clients) {
      pool.cpus = workers.cpus;
      pool.most_threads = workers.threads;
    }
    for (Client& client : activity.clients ? *activity.clients : workers.clients) {
      Connection& connection = client.connection();
      Worker worker{activity.make_step(client, pool.workers.size()),
                    [&connection] { connection.Abort(); }};
      const Endpoint& login = connection.endpoint();
      if (login.is_proxy()) {
        worker.step = std::ref(reconnectors_.emplace_back(client, std::move(worker.step)));
      } else if (pool.workers.empty() && login.user != server_.endpoint().user) {
        logins_.push_back(login);
      }
      pool.workers.push_back(std::move(worker));
      at_work_.push_back(&connection);
    }
    return pool;
  }

  void Tick(const Snapshot& now) {
    last_tick_ = now.elapsed;
    ThrowIfInterrupted();
    if (other_ranks_ != nullptr) other_ranks_->Check();
    if (disk_) disk_->StopBeforeFull();
    if (std::exchange(operations_, now.operations) != now.operations) {
      last_advance_ = now.elapsed;
      server_state_.clear();
    }
    const Duration stalled = now.elapsed - last_advance_;
    if (phase_.budget && stalled > *phase_.budget) throw BudgetOverrun(*phase_.budget);

    if (const Duration interval = now.elapsed - interval_start_.elapsed; interval >= kInterval) {
      recent_rate_ = Ratio(now.operations - interval_start_.operations, Seconds(interval));
      on_interval_(std::exchange(interval_start_, now), now, false);
      if (stalled > kStall) server_state_ = AskServerState();
    }

    const Activity& lead = phase_.lead;
    std::optional<double> share;
    if (lead.schedule.duration) share = Ratio(now.elapsed.count(), lead.schedule.duration->count());
    if (lead.operations)
      share = std::max(share.value_or(0), Ratio(now.operations, *lead.operations));
    const bool is_drawn_out =
        share > 1 && std::ranges::any_of(phase_.beside, std::mem_fn(&SideActivity::is_awaited));
    if (is_drawn_out) share.reset();
    listener_.Show(
        Progress{.activity = phase_.title,
                 .unit = lead.unit,
                 .elapsed = now.elapsed,
                 .operations = now.operations,
                 .share = share > 1 ? 1 : share,
                 .per_second = recent_rate_.value_or(Ratio(now.operations, Seconds(now.elapsed))),
                 .server_state = server_state_});
  }

  std::string AskServerState() {
    try {
      for (const Endpoint& login : logins_) {
        if (auto state = SideConnection(login).Value("SELECT state " + OurBusySessions() +
                                                     " ORDER BY time DESC"))
          return *state;
      }
      return "";
    } catch (const ServerError& error) {
      sides_.clear();
      return error.kind() == ErrorKind::kTooManyConnections ? "busy" : "not answering";
    } catch (const Failure&) {
      return "no longer at its address";
    }
  }

  std::string OurBusySessions() const {
    return fmt::format("FROM information_schema.processlist WHERE command<>'Sleep' AND id IN ({})",
                       fmt::join(Map(at_work_, &Connection::id), ","));
  }

  // A server goes on with a statement whose client has hung up. The ids are safe to use, because
  // the side connection reaches the very server that gave them out, or none.
  void CancelStatementsAs(const Endpoint& login) {
    try {
      const auto deadline = Clock::now() + kCancelPatience;
      while (true) {
        const Strings busy = SideConnection(login).Column("SELECT id " + OurBusySessions());
        if (busy.empty()) return;
        if (Clock::now() > deadline) return listener_.Warn(kStillCancelling("session"_a = busy[0]));
        for (const std::string& id : busy) SideConnection(login).Send("KILL QUERY " + id);
        std::this_thread::sleep_for(20ms);
      }

    } catch (const Error&) {
      // The server is gone, frozen or replaced, and the run's own error will say so.
      sides_.clear();
    }
  }

  Connection& SideConnection(Endpoint login) {
    login.timeout = kSideTimeout;
    return sides_.try_emplace(login.user, login).first->second;
  }

  const Phase& phase_;
  const Server& server_;
  const CpuList& worker_cpus_;
  OtherRanks* other_ranks_;
  std::optional<FileSystem> disk_;
  Listener& listener_;
  IntervalSink on_interval_;
  std::vector<const Connection*> at_work_;
  std::deque<Reconnector> reconnectors_;
  std::vector<WorkerPool> pools_;
  std::vector<Measurement> done_;  // By each pool.
  // Without further privileges, an account sees and ends only its own sessions. So there is a side
  // connection for each of the workers' logins, and last for the administrator's.
  std::vector<Endpoint> logins_;
  std::map<std::string, Connection> sides_;  // By user.
  std::optional<CpuMeter> meter_;
  Duration server_cpu_before_{};
  bool has_finished_ = false;
  Snapshot interval_start_;
  std::optional<double> recent_rate_;
  uint64_t operations_ = 0;
  Duration last_advance_{};
  Duration last_tick_{};
  std::string server_state_;
};

}  // namespace

std::vector<Measurement> RunPhase(const Phase& phase, const TrialWorkers& workers,
                                  const Server& server, Listener& listener,
                                  IntervalSink on_interval, Scheduler* scheduler) {
  Supervisor supervisor(phase, workers, server, listener, std::move(on_interval));
  return scheduler != nullptr ? supervisor.RunInTurns(*scheduler) : supervisor.RunWhole();
}

}  // namespace mtbench
