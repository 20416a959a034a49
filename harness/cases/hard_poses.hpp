// The generated family of poses in which colliders are known to fail: for every pair of shapes, of every kind.
#pragma once

#include "harness/cases/generators.hpp"

namespace truestep {

// The kinds of pose. Each has all the pairs of shapes before the next begins.
inline constexpr std::array pose_kinds{"random", "flush", "parallel", "grazing", "thin", "huge", "deep", "margin"};
inline constexpr int pairs_of_shapes = 33;

// The inputs of `collision` for so many pairs of geoms: 2k and 2k + 1 are pair k. Their sizes follow from the seed. A
// sample's setting `distance` moves each pair up to so far from the origin.
Arrays generate_poses(int pairs, std::uint64_t seed, const std::vector<SampleSettings>& samples, int first_sample = 0);

}  // namespace truestep
