#include "trial/proxy.h"

#include <random>

#include "mtbench/base/socket_waiter.h"

namespace mtbench {
namespace {

constexpr std::chrono::seconds kTimeToReplicate(3);

std::string RandomToken() {
  std::random_device entropy;
  return fmt::format("via-{:08x}{:08x}{:08x}", entropy(), entropy(), entropy());
}

// Also if that is what ended a batch.
bool IsOutage(const std::exception& error) {
  if (const auto* of_server = dynamic_cast<const ServerError*>(&error))
    return of_server->is_outage();
  try {
    std::rethrow_if_nested(error);
    return false;
  } catch (const ServerError& cause) {
    return cause.is_outage();
  }
}

void PauseWorker(Duration time) {
  const Clock::time_point end = Clock::now() + time;
  if (SocketWaiter* waiter = SocketWaiter::OfThisThread()) waiter->SleepUntil(end);
  std::this_thread::sleep_until(end);
}

}  // namespace

Proxy::Proxy(Server& server, Catalog* catalog, Address address)
    : server_(server), address_(std::move(address)), token_(RandomToken()) {
  Connection& admin = server.admin();
  TakeNamedLock(admin, token_);
  if (catalog == nullptr || server.info().settings.IsOn("read_only")) return;
  const std::string table = catalog->manifest().Qualified(Manifest::kTokenTable);
  admin.Send(fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (token VARBINARY(32) PRIMARY KEY) ENGINE=InnoDB", table));
  if (admin.Send(fmt::format("INSERT INTO {} VALUES ('{}')", table, token_)).error == 0)
    table_ = table;
}

Proxy::~Proxy() {
  if (!table_.empty()) server_.admin().Send("DROP TABLE " + table_);
  server_.admin().Send(fmt::format("DO RELEASE_LOCK('{}')", LockNameOf(token_)));
}

// The proof has no @ and takes no lock, since either would make ProxySQL keep a session apart.
Endpoint Proxy::For(const Endpoint& login) {
  const std::string is_home = fmt::format("IS_USED_LOCK('{}') IS NOT NULL", LockNameOf(token_));
  Endpoint endpoint = login.At(address_);
  endpoint.identity.reset();
  endpoint.proof = "SELECT " + is_home;
  if (login.user == server_.endpoint().user) {
    endpoint.proof += table_.empty() ? " FROM DUAL WHERE " + is_home
                                     : fmt::format(" FROM {} WHERE token='{}'", table_, token_);
  }
  endpoint.proof += " LIMIT 1";  // Whatever sql_select_limit is.
  if (AddOnce(tried_, login.user)) Try(endpoint);
  return endpoint;
}

void Proxy::Try(const Endpoint& endpoint) const {
  const Clock::time_point deadline = Clock::now() + kTimeToReplicate;
  for (CheckTlsDemand(endpoint);; std::this_thread::sleep_for(100ms)) {
    ThrowIfInterrupted();
    try {
      const Connection first(endpoint);
      return;
    } catch (const WrongServer& error) {
      if (table_.empty() || Clock::now() > deadline) throw Refusal("{}", error.what());
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kLoginRefused || endpoint.user == server_.endpoint().user)
        throw Refusal("cannot go through --via {}: {}", endpoint.Describe(), error.what());
      if (Clock::now() > deadline)
        throw Refusal(
            "--via {} does not take the temporary account for SQL of your own: it leads to another "
            "server, or it has its own list of accounts. For such a proxy, give --user an account "
            "that reaches only the catalog, as docs/own-server.md shows",
            endpoint.Describe());
    }
  }
}

void RehearseProxy(Server& server, Catalog& catalog, const Address& proxy, Login login) {
  const auto prove = [&](const Endpoint& as) { Proxy(server, &catalog, proxy).For(as); };
  if (catalog.stored()) return prove(catalog.EndpointOf(login));
  InScratchSchema(catalog, login, [&](const ScratchSchema& scratch) { prove(scratch.server); });
}

Worker Reconnector::AsWorker() {
  const auto abort = [this] {
    is_aborted_ = true;
    client_.connection().Abort();
  };
  return {[this] { return TakeStep(); }, abort};
}

Outages Reconnector::outages() const {
  Outages all = outages_;
  all.was_elsewhere = client_.connection().was_elsewhere();
  return all;
}

StepResult Reconnector::TakeStep() {
  if (!is_out_) out_since_ = Clock::now();
  uint32_t succeeded = 0;
  std::exception_ptr outage;
  try {
    const StepResult done = step_();
    is_out_ = false;
    return done;
  } catch (const Error& error) {
    if (!IsOutage(error)) throw;
    outage = std::current_exception();
    if (const auto* partial = dynamic_cast<const PartialStep*>(&error))
      succeeded = partial->succeeded();
  }
  const Clock::time_point failed = Clock::now();
  is_out_ = true;
  LogInAgain(outage);
  return {.succeeded = succeeded, .untimed = Clock::now() - failed};
}

void Reconnector::LogInAgain(std::exception_ptr error) {
  const auto measure_gap = [&] {
    const Duration gap = Clock::now() - out_since_;
    outages_.longest_gap = std::max(outages_.longest_gap, gap);
    return gap;
  };
  while (!is_aborted_ && measure_gap() < client_.connection().endpoint().timeout) {
    // So the gap is known within 2%, and thousands of workers do not flood the proxy.
    PauseWorker(std::max<Duration>(measure_gap() / 50, 5ms));
    try {
      client_.connection().Reopen();
      measure_gap();
      ++outages_.reconnects;
      return;
    } catch (const ServerError& again) {
      if (!again.is_outage()) throw;
      error = std::current_exception();
    }
  }
  std::rethrow_exception(error);
}

}  // namespace mtbench
