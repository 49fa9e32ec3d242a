#pragma once

#include <cstddef>

namespace mtbench {

// More than any server's defaults take. A hard limit can be a billion, which some would allocate
// for.
inline constexpr size_t kAmpleDescriptors = 65'536;

// Raises the limit on open files of this process, and so of those that it starts, as near to
// `wanted` as is allowed. Gives the limit then in force.
size_t RaiseDescriptorLimit(size_t wanted);

// Raises it far enough for so many sockets. Throws Refusal, with
// the limit that it takes, if that is not allowed.
void MakeRoomForSockets(size_t sockets);

}  // namespace mtbench
