#include "harness/stages/hessian/own_cones.hpp"

#include "harness/stages/common/constraints.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// docs/newton-system.md counts them.
constexpr int roundings_of_a_block = 64;

struct OwnCone {
  int contact;
  reference::Constraint<Wide> rows;
  WideMatrix block, size;  // the second is at least the sum of the magnitudes of each entry's terms
};

OwnCone cone_at(const Arrays& sample, int row) {
  const int contact = static_cast<int>(sample.at("efc_id").get(row));
  const auto has = [&](const char* name) { return contact >= 0 && contact < sample.at(name).extent(0); };
  if (!has("contact_dim") || !has("contact_mu") || !has("contact_friction"))
    throw InputError("efc_id[{}] is {}, which is no contact", row, contact);
  const int dim = static_cast<int>(sample.at("contact_dim").get(contact));
  if (dim < 2 || dim > std::min(max_contact_dim, integer(sample, "nefc") - row))
    throw InputError("contact_dim[{}] is {}, for a cone that starts at row {}", contact, dim, row);
  OwnCone cone{contact, {row_type::elliptic, row, dim}, WideMatrix(dim, dim), {}};
  const Wide mu = cone.rows.scales[0] = sample.at("contact_mu").get(contact);
  WideVector scaled(dim);
  for (int k = 0; k < dim; ++k) {
    if (k > 0) cone.rows.scales[k] = sample.at("contact_friction")[contact].get(k - 1);
    scaled[k] = cone.rows.scales[k] * sample.at("efc_residual").get(row + k);
  }
  const Wide N = scaled[0];
  const Wide T = scaled.tail(dim - 1).norm();
  if (!(mu > 0 && T > 0 && isfinite(N + T)))
    throw InputError("efc_residual[{}] starts a cone that does not slide, or whose contact_mu is not positive", row);
  reference::ConstraintProblem<Wide> problem;
  problem.D = to_vector(sample.at("efc_D"));
  const WideVector z = to_vector(sample.at("efc_residual"));
  const reference::Response<Wide> response = problem.respond_on_cone(cone.rows, &z[row]);
  WideVector reach(dim);
  for (int j = 0; j < dim; ++j) {
    for (int k = 0; k <= j; ++k) cone.block(j, k) = cone.block(k, j) = problem.weight(cone.rows, response, j, k);
    reach[j] = j == 0 ? mu : abs(cone.rows.scales[j]) * sqrt(mu * mu + 2 * mu * (mu * T + abs(N)) / T);
  }
  cone.size = response.stiffness * reach * reach.transpose();
  return cone;
}

std::vector<OwnCone> cones_of(const Arrays& sample) {
  std::vector<OwnCone> cones;
  for (int row = 0; row < integer(sample, "nefc"); ++row) {
    if (sample.at("efc_state").get(row) == zone::cone)
      row += static_cast<int>(cones.emplace_back(cone_at(sample, row)).rows.size) - 1;
  }
  return cones;
}

}  // namespace

void add_cone_blocks(Arrays& in) {
  if (!in.contains("efc_residual")) return;
  for (const char* name : {"efc_id", "contact_dim", "contact_friction", "contact_mu"}) {
    if (!in.contains(name)) throw InputError("{} is missing, though efc_residual is there", name);
  }
  if (in.at("contact_friction").extent(2) != max_contact_dim - 1)
    throw InputError("contact_friction should have {} values for each contact", max_contact_dim - 1);
  const Arrays made = for_each_sample(in, [](const Arrays& sample) -> Arrays {
    check_jacobian(sample);
    const int contacts = sample.at("contact_dim").extent(0);
    const Array blocks(Type::float64, {contacts, std::int64_t{max_contact_dim} * max_contact_dim});
    Array addresses(Type::int32, {contacts});
    for (const OwnCone& cone : cones_of(sample)) {
      blocks[cone.contact].assign(to_array(cone.block, Type::float64));
      addresses.set(cone.contact, static_cast<double>(cone.rows.first));
    }
    return {{"contact_H", blocks}, {"contact_efc_address", addresses}};
  });
  for (const auto& [name, values] : made) in[name] = values;
}

void allow_for_own_blocks(const Arrays& sample, reference::HessianSum& sum) {
  if (!sample.contains("efc_residual")) return;
  const WideMatrix J = jacobian_of<Wide>(sample).cwiseAbs();
  const Wide share = Wide{roundings_of_a_block} / static_cast<Wide>(sum.roundings);
  for (const OwnCone& cone : cones_of(sample)) {
    const auto rows = J.middleRows(cone.rows.first, cone.rows.size);
    // The sum has counted |W| for the block, and a kernel that sums its terms one by one has their whole size.
    const WideMatrix weighted = ((1 + share) * cone.size - cone.block.cwiseAbs()).lazyProduct(rows);
    sum.magnitude += rows.transpose().lazyProduct(weighted);
  }
}

}  // namespace truestep
