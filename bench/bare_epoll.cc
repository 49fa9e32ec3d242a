// The least that one thread must do for many connections: each sends the same statement again as
// soon as epoll says that its reply is there.
// usage: bare_epoll SOCKET CONNECTIONS COUNT STATEMENT

#include <sys/epoll.h>

#include <vector>

#include "bare.h"

int main(int argc, char** argv) {
  Repeats repeats(argc, argv);

  const int epoll = epoll_create1(0);
  std::vector<epoll_event> events(repeats.connections.size());
  for (MYSQL* mysql : repeats.connections) {
    epoll_event event{.events = EPOLLIN, .data = {.ptr = mysql}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, mysql->net.fd, &event);
    repeats.SendNext(mysql);
  }
  for (int received = 0; received < repeats.count;) {
    const int ready = epoll_wait(epoll, events.data(), static_cast<int>(events.size()), -1);
    for (int i = 0; i < ready; ++i, ++received) {
      auto* mysql = static_cast<MYSQL*>(events[i].data.ptr);
      Receive(mysql);
      repeats.SendNext(mysql);
    }
  }
}
