// What ranks do without a word to each other adds up to what one process would do.

#include <gtest/gtest.h>

#include "engine/worker_thread.h"
#include "mtbench/engine/work_queue.h"
#include "ranks/seal.h"
#include "steps/live_keys.h"

namespace mtbench {
namespace {

std::vector<uint64_t> TakeAll(WorkQueue& queue) {
  std::vector<uint64_t> taken;
  WorkQueue::Cursor cursor(queue);
  while (const auto item = cursor.Next()) taken.push_back(*item);
  return taken;
}

TEST(RankShare, EveryWorkerHasOneRank) {
  for (size_t ranks = 1; ranks < 9; ++ranks) {
    for (size_t workers = ranks; workers < 30; ++workers) {
      std::set<size_t> numbers;
      for (size_t rank = 0; rank < ranks; ++rank) {
        const RankShare share{rank, ranks};
        for (size_t own = 0; own < share.CountOf(workers); ++own)
          EXPECT_TRUE(numbers.insert(share.NumberOf(own)).second);
      }
      EXPECT_EQ(numbers.size(), workers);
      EXPECT_EQ(*numbers.rbegin(), workers - 1);
    }
  }
}

TEST(RankShare, EveryItemHasOneRankAndGroupsStayWhole) {
  Random random(33, 0);
  for (int round = 0; round < 200; ++round) {
    const size_t ranks = 1 + random.Below(5);
    const size_t workers = ranks + random.Below(6);
    const uint64_t group = 1 + random.Below(12);
    IndexSet items;
    std::set<uint64_t> groups;
    for (uint64_t item = 0, end = random.Below(200); item < end; item += 1 + random.Below(2)) {
      items.Append(item);
      groups.insert(item / group);
    }
    std::multiset<uint64_t> taken;
    std::set<std::pair<uint64_t, size_t>> ranks_of_groups;
    for (size_t rank = 0; rank < ranks; ++rank) {
      WorkQueue queue(
          items, [&](uint64_t item) { return (item / group + 1) * group; }, workers);
      queue.KeepShare({rank, ranks}, workers);
      for (const uint64_t item : TakeAll(queue)) {
        taken.insert(item);
        ranks_of_groups.emplace(item / group, rank);
      }
    }
    EXPECT_EQ(taken.size(), items.size());
    items.ForEach([&](uint64_t item) { EXPECT_EQ(taken.count(item), 1); });
    if (groups.size() >= workers) {
      EXPECT_EQ(ranks_of_groups.size(), groups.size());
    }
  }
}

TEST(RankShare, NoRankGetsAllOfOneClass) {
  WorkQueue queue(IndexSet::FirstOf(900));
  queue.KeepShare({1, 3}, 3);
  const std::vector<uint64_t> own = TakeAll(queue);
  EXPECT_EQ(own.size(), 300);
  EXPECT_NEAR(std::ranges::count(own, 0, [](uint64_t item) { return item % 3; }), 100, 30);
}

// Of all ranks, in order, during one second.
std::vector<double> ArrivalsOfRanks(Arrivals arrivals, size_t ranks, size_t workers) {
  const Schedule all{.steps_per_second = 6000, .arrivals = arrivals, .seed = 5};
  std::vector<double> moments;
  for (size_t rank = 0; rank < ranks; ++rank) {
    ArrivalQueue queue(all.For({rank, ranks}, workers));
    while (queue.HasBacklogAt(1)) moments.push_back(queue.SecondsTo(queue.Take()));
  }
  std::ranges::sort(moments);
  return moments;
}

TEST(RankShare, EvenArrivalsInterleave) {
  const std::vector<double> moments = ArrivalsOfRanks(Arrivals::kEven, 3, 6);
  ASSERT_EQ(moments.size(), 6000);
  for (size_t i = 0; i < moments.size(); ++i) EXPECT_NEAR(moments[i], Ratio(i, 6000), 1e-9);
  EXPECT_NEAR(ArrivalsOfRanks(Arrivals::kEven, 3, 4).size(), 6000, 2);
}

TEST(RankShare, RandomArrivalsAreIndependent) {
  const std::vector<double> moments = ArrivalsOfRanks(Arrivals::kPoisson, 3, 3);
  EXPECT_NEAR(moments.size(), 6000, 300);
  size_t long_gaps = 0;
  for (size_t i = 1; i < moments.size(); ++i)
    long_gaps += static_cast<size_t>(moments[i] - moments[i - 1] > 1.0 / 6000);
  EXPECT_NEAR(Ratio(long_gaps, moments.size()), std::exp(-1), 0.03);
}

TEST(RankShare, RanksDrawFromKeysOfTheirOwn) {
  const CatalogSpec spec = CatalogSpec::OfSchemas("p", 1);
  Random random(1, 0);
  std::map<uint64_t, std::set<size_t>> ranks_of_keys;
  for (size_t rank = 0; rank < 3; ++rank) {
    LiveKeys keys(spec, {{10, 2}}, {rank, 3});
    std::set<uint64_t> of_small_table;
    for (int i = 0; i < 100; ++i) {
      ranks_of_keys[keys.Draw(0, 0, random).number].insert(rank);
      of_small_table.insert(keys.Draw(0, 1, random).number);
    }
    EXPECT_EQ(of_small_table.size(), 2);
  }
  EXPECT_EQ(ranks_of_keys.size(), 10);
  for (const auto& [key, ranks] : ranks_of_keys) EXPECT_EQ(ranks.size(), 1) << key;
}

TEST(Seal, OnlyTheOtherEndOpensAMessage) {
  const KeyPair one = KeyPair::AtRandom();
  const KeyPair other = KeyPair::AtRandom();
  Seal sender(one, other.shown);
  Seal receiver(other, one.shown);
  const std::string first = sender.Close("password");
  const std::string second = sender.Close("password");
  EXPECT_FALSE(Contains(first, "password"));
  EXPECT_NE(first, second);
  EXPECT_THROW(Seal(KeyPair::AtRandom(), one.shown).Open(first), Failure);
  EXPECT_THROW(Seal(sender).Open(first), Failure);
  EXPECT_THROW(Seal(receiver).Open(first.substr(1)), Failure);
  EXPECT_THROW(Seal(receiver).Open(""), Failure);
  EXPECT_EQ(receiver.Open(first), "password");
  EXPECT_EQ(receiver.Open(second), "password");
  EXPECT_EQ(sender.Open(receiver.Close("")), "");
}

TEST(Outage, IsALoginThatBreaksOffAndNotOneThatIsRefused) {
  for (const unsigned code : {2002, 2012, 2013, 2026, 2061, 1047})
    EXPECT_TRUE(ServerError::AtLogin(code, "", "proxy").is_outage()) << code;
  EXPECT_FALSE(ServerError::AtLogin(1045, "", "proxy").is_outage());
  EXPECT_FALSE(ServerError::AtLogin(2002, "Can't connect (99)", "proxy").is_outage());
}

TEST(Address, IsAHostWithAPortOrASocket) {
  const auto read = [](std::string_view text) -> std::string {
    const std::optional<Address> address = Address::Parse(text);
    return address ? Endpoint().At(*address).Describe() : "none";
  };
  for (const char* good : {"proxy.example.com:6033", "[::1]:3306", "/run/p.sock", "p.sock", "./p"})
    EXPECT_EQ(read(fmt::format(" {} ", good)), good);
  for (const char* bad : {"", "proxy", "6033", ":6033", "p:0", "p:65536", "p:x", "::1:3306",
                          "[p]:1", "mysql://p:1", "u:secret@p:1"})
    EXPECT_EQ(read(bad), "none") << bad;
}

}  // namespace
}  // namespace mtbench
