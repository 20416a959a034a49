// Counts each source's rows, gives them their places by a prefix sum, and writes them.
#include "gpu/common/loops.hpp"
#include "gpu/common/staging.hpp"
#include "gpu/module/variant.hpp"
#include "gpu/rows/islands.hpp"
#include "gpu/rows/tendon_kinds.hpp"

namespace truestep::gpu::rows {
namespace {

SIMT_DEVICE int rows_of_contact(const Problem& p, int w, int contact) {
  p.mu[w][contact] = cone_friction(p, w, contact);
  const bool awake = p.is_awake(w, p.m.body_treeid[p.body_of(w, contact, 0)]) ||
                     p.is_awake(w, p.m.body_treeid[p.body_of(w, contact, 1)]);
  if (!awake || !(p.dist[w][contact] < p.includemargin[w][contact])) return 0;
  if (p.m.follows(rule::no_rigid_contact) &&
      p.m.body_last_dof[p.body_of(w, contact, 0)] == p.m.body_last_dof[p.body_of(w, contact, 1)])
    return 0;
  const int dim = p.dim[w][contact];
  return dim > 1 && *p.m.opt_cone != elliptic_cones ? 2 * (dim - 1) : dim;
}

SIMT_DEVICE int rows_of_equality(const Problem& p, int w, int id) {
  const DeviceModel& m = p.m;
  if (m.eq_active0[id] == 0 || m.eq_active0[id] == idle_equality) return 0;
  if (m.eq_type[id] == equality_type::tendon)
    return tendon_moves(p, w, m.eq_obj1id[id]) || tendon_moves(p, w, m.eq_obj2id[id]) ? 1 : 0;
  if (!p.is_awake(w, p.operand_tree(id, 0)) && !p.is_awake(w, p.operand_tree(id, 1))) return 0;
  return m.eq_type[id] == equality_type::joint ? 1 : 3 + 3 * m.eq_type[id];
}

// Of a source of friction loss or of a limit.
SIMT_DEVICE bool has_a_row(const Problem& p, int w, int source) {
  const DeviceModel& m = p.m;
  if (const int place = source - p.first_tendon_limit(); place >= 0) {
    const int id = place / 2;
    return m.tendon_limited[id] != 0 && tendon_clearance(p, w, id, place % 2) < m.tendon_margin[id] &&
           tendon_moves(p, w, id);
  }
  if (const int place = source - p.first_limit(); place >= 0) {
    const int joint = place / 2;
    const bool exists = m.jnt_type[joint] != joint_type::free && (place % 2 == 0 || !m.turns_freely(joint));
    return m.jnt_limited[joint] != 0 && exists && p.is_awake(w, m.dof_treeid[m.jnt_dofadr[joint]]) &&
           Clearance(p, w, joint, place % 2).pos < m.jnt_margin[joint];
  }
  if (const int id = source - p.first_tendon_friction(); id >= 0)
    return m.tendon_frictionloss[id] > 0 && tendon_moves(p, w, id);
  return m.dof_frictionloss[source - m.neq] != 0 && p.is_awake(w, m.dof_treeid[source - m.neq]);
}

SIMT_DEVICE int rows_of(const Problem& p, int w, int source) {
  if (source >= p.first_contact()) return rows_of_contact(p, w, p.order[w][source - p.first_contact()]);
  if (source < p.m.neq) return rows_of_equality(p, w, source);
  return has_a_row(p, w, source) ? 1 : 0;
}

// Fills in first_row, and returns nefc. Only sources whose rows all fit count towards that.
template <class Team>
SIMT_DEVICE int place_rows(const Problem& p, int w) {
  find_islands<Team>(p, w);
  const int sources = p.first_contact() + p.contacts(w);
  int total = 0;
  for (int source = Team::lane(); source - Team::lane() <= sources; source += Team::width()) {
    const int count = source < sources ? rows_of(p, w, source) : 0;
    const int first = Team::allot(count, total);
    if (source > sources) continue;
    p.first_row[w][source] = first;
    if (first <= p.D.size && (first + count > p.D.size || source == sources)) p.nefc[w] = first;
  }
  if (Team::lane() == 0) p.rows_wanted[w] = total;
  Team::sync();
  return total <= p.D.size ? total : p.nefc[w];
}

// Row k of a source.
SIMT_DEVICE void write_row(const Problem& p, int w, int source, int row, int k, const Entries& entries) {
  const DeviceModel& m = p.m;
  Row made{};
  if (source >= p.first_contact()) {
    made = contact_row(p, w, entries, p.order[w][source - p.first_contact()], k);
  } else if (source >= p.first_tendon_limit()) {
    made =
        tendon_limit_row(p, w, entries, (source - p.first_tendon_limit()) / 2, (source - p.first_tendon_limit()) % 2);
  } else if (source >= p.first_limit()) {
    made = limit_row(p, w, entries, (source - p.first_limit()) / 2, (source - p.first_limit()) % 2);
  } else if (source >= p.first_tendon_friction()) {
    made = tendon_friction_row(p, w, entries, source - p.first_tendon_friction());
  } else if (source >= m.neq) {
    made = friction_row(p, w, entries, source - m.neq);
  } else if (m.eq_type[source] == equality_type::tendon) {
    made = tendon_equality_row(p, w, entries, source);
  } else {
    made = m.eq_type[source] == equality_type::joint ? joint_equality_row(p, w, entries, source)
                                                     : body_equality_row(p, w, entries, source, k);
  }
  p.type[w][row] = made.type;
  p.id[w][row] = made.id;
  p.pos[w][row] = made.pos;
  p.D[w][row] = planted(Fault::one_world_order) && p.worlds.count == 1 ? 3 / (3 * made.R) : 1 / made.R;
  p.aref[w][row] = made.aref;
  const float* losses = made.type == row_type::dof_friction ? m.dof_frictionloss : m.tendon_frictionloss;
  const bool lossy = made.type == row_type::dof_friction || made.type == row_type::tendon_friction;
  p.frictionloss[w][row] = lossy ? losses[made.id] : 0;
}

struct Places {
  SIMT_ANYWHERE static int items(const Problem& /*p*/) { return 1; }
  SIMT_DEVICE static void run(const Problem& p, int w, int /*item*/) { place_rows<Solo>(p, w); }
};

struct Sources {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.first_contact() + p.order.size; }
  SIMT_DEVICE static void run(const Problem& p, int w, int source) {
    if (source >= p.first_contact() + p.contacts(w)) return;
    const int first = p.first_row[w][source];
    for (int row = first; row < smaller(p.first_row[w][source + 1], p.nefc[w]); ++row) {
      for (int dof = 0; dof < p.m.nv; ++dof) p.J[w](row, dof) = 0;
      write_row(p, w, source, row, row - first, Entries(p.J[w].row(row)));
    }
  }
};

// For a fault. The rows past nefc may hold anything.
struct Litter {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.D.size; }
  SIMT_DEVICE static void run(const Problem& p, int w, int row) {
    if (row >= p.nefc[w]) p.J[w](row, 0) = __builtin_nanf("");
  }
};

void enqueue_parallel(Call& call) {
  const Problem problem(call);
  launch_loops<Places, Sources>(call, problem);
  if constexpr (faults_built_in) {
    if (call.planted(Fault::masked_by_zero)) launch_loops<Litter>(call, problem);
  }
}

// The trees that a source moves. A model whose tendons make rows is never packed.
SIMT_DEVICE RowSpans spans_of(const Problem& p, int w, int source) {
  const DeviceModel& m = p.m;
  const auto tree = [&](int side) {
    if (source >= p.first_contact()) return m.body_treeid[p.body_of(w, p.order[w][source - p.first_contact()], side)];
    if (source >= p.first_limit()) return m.dof_treeid[m.jnt_dofadr[(source - p.first_limit()) / 2]];
    return source >= m.neq ? m.dof_treeid[source - m.neq] : p.operand_tree(source, side);
  };
  const auto span = [&](int own) { return own < 0 ? Span{} : Span{m.tree_dofadr[own], m.tree_dofnum[own]}; };
  const int low = smaller(tree(0), tree(1));
  const int high = larger(tree(0), tree(1));
  return low < 0 || low == high ? RowSpans{span(high), {}} : RowSpans{span(low), span(high)};
}

// The rows of J are built in shared memory, so that they reach global memory once and side by side.
struct ByRow {
  [[maybe_unused]] static constexpr int resident_warps = 32;
  Problem problem;
  int height;  // how many are built at once

  [[nodiscard]] SIMT_ANYWHERE int stride() const { return problem.J.columns | 1; }
  [[nodiscard]] SIMT_ANYWHERE int words_of_tables() const {
    return problem.first_row.size + 2 * problem.m.ntree + 7 * problem.m.nv;
  }

  template <class Team>
  SIMT_DEVICE void run(int w) const {
    Problem p = problem;
    auto* const tables = simt::shared_memory<std::int32_t>();
    p.tree_island = {tables, 0, p.m.ntree};
    p.awake = {tables + p.m.ntree, 0, p.m.ntree};
    p.first_row = {tables + 2 * p.m.ntree, 0, p.first_row.size};
    auto* const built = reinterpret_cast<float*>(tables + words_of_tables());
    fetch_inputs(p, w, built - 7 * p.m.nv);
    const int rows = place_rows<Team>(p, w);
    for_own<Team>(p.m.ntree, [&](int tree) { problem.tree_island[w][tree] = tables[tree]; });
    SIMT_NO_UNROLL
    for (int first = 0; first < rows; first += height) {
      const int count = smaller(height, rows - first);
      SIMT_UNROLL_4
      for (int k = Team::lane(); k < count * stride(); k += Team::width()) built[k] = 0;
      Team::sync();
      if (Team::lane() < count) build(p, w, first + Team::lane(), built + Team::lane() * stride());
      Team::sync();
      copy_rows_by_warp(built, stride(), {&p.J[w](first, 0), p.J.row_stride}, count, p.J.columns);
      Team::sync();
    }
  }

 private:
  // A row reads these one after another, and each would wait for the card's memory in its turn.
  SIMT_DEVICE static void fetch_inputs(Problem& p, int w, float* memory) {
    const int lane = simt::Warp::lane();
    if (lane < p.contacts(w)) {
      const auto fetch = [&](const auto&... arrays) { (simt::prefetch(&arrays[w](lane, 0)), ...); };
      fetch(p.frame, p.friction, p.contact_pos, p.solref, p.solimp);
      simt::prefetch(&p.dist[w][lane]);
      simt::prefetch(&p.includemargin[w][lane]);
    }
    if (8 * lane < p.qpos.size) simt::prefetch(&p.qpos[w][8 * lane]);
    if (lane < p.m.ntree) simt::prefetch(&p.subtree_com[w](p.m.tree_bodyadr[lane], 0));
    for_own<WarpTeam>(p.m.nv, [&](int dof) {
      const Spatial axis = load_spatial(p.cdof[w].row(dof));
      memory[6 * p.m.nv + dof] = p.qvel[w][dof];
      store({memory + 6 * dof}, axis);
    });
    p.cdof = {memory, 0, p.m.nv, 6, 6, 1};
    p.qvel = {memory + 6 * p.m.nv, 0, p.m.nv};
  }

  SIMT_DEVICE static void build(const Problem& p, int w, int row, float* entries) {
    // The last source that starts at this row or before.
    int source = 0;
    for (int end = p.first_contact() + p.contacts(w); end - source > 1;) {
      const int middle = (source + end) / 2;
      (p.first_row[w][middle] <= row ? source : end) = middle;
    }
    RowSpans spans{{0, p.m.nv}, {}};
    if (p.spans.data != nullptr) {
      spans = spans_of(p, w, source);
      const Vector<std::int32_t> own = p.spans[w].row(row);
      own[0] = spans.low.first, own[1] = spans.low.count, own[2] = spans.high.first, own[3] = spans.high.count;
    }
    write_row(p, w, source, row, row - p.first_row[w][source], Entries({entries}, spans));
  }
};

void enqueue_warp(Call& call) {
  const Problem problem(call);
  const ByRow body{problem, std::clamp(4096 / problem.J.columns, 4, 32)};
  launch_packed_warps(call, body, sizeof(float) * (body.words_of_tables() + body.height * body.stride()));
}

Variant rows_variant(const char* name, const char* summary, void (*enqueue)(Call&),
                     std::vector<Twin> twins = {{"rows/serial"}}, const Operand& J = {"efc_J"}) {
  return {.name = name,
          .summary = summary,
          .claims = deterministic,
          .operands = {{"nefc"},
                       {"rows_wanted"},
                       {"efc_type"},
                       {"efc_id"},
                       J,
                       {"efc_pos"},
                       {"efc_D"},
                       {"efc_aref"},
                       {"efc_frictionloss"},
                       {"contact_mu"},
                       {"tree_island"}},
          .twins = std::move(twins),
          .float32 = enqueue};
}

const Registration serial{rows_variant(
    "rows/serial", "one thread for each world builds all rows",
    [](Call& call) { launch_per_world<Solo>(call, InTurn<Problem, Places, Sources>{Problem(call)}); }, {})};
const Registration parallel{rows_variant(
    "rows/parallel", "a thread for each contact, limit or equality, at rows placed before", enqueue_parallel)};
const Registration warp{rows_variant("rows/warp", "a warp for each world places the rows, and builds one on each lane",
                                     enqueue_warp, {{"rows/serial"}}, packable_rows())};

}  // namespace
}  // namespace truestep::gpu::rows
