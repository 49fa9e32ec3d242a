#pragma once

#include "mtbench/flags/flag.h"

namespace mtbench {

// The flags that several modes take, but not all.

inline constexpr Flag kTimeFlag{
    "time", Flag::Kind::kValue, "DURATION",
    "How long to measure (10s; growth 60s; cache 2s a point; metadata 1s a query)"};
inline constexpr Flag kWarmupFlag{"warmup", Flag::Kind::kValue, "DURATION",
                                  "Unmeasured load before that (2s)"};
inline constexpr Flag kRateFlag{
    "rate", Flag::Kind::kValue, "N",
    "Statements a second in all, on a fixed schedule (as fast as possible)"};
inline constexpr Flag kBatchFlag{"batch", Flag::Kind::kValue, "N", "Statements per round trip (1)"};
inline constexpr Flag kOpFlag{"op", Flag::Kind::kValue, "OP",
                              "select or insert, of one row (select)"};
inline constexpr Flag kActiveFlag{"active", Flag::Kind::kList, "N,...",
                                  "How many of the tables to use, or for cache to advise on (all)"};
inline constexpr Flag kPlacementFlag{
    "placement", Flag::Kind::kValue, "HOW",
    "Active tables spread over the schemas, or packed into few (spread)"};
inline constexpr Flag kDropByFlag{
    "drop-by", Flag::Kind::kValue, "UNIT",
    "Drop table by table or schema by schema: table or schema (table)"};
inline constexpr Flag kReconnectFlag{"reconnect", Flag::Kind::kSwitch, "",
                                     "Open a new connection for every statement"};
inline constexpr Flag kBystanderFlag{
    "bystander", Flag::Kind::kSwitch, "",
    "Report what a light select on an unrelated table suffers meanwhile"};

}  // namespace mtbench
