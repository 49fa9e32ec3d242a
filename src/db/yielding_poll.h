#pragma once

#include "mtbench/base/socket_waiter.h"

namespace mtbench {

// Both connectors wait for their socket in poll or ppoll, be it for a login, for TLS or in the
// middle of a reply. The program defines these two functions itself, so that on a thread with a
// SocketWaiter all of their blocking API takes turns. Their own non-blocking APIs differ, and
// Oracle's has no prepared statements.

// Lets the thread's other connections go first, until `socket` is ready. False if patience ran out.
bool GiveWayUntilReadable(SocketWaiter& waiter, SocketWaiter::Socket socket, Duration patience);
// The same for one round, where a call that follows might never have to wait.
void GiveWay(int socket);

}  // namespace mtbench
