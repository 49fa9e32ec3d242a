#pragma once

#include <mysql.h>

#include "mtbench/base/socket_waiter.h"
#include "mtbench/db/connection.h"

// The program defines a few functions of libc and OpenSSL itself, so that the connectors call these
// instead. That reaches both connectors alike, and this process alone.

namespace mtbench {

// A connector waits for its socket in poll, ppoll or read, be it for a login, for TLS or in the
// middle of a reply. On a thread with a SocketWaiter those take turns, and so does all of its
// blocking API. The connectors' own non-blocking APIs differ, and Oracle's has no prepared
// statements.

// As mysql_real_query, without its read in vain. Where the waiter has round trips, the connector's
// send and its first recv become one.
int QueryInTurn(SocketWaiter& waiter, MYSQL* mysql, std::string_view sql,
                SocketWaiter::Socket socket, Duration patience);
// Lets the thread's other connections go first, where a call that follows might never have to wait.
void GiveWay(int socket);

// A connector has OpenSSL make a context for each login. As long as all logins ask for the same,
// each thread keeps one context for them. Call this before every login with TLS.
void NoteTlsSettings(const Endpoint& endpoint);

}  // namespace mtbench
