#include "harness/reduce/mismatches.hpp"

#include "harness/core/error.hpp"
#include "harness/step/sensors.hpp"
#include "reference/collision/convex.hpp"

namespace truestep {
namespace {

// The compiler normalises and turns values that float32 has rounded.
constexpr double same_share = 1e-5, same_derived_share = 1e-3;

constexpr const char* derived_arrays =
    "body_subtreemass body_invweight0 dof_invweight0 dof_M0 dof_length tendon_length0 tendon_invweight0 actuator_acc0";
// These change no truth, or follow from which features the model has.
constexpr const char* idle_arrays = "rules dof_simplenum geom_dataid geom_solmix actuator_trnid";

class ModelComparison {
 public:
  ModelComparison(const Arrays& wanted, const Arrays& compiled)
      : wanted_(wanted), compiled_(compiled), a_(wanted), b_(compiled) {}

  Mismatches run() {
    for (const auto& [name, values] : wanted_) {
      if (step::has_word(idle_arrays, name) || is_sensor_array(name) || name.starts_with("hull_")) continue;
      if (compiled_.contains(name) && compiled_.at(name).shape() == values.shape()) {
        compare(name, values, compiled_.at(name));
      } else if (!is_of_sensors_alone(name, values)) {
        found_.given.push_back(name + " has no like in the compiled model");
      }
    }
    for (int geom = 0; geom < a_->ngeom && found_.given.empty(); ++geom) {
      if (a_->geom_type[geom] == shape::mesh && has_shape(*a_, geom)) compare_hull(geom);
      if (!reference::follows(*a_, rule::equal_solmix) && a_->geom_solmix[geom] != a_->geom_solmix[0])
        found_.given.push_back(
            fmt::format("geom_solmix[{}] is {}, and this MuJoCo has no solmix", geom, a_->geom_solmix[geom]));
    }
    return found_;
  }

 private:
  // The sensors that were left out take their sites and lengths with them, and a polynomial of zeros is none.
  [[nodiscard]] bool is_of_sensors_alone(const std::string& name, const Array& values) const {
    const std::string& axis = find_model_field(name)->axes.empty() ? name : find_model_field(name)->axes.front();
    return !has_nonzero(values) || (a_->nsensor > 0 && step::has_word("nsite ntrn nJtrn", axis));
  }

  // Whether no step reads this row.
  [[nodiscard]] bool is_idle(const std::string& name, int row) const {
    if (name.starts_with("geom_")) {
      const int type = a_->geom_type[row];
      const bool of_frame = step::has_word("geom_pos geom_quat geom_size", name);
      return !has_shape(*a_, row) || (type == shape::mesh && of_frame) || (type == shape::plane && name == "geom_size");
    }
    if (const std::string flag = name.substr(0, name.size() - 5) + "limited";
        name.ends_with("range") && wanted_.contains(flag))
      return wanted_.at(flag).get(row) == 0;
    if (name == "jnt_axis") return a_->jnt_type[row] < joint_type::slide;
    if (name == "eq_active0") return (a_->eq_active0[row] != 0) == (b_->eq_active0[row] != 0);
    return name.starts_with("body_") && row == 0;
  }

  void compare(const std::string& name, const Array& wanted, const Array& compiled) {
    const bool is_derived = step::has_word(derived_arrays, name);
    const std::size_t width = wanted.shape().size() > 1 ? wanted.extent(1) : 1;
    for (std::size_t first = 0; first < wanted.size(); first += width) {
      if (is_idle(name, static_cast<int>(first / width))) continue;
      double size = step::has_word("qpos0 qpos_spring eq_data hfield_data", name) ? 1 : 0;
      for (std::size_t i = first; i < first + width; ++i) size = std::max(size, std::abs(wanted.get(i)));
      for (std::size_t i = first; i < first + width; ++i) {
        const double allowed =
            wanted.type() == Type::int32 ? 0 : (is_derived ? same_derived_share : same_share) * size + 1e-12;
        if (!(std::abs(wanted.get(i) - compiled.get(i)) > allowed)) continue;
        (is_derived ? found_.derived : found_.given)
            .push_back(fmt::format("{}{} is {:.6g}, and compiles to {:.6g}", name, wanted.position(i), wanted.get(i),
                                   compiled.get(i)));
        return;
      }
    }
  }

  // The compiler gives a hull another frame, so its reach in some directions is compared.
  void compare_hull(int geom) {
    const auto placed = [&](const reference::StepModel& m) {
      return reference::convex_of_geom(m, geom, reference::Point::load(m.geom_pos, geom),
                                       matrix_of(reference::Quat<double>::load(m.geom_quat, geom)));
    };
    const reference::Convex wanted = placed(*a_);
    const reference::Convex compiled = placed(*b_);
    for (int corner = 0; corner < 8; ++corner) {
      const reference::Point n =
          unit(reference::Point{{(corner & 1) - 0.5, (corner >> 1 & 1) - 0.5, (corner >> 2) - 0.5}});
      if (std::abs(wanted.support(n) - compiled.support(n)) <= same_share * (wanted.extent() + length(wanted.centre)))
        continue;
      return found_.given.push_back(fmt::format("the hull of geom {} compiles to another", geom));
    }
  }

  const Arrays &wanted_, &compiled_;
  const ModelView a_, b_;
  Mismatches found_;
};

}  // namespace

bool has_shape(const reference::StepModel& m, int geom) {
  const int type = m.geom_type[geom];
  if (type == shape::mesh) return m.nmesh > 0 && m.geom_dataid[geom] >= 0 && m.hull_vertnum[m.geom_dataid[geom]] > 0;
  if (type == shape::hfield) return m.nhfield > 0;
  // A model without geoms has a plane of no size that collides with nothing.
  return type < shape::mesh &&
         (type != shape::plane || (m.geom_contype[geom] | m.geom_conaffinity[geom]) != 0 || m.npair > 0);
}

Mismatches compare_models(const Arrays& wanted, const Arrays& compiled) {
  return ModelComparison(wanted, compiled).run();
}

}  // namespace truestep
