#pragma once

#include "mtbench/server/server.h"

namespace mtbench {

// For the row in which heartbeats are counted. It lies among the server's own tables, where it
// takes no name that a user could want, and outlives a catalog that is dropped.
inline constexpr std::string_view kHeartbeatTable = "mysql.mtbench_heartbeat";

// Removes that table and the replica's account from a sandbox, where a killed run leaves them.
void RemoveReplicationLeftovers(const Endpoint& sandbox);

// The one way into a sandbox over TCP: a free port of the loopback address, and an account with a
// random password that may only read the binary log. The account and the heartbeats' table come
// and go with this object.
class ReplicationLogin : Uncopyable {
 public:
  // To be made while the sandbox runs without a port. Throws Refusal if it has another account that
  // could use one. Borrows `source`.
  explicit ReplicationLogin(Server& source);
  ~ReplicationLogin();

  // Starts the sandbox anew with the port, and makes sure that root is refused there.
  void StartSource();
  // Makes a server apply what the source has done from there on. Any thread may call it.
  void Attach(Server& replica, const LogPosition& from) const;
  // Returns once the source knows that its replicas have stopped. By itself, it would learn that
  // only when it next sends something.
  void HangUp() const;

 private:
  Server& source_;
  Endpoint login_;
};

LogPosition EndOfBinaryLog(Connection& source);

// Returns once the replica has applied the log up to there. Throws Failure if its replication
// breaks, or stands still for as long as the timeout.
void AwaitPosition(Server& replica, const LogPosition& position);
void StopReplication(Server& replica);

// Throws Failure, with the replica's own words, if its replication has met an error. Otherwise
// gives how far it has applied the log, as text.
std::string CheckReplication(Server& replica);

}  // namespace mtbench
