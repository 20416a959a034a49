// Chooses the corners of a patch among the points that a team has found.
#pragma once

#include "gpu/collision/flat.hpp"

namespace truestep::gpu::collision {

struct Corner {
  float dist;
  Vec3 pos;
  int rank;  // its place in the order in which one thread finds them, which settles a tie
};

// What each choice of corners looks for, and the corners that score highest and lowest, if they are further from 0
// than the scores start.
struct Extremes {
  int choice;
  Vec3 from, aside;
  Corner corners[2];
  float scores[2];
  bool found[2];

  // A lane offers its corners in the order of their ranks.
  SIMT_DEVICE void offer(const Corner& corner) {
    const Vec3 step = corner.pos - from;
    const float across = choice == 1 ? length(step) : dot(aside, step);
    const float own = choice == 0 ? -corner.dist : across;
    const int side = own > scores[0] ? 0 : 1;
    if (side == 1 && !(-own > scores[1])) return;
    corners[side] = corner;
    scores[side] = side == 0 ? own : -own;
    found[side] = true;
  }

  // Every lane takes the best corner of the whole team, if there is one.
  template <class Team, class Take>
  SIMT_DEVICE void give(int side, const Take& take) const {
    const std::uint32_t finders = Team::ballot(found[side]);
    if (finders == 0) return;
    const Corner& own = corners[side];
    float score = scores[side];
    int rank = own.rank;
    for (int distance = Team::width() / 2; distance > 0; distance /= 2) {
      const float other_score = Team::shuffle(score, Team::lane() ^ distance);
      const int other_rank = Team::shuffle(rank, Team::lane() ^ distance);
      const bool better = other_score > score || (other_score == score && other_rank < rank);
      score = better ? other_score : score;
      rank = better ? other_rank : rank;
    }
    const std::uint32_t winners = Team::ballot(found[side] && own.rank == rank);
    const int lane = first_vote(planted(Fault::first_finder) ? finders : winners);
    take(Corner{Team::shuffle(own.dist, lane), of_lane<Team>(own.pos, lane), rank});
  }
};

}  // namespace truestep::gpu::collision
