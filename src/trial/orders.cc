#include "trial/orders.h"

namespace mtbench {

std::optional<RankMessage> RankMessage::From(Ranks& ranks, size_t rank,
                                             Clock::time_point deadline) {
  const std::optional<std::string> bytes = ranks.Receive(rank, deadline);
  if (!bytes) return std::nullopt;
  return RankMessage{static_cast<MessageKind>(bytes->at(0)), bytes->substr(1)};
}

std::vector<std::string*> TlsFilesOf(Endpoint& endpoint) {
  std::vector<std::string*> paths = {&endpoint.ssl_ca, &endpoint.ssl_cert, &endpoint.ssl_key};
  if (endpoint.tls_options.contains(TlsOption::kCrl))
    paths.push_back(&endpoint.tls_options[TlsOption::kCrl]);
  return Filter(paths, [](const std::string* path) { return !path->empty(); });
}

void Fields(ServerIdentity& identity, const Field& field) {
  field("place", identity.place);
  field("sequence", identity.sequence);
  field("started", identity.started);
}

void Fields(ProxyProof& proof, const Field& field) {
  field("is_home", proof.is_home);
  field("has_catalog", proof.has_catalog);
  field("writes", proof.writes);
}

void Fields(Endpoint& endpoint, const Field& field) {
  field("host", endpoint.host);
  field("port", endpoint.port);
  field("socket", endpoint.socket);
  field("user", endpoint.user);
  field("password", endpoint.password);
  field("ssl_mode", endpoint.ssl_mode);
  field("ssl_ca", endpoint.ssl_ca);
  field("ssl_cert", endpoint.ssl_cert);
  field("ssl_key", endpoint.ssl_key);
  field("tls_options", endpoint.tls_options);
  field("get_server_public_key", endpoint.get_server_public_key);
  auto seconds = endpoint.timeout.count();
  field("timeout", seconds);
  endpoint.timeout = std::chrono::seconds(seconds);
  field("identity", endpoint.identity);
  field("proof", endpoint.proof);
}

void Fields(TrialSetting& setting, const Field& field) {
  field("admin", setting.admin);
  field("login", setting.login);
  field("tls_files", setting.tls_files);
  field("prefix", setting.prefix);
  field("tables", setting.tables);
  field("rows_each", setting.rows.each);
  field("rows_by_table", setting.rows.by_table);
  field("threads", setting.threads);
  field("workers", setting.workers);
  field("batching", setting.batching);
  field("cpus", setting.cpus);
  field("seed", setting.seed);
}

void Fields(PhaseOrder& order, const Field& field) {
  field("setting", order.setting);
  field("work", order.work);
  field("stream", order.stream);
  field("duration", order.schedule.duration);
  field("steps_per_second", order.schedule.steps_per_second);
  field("arrivals", order.schedule.arrivals);
  field("seed", order.schedule.seed);
  field("proxy", order.proxy);
  field("singled_out", order.singled_out);
  field("fresh_index", order.fresh_index);
}

void Fields(Partners::Bounds& bounds, const Field& field) {
  field("end", bounds.end);
  field("alone_since", bounds.alone_since);
}

void Fields(RankStatus& status, const Field& field) {
  field("so_far", status.standing.so_far);
  field("has_backlog", status.standing.has_backlog);
  field("fresh_index", status.fresh_index);
}

void Fields(RankOutcome& outcome, const Field& field) {
  field("measured", outcome.measured);
  field("missed_row", outcome.missed_row);
  field("errors", outcome.errors.by_code);
  field("retries", outcome.errors.retries);
  field("tally", outcome.tally);
  field("fresh_index", outcome.fresh_index);
}

}  // namespace mtbench
