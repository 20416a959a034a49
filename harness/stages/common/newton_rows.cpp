#include "harness/stages/common/newton_rows.hpp"

#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// Returns the number of its rows.
int check_cone_block(const Arrays& sample, int row, int nefc) {
  for (const char* name : {"efc_id", "contact_dim", "contact_efc_address", "contact_H"}) {
    if (!sample.contains(name)) throw InputError("{} is missing, though row {} is in the cone state", name, row);
  }
  const auto integers = [&](const char* name) { return sample.at(name).values<std::int32_t>(); };
  const int contact = integers("efc_id")[row];
  if (contact < 0 || contact >= std::ssize(integers("contact_dim"))) {
    throw InputError("efc_id[{}] is {}, and there are {} contacts", row, contact, integers("contact_dim").size());
  }
  const int dim = integers("contact_dim")[contact];
  if (dim < 1 || dim > std::min(max_contact_dim, nefc - row)) {
    throw InputError("contact_dim[{}] is {}, for a cone that starts at row {} of {}", contact, dim, row, nefc);
  }
  if (const int address = integers("contact_efc_address")[contact]; address != row) {
    throw InputError("contact_efc_address[{}] is {}, but its cone starts at row {}", contact, address, row);
  }
  for (int k = row; k < row + dim; ++k) {
    if (integers("efc_state")[k] != zone::cone || integers("efc_id")[k] != contact) {
      throw InputError("efc_state[{}] or efc_id[{}] differs from the rest of the cone of contact {}", k, k, contact);
    }
  }
  Array block(Type::float32, {dim, dim});
  for (std::size_t i = 0; i < block.size(); ++i) block.set(i, sample.at("contact_H")[contact].get(i));
  require_symmetric(fmt::format("contact_H[{}]", contact), block);
  return dim;
}

}  // namespace

int check_jacobian(const Arrays& sample) {
  const Array& J = sample.at("efc_J");
  const int nefc = integer(sample, "nefc");
  if (nefc < 0 || nefc > J.extent(0)) throw InputError("nefc is {}, and the arrays have {} rows", nefc, J.extent(0));
  require_finite("efc_J", J, std::size_t{1} * nefc * J.extent(1));
  return nefc;
}

void check_rows(const Arrays& sample) {
  static const std::vector<Field> fields = fields_named("@newton_rows");
  for (const Field& field : fields) {
    if (!field.optional && !sample.contains(field.name)) throw InputError("{} is missing", field.name);
  }
  require_symmetric("M", sample.at("M"));
  const Array& D = sample.at("efc_D");
  const int nefc = check_jacobian(sample);
  require_finite("efc_D", D, nefc);
  const auto state = sample.at("efc_state").values<std::int32_t>();
  for (int row = 0; row < nefc; ++row) {
    if (D.get(row) < 0) throw InputError("efc_D[{}] is {}, and must not be negative", row, D.get(row));
    if (state[row] < zone::satisfied || state[row] > zone::cone) {
      throw InputError("efc_state[{}] is {}, and should be from 0 to 4", row, state[row]);
    }
  }
  for (int row = 0; row < nefc;) row += state[row] == zone::cone ? check_cone_block(sample, row, nefc) : 1;
}

std::vector<reference::Update> updates_of(const Trial& trial) {
  std::vector<reference::Update> updates(trial.inputs.size(), {.rebuilt = true});
  if (updates.size() == 1 || !trial.inputs.front().contains("nefc")) return updates;
  auto before = hessian_input<Wide>(trial.inputs.front());
  for (std::size_t call = 1; call < updates.size(); ++call) {
    auto after = hessian_input<Wide>(trial.inputs[call]);
    const Arrays& out = trial.outputs[call];
    const bool says_so = out.contains("rebuilt") && out.at("rebuilt").get(0) != 0;
    if (!says_so && before.cones.empty() && after.cones.empty() && before.J.rows() == after.J.rows()) {
      updates[call] = {.rebuilt = false, .churn = reference::churn_between(before, after)};
    }
    before = std::move(after);
  }
  return updates;
}

}  // namespace truestep
