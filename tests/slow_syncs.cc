// Preloaded into a process, makes each of its syncs take 5 ms longer: a slow disk with a known
// delay.

#include <dlfcn.h>

#include <chrono>
#include <thread>

namespace {

int Delayed(const char* name, int fd) {
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return reinterpret_cast<int (*)(int)>(dlsym(RTLD_NEXT, name))(fd);
}

}  // namespace

extern "C" int fsync(int fd) { return Delayed("fsync", fd); }
extern "C" int fdatasync(int fildes) { return Delayed("fdatasync", fildes); }
