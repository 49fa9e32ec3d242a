// The least that one thread must do for many connections: each sends the same statement again as
// soon as epoll says that its reply is there.
// usage: bare_epoll SOCKET CONNECTIONS COUNT STATEMENT

#include <sys/epoll.h>

#include <vector>

#include "bare.h"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 4) return 2;
  const int count = std::stoi(arguments[2]);
  int sent = 0;
  const auto send = [&](MYSQL* mysql) {
    if (sent++ < count) Send(mysql, arguments[3]);
  };

  const int epoll = epoll_create1(0);
  std::vector<epoll_event> events(std::stoi(arguments[1]));
  for (epoll_event& event : events) {
    MYSQL* mysql = LogIn(arguments[0]);
    event = {.events = EPOLLIN, .data = {.ptr = mysql}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, mysql->net.fd, &event);
    send(mysql);
  }
  for (int received = 0; received < count;) {
    const int ready = epoll_wait(epoll, events.data(), static_cast<int>(events.size()), -1);
    for (int i = 0; i < ready; ++i, ++received) {
      auto* mysql = static_cast<MYSQL*>(events[i].data.ptr);
      Receive(mysql);
      send(mysql);
    }
  }
}
