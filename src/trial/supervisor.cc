#include "trial/supervisor.h"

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

}  // namespace

Supervisor::Supervisor(const Phase& phase, const Staff& staff, const Node& node, Listener& listener,
                       IntervalSink on_interval)
    : phase_(phase), node_(node), listener_(listener), on_interval_(std::move(on_interval)) {
  ThrowIfInterrupted();
  if (const auto& folder = node.local().data_folder; folder && phase.fills_disk)
    disk_.emplace(*folder);
  crews_.push_back(Hire(phase_.lead, staff));
  for (const SideActivity& side : phase_.beside)
    crews_.emplace_back(Hire(side.activity, staff)).is_awaited = side.is_awaited;
  done_.resize(crews_.size());
  logins_.push_back(node.endpoint());
}

Measurement Supervisor::Work(std::optional<Duration> slice) {
  if (slice) {
    Crew& lead = crews_.front();
    lead.schedule.duration = slice;
    // Server threads settle around the workers, well or badly. That must not last for a round.
    if (!lead.cpus.empty()) std::rotate(lead.cpus.begin(), lead.cpus.begin() + 1, lead.cpus.end());
  }
  Measurement& total = done_.front();
  if (total.elapsed - last_tick_ >= kTick) Tick(total);  // A short slice has no tick of its own.
  std::vector<Measurement> all = RunCrews(crews_, [&](Snapshot now) { Tick(now += total); });
  if (!slice) return (done_ = std::move(all)).front();

  // The slices are one open loop: what the last had left unsent was planned again in this one.
  total.steps_planned -= std::exchange(total.steps_unsent, 0);
  for (size_t i = 0; i < all.size(); ++i) done_[i].Append(all[i]);
  total.failure = all.front().failure;
  crews_.front().schedule.earlier = total.scheduled;
  crews_.front().schedule.next_arrival = all.front().next_arrival;
  total.timeline.Add(total.elapsed, total.operations);
  return all.front();
}

std::vector<Measurement> Supervisor::Finish() {
  const Measurement& lead = done_.front();
  listener_.Show(std::nullopt);
  for (const Endpoint& login : logins_) {
    if (lead.failure) CancelStatementsAs(login);
  }
  if (lead.operations > interval_start_.operations)
    on_interval_(interval_start_, lead, lead.failure != nullptr);
  return std::move(done_);
}

Crew Supervisor::Hire(const Activity& activity, const Staff& staff) {
  Crew crew{.schedule = activity.schedule, .kinds = activity.kinds};
  if (!activity.clients) {
    crew.cpus = staff.cpus;
    crew.most_threads = staff.threads;
  }
  for (Client& client : activity.clients ? *activity.clients : staff.clients) {
    crew.workers.push_back({activity.make_step(client, crew.workers.size()),
                            [&client] { client.connection().Abort(); }});
    at_work_.push_back(&client.connection());
  }
  if (const Endpoint& login = at_work_.back()->endpoint(); login.user != node_.endpoint().user)
    logins_.push_back(login);
  return crew;
}

void Supervisor::Tick(const Snapshot& now) {
  last_tick_ = now.elapsed;
  ThrowIfInterrupted();
  GuardDisk();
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
  if (lead.operations) share = std::max(share.value_or(0), Ratio(now.operations, *lead.operations));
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

void Supervisor::GuardDisk() const {
  if (!disk_) return;
  const DiskSpace usable = disk_->Usable();
  if (usable.bytes == 0 || usable.inodes == 0)
    throw Failure(
        "stopped before the disk of {} runs out of {}. Free some and run the same command again, "
        "or clean up with --mode drop",
        disk_->folder.string(), usable.bytes == 0 ? "space" : "inodes");
}

std::string Supervisor::OurBusySessions() const {
  std::vector<std::string> ids;
  ids.reserve(at_work_.size());
  for (const Connection* connection : at_work_) ids.push_back(std::to_string(connection->id()));
  return fmt::format("FROM information_schema.processlist WHERE command<>'Sleep' AND id IN ({})",
                     Join(ids, ","));
}

std::string Supervisor::AskServerState() {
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

// A server goes on with a statement whose client has hung up. The ids are safe to use, because the
// side connection reaches the very server that gave them out, or none.
void Supervisor::CancelStatementsAs(const Endpoint& login) {
  try {
    const auto deadline = Clock::now() + kCancelPatience;
    for (auto busy = SideConnection(login).Rows("SELECT id " + OurBusySessions()); !busy.empty();
         busy = SideConnection(login).Rows("SELECT id " + OurBusySessions())) {
      if (Clock::now() > deadline) {
        listener_.Warn({kStillCancelling, {{"session", busy[0][0]}}});
        return;
      }
      for (const auto& row : busy) SideConnection(login).Send("KILL QUERY " + row[0]);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  } catch (const Error&) {
    sides_.clear();  // The server is gone, frozen or replaced, and the run's own error will say so.
  }
}

Connection& Supervisor::SideConnection(Endpoint login) {
  login.timeout = kSideTimeout;
  return sides_.try_emplace(login.user, login).first->second;
}

std::vector<Measurement> ObservedPhase::RunWhole() {
  Begin();
  has_failed_ = supervisor_.Work().failure != nullptr;
  End();
  return std::move(measured_);
}

std::vector<Measurement> ObservedPhase::RunInTurns(Scheduler& scheduler, const std::string& name) {
  try {
    if (scheduler.TakeTurns(name, *this)) return std::move(measured_);
  } catch (const std::exception&) {
    // The other side has failed. What this one has measured is kept, as a part.
    if (!meter_) throw;
    if (measured_.empty()) measured_ = supervisor_.Finish();
    measured_.front().failure = std::current_exception();
    return std::move(measured_);
  }
  return RunWhole();
}

void ObservedPhase::Begin() {
  for (const auto& observer : observers_) observer->Start();
  meter_.emplace(server_, worker_cpus_);
  server_cpu_before_ = ServerCpu();
}

void ObservedPhase::End() {
  const Duration server_cpu = ServerCpu() - server_cpu_before_;
  measured_ = supervisor_.Finish();
  if (has_failed_) return;
  MachineLoad& load = measured_.front().machine;
  load = meter_.value().LoadSoFar();
  if (server_cpu > Duration()) load.server = server_cpu;
  std::for_each(observers_.rbegin(), observers_.rend(),
                [](const auto& observer) { observer->Stop(); });
}

Snapshot ObservedPhase::Work(Duration slice) {
  Measurement worked = supervisor_.Work(slice);
  has_failed_ = worked.failure != nullptr;
  return worked;
}

}  // namespace mtbench
