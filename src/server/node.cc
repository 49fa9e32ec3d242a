#include "mtbench/server/node.h"

namespace mtbench {
namespace {

const Endpoint& StartAndLocate(Sandbox& sandbox) {
  sandbox.Start();
  return sandbox.endpoint();
}

}  // namespace

Node::Node(const Endpoint& own_server, bool may_set_globals)
    : admin_(own_server),
      info_(admin_),
      local_(FindLocalServer(admin_, info_)),
      globals_(admin_, may_set_globals) {}

Node::Node(std::unique_ptr<Sandbox> sandbox) : Node(StartAndLocate(*sandbox), true) {
  sandbox_ = std::move(sandbox);
}

void Node::Refresh() { info_ = ServerInfo(admin_); }

void Node::Reconnect() {
  admin_.Open(sandbox_->endpoint());
  Refresh();
  local_ = FindLocalServer(admin_, info_);
}

void Node::Restart(SandboxSettings settings) {
  sandbox_->Stop();
  sandbox_->Reconfigure(std::move(settings));
  sandbox_->Start();
  Reconnect();
}

std::unique_ptr<Sandbox> Node::Copy(SandboxSettings settings) {
  if (!sandbox_->Stop())
    throw Failure("the server's shutdown failed, or made no progress within --timeout");
  return std::make_unique<Sandbox>(std::move(settings), sandbox_->program(), endpoint().timeout,
                                   sandbox_.get());
}

}  // namespace mtbench
