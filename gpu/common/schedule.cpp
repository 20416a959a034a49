#include "gpu/common/schedule.hpp"

#include <algorithm>

#include "gpu/common/triangle.hpp"

namespace truestep::gpu {
namespace {

constexpr int most_floats = 4096, most_updates = 16384;

// No entry is written again once it has been an operand, so only the writes order the passes.
class Dealer {
 public:
  Dealer(int floats, bool hasty) : written_(floats, -1), hasty_(hasty) {}

  void add(Update update) {
    const bool inverts = update.scale == Passes::of_reciprocals;
    int pass = 1 + std::max({written_[update.target], written_[update.left], written_[update.right],
                             inverts ? -1 : written_[update.scale]});
    while (pass < std::ssize(passes_) && (passes_[pass].size() == 32 || is_of_reciprocals(passes_[pass]) != inverts))
      ++pass;
    if (pass == std::ssize(passes_)) passes_.emplace_back();
    passes_[pass].push_back(update);
    if (!hasty_ || written_[update.target] < 0) written_[update.target] = pass;
  }

  [[nodiscard]] Passes passes(Call& call) {
    passes_.resize(round_up(static_cast<int>(passes_.size()), Passes::unrolled));
    std::vector<Update> all;
    for (const std::vector<Update>& pass : passes_) {
      for (int lane = 0; lane < 32; ++lane) {
        const int idle = static_cast<int>(written_.size()) - 32 + lane;
        const auto [target, left, right, scale] = lane < std::ssize(pass) ? pass[lane] : Update{idle, idle, idle, idle};
        all.push_back({4 * target, 4 * left, 4 * right, is_of_reciprocals(pass) ? Passes::of_reciprocals : 4 * scale});
      }
    }
    return {static_cast<int>(passes_.size()), call.table(all)};
  }

 private:
  static bool is_of_reciprocals(const std::vector<Update>& pass) {
    return !pass.empty() && pass.front().scale == Passes::of_reciprocals;
  }

  std::vector<int> written_;  // the last pass that writes each float
  std::vector<std::vector<Update>> passes_;
  bool hasty_;
};

}  // namespace

Schedule::Schedule(Call& call) {
  const Forest& host = call.prepared<ForestTables>().host;
  entries = host.row_start[host.dofs];
  dofs = host.dofs;
  int updates = 0;
  for (int dof = 0; dof < host.dofs; ++dof) updates += triangle_size(host.depth(dof));
  fits = floats() <= most_floats && updates <= most_updates;
  if (!fits) return;

  const Dealer fresh(floats(), call.planted(Fault::hasty_pass));
  Dealer of_factor = fresh;
  Dealer of_forward = fresh;
  Dealer of_backward = fresh;
  std::vector<std::int32_t> scales(entries, -1);
  for (int dof = dofs - 1; dof >= 0; --dof) {
    const int row = host.row_start[dof];
    const int reciprocal = entries + dofs + dof;
    std::fill_n(scales.begin() + row, host.depth(dof), reciprocal);
    of_factor.add({reciprocal, host.diagonal(dof), host.diagonal(dof), Passes::of_reciprocals});
    for (int up = host.depth(dof) - 1; up >= 0; --up) {
      const int ancestor = host.column[row + up];
      for (int position = up; position >= 0; --position)
        of_factor.add({host.row_start[ancestor] + position, row + up, row + position, reciprocal});
      of_forward.add({entries + ancestor, row + up, entries + dof, 0});
    }
  }
  for (int dof = 0; dof < dofs; ++dof) {
    for (int slot = host.row_start[dof]; slot < host.diagonal(dof); ++slot)
      of_backward.add({entries + dof, slot, entries + host.column[slot], 0});
  }
  scale_of_entry = call.table(scales);
  factor = of_factor.passes(call);
  forward = of_forward.passes(call);
  backward = of_backward.passes(call);
}

}  // namespace truestep::gpu
