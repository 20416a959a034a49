#include "gpu/collision/broad_phase.hpp"

#include <algorithm>
#include <limits>

namespace truestep::gpu::collision {

BoxTables::BoxTables(Call& call) {
  const Model<float>& m = call.prepared<ModelTables>().host;
  const PairTables& pairs = call.prepared<PairTables>();
  // Two boxes measure their distance along one axis, which can be √3 times less than that of their corners. So each of
  // the two geoms is widened by the whole margin.
  std::map<int, float> margins;
  for (std::size_t pair = 0; pair < pairs.first.size(); ++pair) {
    for (const int geom : {pairs.first[pair], pairs.second[pair]})
      margins[geom] = std::max(margins[geom], std::abs(pairs.margins[pair]));
  }
  std::vector<Geom> all_geoms;
  std::vector<Body> all_bodies;
  std::vector<std::int32_t> box_of(m.ngeom);
  for (const auto& [geom, margin] : margins) {
    box_of[geom] = static_cast<int>(all_geoms.size());
    const float slack = margin + 1e-3F * pairs.extents[geom];
    all_geoms.push_back({geom, m.geom_type[geom] == shape::plane ? std::numeric_limits<float>::infinity() : slack});
  }
  geom_count = static_cast<int>(all_geoms.size());

  std::vector<std::int32_t> body_box(geom_count);
  for (int first = 0, end = 0; first < geom_count; first = end) {
    while (end < geom_count && m.geom_bodyid[all_geoms[end].id] == m.geom_bodyid[all_geoms[first].id]) ++end;
    const int box = end - first > 1 ? geom_count + static_cast<int>(all_bodies.size()) : first;
    std::fill(body_box.begin() + first, body_box.begin() + end, box);
    if (end - first > 1) all_bodies.push_back({first, end});
  }
  body_count = static_cast<int>(all_bodies.size());

  std::vector<Run> all_runs;
  std::vector<std::int32_t> seconds;
  for (int pair = 0; pair < std::ssize(pairs.first); ++pair) {
    const auto box = static_cast<std::uint16_t>(box_of[pairs.first[pair]]);
    const int other = box_of[pairs.second[pair]];
    const bool goes_on = pair > 0 && all_runs.back().box == box && body_box[seconds.back()] == body_box[other] &&
                         pair - all_runs.back().first_pair < longest_run;
    if (goes_on) {
      all_runs.back().other_box = static_cast<std::uint16_t>(body_box[other]);
    } else {
      all_runs.push_back({box, static_cast<std::uint16_t>(other), pair});
    }
    seconds.push_back(other);
  }
  run_count = static_cast<int>(all_runs.size());
  all_runs.push_back({0, 0, static_cast<int>(seconds.size())});
  geoms = call.table(all_geoms);
  bodies = call.table(all_bodies);
  runs = call.table(all_runs);
  second_box = call.table(seconds);
}

}  // namespace truestep::gpu::collision
