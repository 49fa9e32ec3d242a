#include "trial/proxy.h"

#include "mtbench/base/socket_waiter.h"

namespace mtbench {
namespace {

constexpr std::chrono::seconds kTimeToReplicate(3);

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
    : server_(server), address_(std::move(address)), token_(RandomPassword()) {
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

// The proof has no @ and takes no lock, since either would make ProxySQL keep a session apart. Its
// LIMIT overrules sql_select_limit.
Endpoint Proxy::For(const Endpoint& login, bool writes) {
  ProxyProof proof{
      .is_home = fmt::format("SELECT IS_USED_LOCK('{}') IS NOT NULL LIMIT 1", LockNameOf(token_)),
      .writes = writes};
  if (login.user != server_.endpoint().user) {
    proof.has_catalog = "SELECT 1 LIMIT 1";
  } else if (!table_.empty()) {
    proof.has_catalog = fmt::format("SELECT 1 FROM {} WHERE token='{}' LIMIT 1", table_, token_);
  }
  Endpoint endpoint = login.At(address_);
  endpoint.identity.reset();
  endpoint.proof = proof;
  if (AddOnce(tried_, {login.user, writes})) Try(endpoint);
  return endpoint;
}

// Several logins in a row, so that they meet each server of a balancer.
void Proxy::Try(const Endpoint& endpoint) const {
  constexpr int kLogins = 8;
  const Clock::time_point deadline = Clock::now() + kTimeToReplicate;
  for (CheckTlsDemand(endpoint);; std::this_thread::sleep_for(100ms)) {
    ThrowIfInterrupted();
    try {
      for (int i = 0; i < kLogins; ++i) TryOnce(endpoint);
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

// A proxy that sends reads to replicas still sends a transaction to the primary.
void Proxy::TryOnce(const Endpoint& endpoint) const {
  Connection session(endpoint);
  const ProxyProof& proof = endpoint.proof.value();
  if (!proof.writes || !session.was_elsewhere() || server_.info().is_cluster_node()) return;
  session.Execute("BEGIN");
  const bool is_home = session.Value(proof.is_home) == "1";
  session.Execute("ROLLBACK");
  if (!is_home)
    throw Refusal(
        "--via {} would send writes to a replica, and so break its replication. Let the proxy use "
        "that only after a failover",
        endpoint.Describe());
}

void RehearseProxy(Server& server, Catalog& catalog, const Route& route, Login login) {
  const auto prove = [&](const Endpoint& as) {
    Proxy(server, &catalog, route.proxy).For(as, route.writes);
  };
  if (catalog.stored()) return prove(catalog.EndpointOf(login));
  InScratchSchema(catalog, login, [&](const ScratchSchema& scratch) { prove(scratch.server); });
}

Outages Reconnector::outages() const {
  Outages all = outages_;
  all.was_elsewhere = client_.connection().was_elsewhere();
  return all;
}

StepResult Reconnector::TakeStep() {
  began_ = Clock::now();
  try {
    return step_();
  } catch (const Error& error) {
    if (!IsOutage(error) || Clock::now() - began_ >= client_.connection().endpoint().timeout) throw;
    is_out_ = true;
    ExtendGap();
    const auto* partial = dynamic_cast<const PartialStep*>(&error);
    return {.succeeded = partial == nullptr ? 0 : partial->succeeded(), .is_put_off = true};
  }
}

StepResult Reconnector::TryToLogIn() {
  // So the gap is known within 2%, and thousands of workers do not flood the proxy.
  PauseWorker(std::max<Duration>((Clock::now() - began_) / 50, 5ms));
  Connection& connection = client_.connection();
  const Endpoint& proxy = connection.endpoint();
  try {
    connection.Reopen();
    if (proxy.proof.value().writes) connection.RequireWritable();
    is_out_ = false;
    ++outages_.reconnects;
    ExtendGap();
  } catch (const ServerError& error) {
    ExtendGap();
    // A server may still count the sessions that were lost.
    if (!error.is_outage() && error.kind() != ErrorKind::kTooManyConnections) throw;
    if (Clock::now() - began_ >= proxy.timeout)
      throw error.At("no session through --via came back within --timeout");
  }
  return kPutOff;
}

}  // namespace mtbench
