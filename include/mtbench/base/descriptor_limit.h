#pragma once

#include <cstddef>

namespace mtbench {

// Raises this process's limit on open files far enough for so many sockets. Throws Refusal, with
// the limit that it takes, if that is not allowed.
void MakeRoomForSockets(size_t sockets);

}  // namespace mtbench
