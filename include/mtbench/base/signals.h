#pragma once

namespace mtbench {

// Turns SIGINT, SIGTERM and SIGHUP into a request to stop, which long loops poll. A further signal,
// a second or more later, ends the process at once. Call before any thread starts.
void InstallSignalHandlers();

// These two may be called from any thread.
bool Interrupted();
void ThrowIfInterrupted();

}  // namespace mtbench
