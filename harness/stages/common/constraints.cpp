#include "harness/stages/common/constraints.hpp"

#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

void require_array(const Arrays& sample, const char* name, int row, const char* kind) {
  if (!sample.contains(name)) throw InputError("{} is missing, though row {} is {}", name, row, kind);
}

void require_positive(const std::string& entry, double value) {
  if (!(value > 0) || !std::isfinite(value)) throw InputError("{} is {}, and must be positive", entry, value);
}

// Returns the number of its rows.
int check_cone(const Arrays& sample, int row, int nefc) {
  for (const char* name : {"efc_id", "contact_dim", "contact_friction"}) require_array(sample, name, row, "elliptic");
  const auto type = sample.at("efc_type").values<std::int32_t>();
  const auto id = sample.at("efc_id").values<std::int32_t>();
  const auto dims = sample.at("contact_dim").values<std::int32_t>();
  const int contact = id[row];
  if (contact < 0 || contact >= std::ssize(dims))
    throw InputError("efc_id[{}] is {}, and there are {} contacts", row, contact, dims.size());
  int rows = 1;
  while (row + rows < nefc && type[row + rows] == row_type::elliptic && id[row + rows] == contact) ++rows;
  if (dims[contact] != rows || (rows != 3 && rows != 4 && rows != 6)) {
    throw InputError("contact_dim[{}] is {}, and its cone has {} rows from row {} on; both should be 3, 4 or 6",
                     contact, dims[contact], rows, row);
  }
  for (int k = 1; k < rows; ++k)
    require_positive(fmt::format("contact_friction[{},{}]", contact, k - 1),
                     sample.at("contact_friction")[contact].get(k - 1));
  return rows;
}

}  // namespace

void check_constraints(const Arrays& sample) {
  const int nefc = check_jacobian(sample);
  const auto type = sample.at("efc_type").values<std::int32_t>();
  for (int row = 0; row < nefc; ++row) {
    if (const double D = sample.at("efc_D").get(row); !(D > 0) || !std::isfinite(D))
      require_positive(fmt::format("efc_D[{}]", row), D);
    if (type[row] < row_type::equality || type[row] > row_type::elliptic)
      throw InputError("efc_type[{}] is {}, and should be from 0 to 7", row, type[row]);
    if (type[row] != row_type::dof_friction && type[row] != row_type::tendon_friction) continue;
    require_array(sample, "efc_frictionloss", row, "friction loss");
    if (const double loss = sample.at("efc_frictionloss").get(row); loss != 0)
      require_positive(fmt::format("efc_frictionloss[{}]", row), loss);
  }
  for (int row = 0; row < nefc;) row += type[row] == row_type::elliptic ? check_cone(sample, row, nefc) : 1;
}

}  // namespace truestep
