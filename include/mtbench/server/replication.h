#pragma once

#include "mtbench/server/server.h"

namespace mtbench {

// For the row that a Heartbeat counts in. It lies among the server's own tables, where it takes no
// name that a user could want, and outlives a catalog that is dropped.
inline constexpr std::string_view kHeartbeatTable = "mysql.mtbench_heartbeat";

// Removes that table and the replica's account from a sandbox, where a killed run leaves them.
void RemoveReplicationLeftovers(const Endpoint& sandbox);

// The one way into a sandbox over TCP: a free port of the loopback address, and an account with a
// random password that may only read the binary log. The account and the
// heartbeats' table come and go with this object.
class ReplicationLogin {
 public:
  // To be made while the sandbox runs without a port. Throws Refusal if it has another account that
  // could use one. Borrows `source`.
  explicit ReplicationLogin(Node& source);
  ReplicationLogin(const ReplicationLogin&) = delete;
  ReplicationLogin& operator=(const ReplicationLogin&) = delete;
  ~ReplicationLogin();

  // Starts the stopped sandbox with the port, and makes sure that root is refused there.
  void StartSource();
  // Makes a copy of the sandbox apply all that the source has done since that start.
  void Attach(Node& replica) const;
  // Returns once the source knows that it has no replica. By itself, it would learn that only when
  // it next sends something.
  void Detach(Node& replica) const;

 private:
  Node& source_;
  Endpoint login_;
};

// Throws Failure, with the replica's own words, if its replication has met an error. Otherwise
// gives how far it has applied the log, as text.
std::string CheckReplication(Node& replica);

}  // namespace mtbench
