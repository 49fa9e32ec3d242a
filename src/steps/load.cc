#include "mtbench/steps/load.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {
namespace {

constexpr std::string_view kPingSql = "DO 1";

class PingSender : public Sender {
 public:
  explicit PingSender(size_t batch) : batch_(batch) {}

  Phase Over(uint64_t /*stream*/) override {
    const auto make_step = [batch = batch_](Client& client, size_t /*worker*/) -> Step {
      if (batch == 1) {
        return [&client] {
          client.Run(kPingSql);
          return kOneOperation;
        };
      }
      std::vector<size_t> starts(batch);
      for (size_t i = 0; i < batch; ++i) starts[i] = i * (kPingSql.size() + 1);
      const std::string sql = Join(std::vector(batch, std::string(kPingSql)), ";");
      return [&client, sql, starts] { return SendBatch(client, sql, starts, 0); };
    };
    return {.title = "Pinging", .lead = {.unit = "statement", .make_step = make_step}};
  }

 private:
  size_t batch_;
};

class Pings : public Sendable {
 public:
  explicit Pings(size_t batch) : batch_(batch) {}

  Needs needs() const override { return {.use = CatalogUse::kNone}; }
  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {std::string(kPingSql)};
  }
  std::unique_ptr<Sender> Open(Trial& /*trial*/) const override {
    return std::make_unique<PingSender>(batch_);
  }

 private:
  size_t batch_;
};

std::shared_ptr<const Sendable> PartFor(const Ping& /*ping*/, const Pacing& pacing) {
  return std::make_shared<Pings>(pacing.batch);
}

}  // namespace

void Fields(Ping& /*ping*/, const Field& /*field*/) {}

void Fields(Pacing& pacing, const Field& field) {
  field("time", pacing.time);
  field("warmup", pacing.warmup);
  field("rate", pacing.rate);
  field("arrivals", pacing.arrivals);
  field("batch", pacing.batch);
  field("connections", pacing.connections);
}

void Fields(Popularity& popularity, const Field& field) {
  field("distribution", popularity.distribution);
  field("zipf_exponent", popularity.zipf_exponent);
  field("pareto_share", popularity.pareto_share);
}

void Fields(RowAccess& access, const Field& field) {
  field("op", access.op);
  field("placement", access.placement);
  field("active", access.active);
  field("popularity", access.popularity);
}

void Fields(Application& application, const Field& field) {
  // The file travels as its text, and is parsed again.
  std::optional<std::pair<std::string, std::string>> file;
  if (application.script) file = {application.script->text(), application.script->origin()};
  field("file", file);
  if (file && !application.script)
    application.script = std::make_shared<WorkloadScript>(file->first, file->second);
  field("reach", application.reach);
  field("prepared", application.prepared);
  field("popularity", application.popularity);
  field("active", application.active);
}

void Fields(Load& load, const Field& field) {
  size_t kind = load.work.index();
  field("kind", kind);
  if (kind != load.work.index())
    load.work = std::array<decltype(load.work), 3>{Ping(), RowAccess(), Application()}.at(kind);
  std::visit([&](auto& work) { field("work", work); }, load.work);
  field("pacing", load.pacing);
}

std::string Load::Encode() const { return EncodeRecord(*this); }

Load Load::Decode(std::string_view bytes) { return DecodeRecord<Load>(bytes); }

std::shared_ptr<const Sendable> Load::AsPart() const {
  return std::visit([&](const auto& kind) { return PartFor(kind, pacing); }, work);
}

StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each) {
  Reply done;
  try {
    client.RunBatch(sql, starts, done);
  } catch (const Error& error) {
    throw PartialStep(done.statements - done.rejected, error);
  }
  if (done.rows != done.statements * rows_each)
    throw MissingRow(
        std::min(done.rows, done.statements),
        Failure("a select found no row; is somebody else changing the tables?\n  in: {}",
                sql.substr(0, 200)));
  return {.succeeded = done.statements - done.rejected};
}

}  // namespace mtbench
