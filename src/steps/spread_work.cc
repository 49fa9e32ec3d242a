#include "steps/spread_work.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {

void Fields(CreationWork& work, const Field& field) {
  field("missing", work.missing);
  field("own_schemas", work.own_schemas);
  field("reconnect", work.reconnect);
}

void Fields(RemovalWork& work, const Field& field) {
  field("by", work.options.by);
  field("reconnect", work.options.reconnect);
  field("items", work.items);
}

void Fields(SpreadWork& work, const Field& field) { field.OneOf("work", work); }

std::optional<Spread> SpreadOf(const Trial& trial, const SpreadWork& work) {
  if (trial.share().ranks == 1) return std::nullopt;
  return Spread{std::make_shared<std::string>(trial.share().rank == 0 ? EncodeRecord(work) : "")};
}

PhaseMaker ReadSpreadWork(Trial& trial, std::string_view bytes) {
  const auto read = [&]<typename Work>(const Work& work) -> PhaseMaker {
    if constexpr (std::is_same_v<Work, Load>) {
      return std::bind_front(&Sender::Over, std::shared_ptr<Sender>(work.Open(trial)));
    } else {
      return [&trial, work](uint64_t /*stream*/) { return work.ShareOf(trial); };
    }
  };
  return std::visit(read, DecodeRecord<SpreadWork>(bytes));
}

}  // namespace mtbench
