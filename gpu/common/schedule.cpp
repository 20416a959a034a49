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

  void add(int target, int left, int right, int pivot) {
    int pass = 1 + std::max({written_[target], written_[left], hasty_ ? -1 : written_[right], written_[pivot]});
    while (pass < std::ssize(lanes_) && lanes_[pass] == 32) ++pass;
    if (pass == std::ssize(lanes_)) {
      lanes_.push_back(0);
      updates_.resize(32 * (lanes_.size() + 1));
    }
    const auto cut = [](int place) { return static_cast<std::uint16_t>(place); };
    updates_[32 * pass + lanes_[pass]++] = {cut(target), cut(left), cut(right), cut(pivot)};
    written_[target] = pass;
  }

  [[nodiscard]] Passes passes(Call& call) const { return {static_cast<int>(lanes_.size()), call.table(updates_)}; }

 private:
  std::vector<int> written_, lanes_;  // the last pass that writes each entry; the lanes that each pass uses
  std::vector<Update> updates_;
  bool hasty_;
};

}  // namespace

Schedule::Schedule(Call& call) : forest(call.prepared<ForestTables>().device) {
  const Forest& host = call.prepared<ForestTables>().host;
  entries = host.row_start[host.dofs];
  int updates = 0;
  for (int dof = 0; dof < host.dofs; ++dof) updates += triangle_size(host.depth(dof));
  fits = entries + host.dofs <= most_floats && updates <= most_updates;
  if (!fits) return;

  const Dealer fresh(entries + host.dofs, call.planted(Fault::hasty_pass));
  Dealer of_factor = fresh;
  Dealer of_forward = fresh;
  Dealer of_backward = fresh;
  for (int dof = host.dofs - 1; dof >= 0; --dof) {
    const int row = host.row_start[dof];
    for (int up = host.depth(dof) - 1; up >= 0; --up) {
      const int ancestor = host.column[row + up];
      for (int position = 0; position <= up; ++position)
        of_factor.add(host.row_start[ancestor] + position, row + up, row + position, host.diagonal(dof));
      of_forward.add(entries + ancestor, row + up, entries + dof, 0);
    }
  }
  for (int dof = 0; dof < host.dofs; ++dof) {
    for (int slot = host.row_start[dof]; slot < host.diagonal(dof); ++slot)
      of_backward.add(entries + dof, slot, entries + host.column[slot], 0);
  }
  factor = of_factor.passes(call);
  forward = of_forward.passes(call);
  backward = of_backward.passes(call);
}

}  // namespace truestep::gpu
