#include "harness/mujoco/library.hpp"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <array>

#include "harness/core/error.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

static_assert(joint_type::hinge == mjJNT_HINGE && shape::box == mjGEOM_BOX && equality_type::joint == mjEQ_JOINT);
static_assert(site_operands == mjOBJ_SITE && affine == mjGAIN_AFFINE && affine == mjBIAS_AFFINE);
static_assert(elliptic_cones == mjCONE_ELLIPTIC && integrator::implicitfast == mjINT_IMPLICITFAST &&
              fully_awake == -1 - mjMINAWAKE);
static_assert(row_type::dof_friction == mjCNSTR_FRICTION_DOF && row_type::elliptic == mjCNSTR_CONTACT_ELLIPTIC);
static_assert(equality_type::tendon == mjEQ_TENDON && wrap_kind::cylinder == mjWRAP_CYLINDER);
static_assert(transmission::body == mjTRN_BODY && activation::muscle == mjDYN_MUSCLE);
static_assert(muscle_curve == mjGAIN_MUSCLE && muscle_curve == mjBIAS_MUSCLE);
static_assert(sensor::magnetometer == mjSENS_MAGNETOMETER && sensor::joint_pos == mjSENS_JOINTPOS &&
              sensor::inside_site == mjSENS_INSIDESITE && sensor::contact == mjSENS_CONTACT);
static_assert(object::site == mjOBJ_SITE);
// An older release ends before the two velocities of a contact.
static_assert(mjNCONDATA == contact_field::count || mjNCONDATA == contact_field::linvel);
static_assert(solver::cg == mjSOL_CG && solver::newton == mjSOL_NEWTON);
static_assert(zone::quadratic == mjCNSTRSTATE_QUADRATIC && zone::cone == mjCNSTRSTATE_CONE);

[[noreturn]] void refuse_model(const std::string& reason, const char* loader) {
  throw InputError(
      "MuJoCo {} cannot load it: {}\n  if another release loads it, capture it with that one in Python, and use the "
      "file in its place:\n  truestep.capture(mujoco.MjModel.{}(...), \"model.h5\")",
      mj_versionString(), reason, loader);
}

template <class T>
Array copy_of(const T* values, const Shape& shape) {
  Array array(std::is_floating_point_v<T> ? Type::float64 : Type::int32, shape);
  for (std::size_t i = 0; i < array.size(); ++i) array.set(i, static_cast<double>(values[i]));
  return array;
}

Shape shape_of(std::int64_t rows, std::int64_t columns) { return columns == 1 ? Shape{rows} : Shape{rows, columns}; }

template <class T>
std::function<Array()> later_copy_of(const T* values, const Shape& shape) {
  return [=] { return copy_of(values, shape); };
}

// The macros are MuJoCo's own lists of its fields, so a new one is seen without a change here.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-function-size)
MujocoFields fields_of(const mjModel* m) {
  MujocoFields fields;
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(name) fields[#name] = later_copy_of(&m->name, {});
  MJMODEL_SIZES
  X(flg_gravcomp)
  X(flg_surfacevel)
  X(flg_adhesion)
#undef X
#define X(type, name, rows, columns) fields[#name] = later_copy_of(m->name, shape_of(m->rows, columns));
  MJMODEL_POINTERS
#undef X
#define X(type, name, size) fields["opt_" #name] = later_copy_of(&m->opt.name, {});
#define XVEC(type, name, size) fields["opt_" #name] = later_copy_of(m->opt.name, {size});
  MJOPTION_FIELDS
#undef XVEC
#undef X
  fields["stat_meaninertia"] = later_copy_of(&m->stat.meaninertia, {});
  return fields;
}

MujocoFields fields_of(const mjModel* m, const mjData* d) {
  MujocoFields fields;
#undef MJ_M
#undef MJ_D
#define MJ_M(count) m->count
#define MJ_D(count) d->count
#define X(type, name, rows, columns) fields[#name] = [=] { return copy_of(d->name, shape_of(m->rows, columns)); };
  MJDATA_POINTERS
#undef X
#define X(type, name, rows, columns) fields[#name] = [=] { return copy_of(d->name, shape_of(rows, columns)); };
  MJDATA_ARENA_POINTERS_SOLVER
#undef X
  return fields;
}
// NOLINTEND(bugprone-macro-parentheses,readability-function-size)

template <class Member>
std::function<Array()> of_contacts(const mjData& data, Member mjContact::*member) {
  return [&data, member] {
    using Value = std::remove_extent_t<Member>;
    constexpr std::int64_t width = std::max<std::int64_t>(std::extent_v<Member>, 1);
    std::vector<Value> values;
    for (int id = 0; id < data.ncon; ++id) {
      const auto* first = reinterpret_cast<const Value*>(&(data.contact[id].*member));
      values.insert(values.end(), first, first + width);
    }
    return copy_of(values.data(), shape_of(data.ncon, width));
  };
}

std::function<Array()> any_warning(const mjData& data, std::vector<int> kinds) {
  return [&data, kinds = std::move(kinds)] {
    const bool warned = std::ranges::any_of(kinds, [&](int kind) { return data.warning[kind].number > 0; });
    return filled(Type::int32, {}, warned ? 1 : 0);
  };
}

const mjModel& compiled_plain_model() {
  static const ModelPointer model = [] {
    const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(mj_parseXMLString(plain_model, nullptr, nullptr, 0),
                                                                 mj_deleteSpec);
    return ModelPointer(mj_compile(spec.get(), nullptr), mj_deleteModel);
  }();
  return *model;
}

std::map<std::string, std::vector<std::string>> names_in(const mjModel& model) {
  std::map<std::string, std::vector<std::string>> all;
  for (const auto& [kind, type, count] :
       {std::tuple("body", mjOBJ_BODY, model.nbody), std::tuple("joint", mjOBJ_JOINT, model.njnt),
        std::tuple("geom", mjOBJ_GEOM, model.ngeom), std::tuple("equality", mjOBJ_EQUALITY, model.neq),
        std::tuple("tendon", mjOBJ_TENDON, model.ntendon), std::tuple("actuator", mjOBJ_ACTUATOR, model.nactuator),
        std::tuple("sensor", mjOBJ_SENSOR, model.nsensor)}) {
    std::vector<std::string>& names = all[kind];
    for (int id = 0; id < count; ++id) {
      const char* name = mj_id2name(&model, type, id);
      names.emplace_back(name != nullptr ? name : "");
    }
  }
  return all;
}

}  // namespace

ModelPointer load_model(const fs::path& given) {
  // MuJoCo looks for some assets of an included file only from an absolute path.
  const fs::path path = fs::absolute(given);
  const std::string extension = extension_of(path);
  if (extension == ".mjb") {
    mjModel* model = mj_loadModel(path.c_str(), nullptr);
    if (model == nullptr) refuse_model("it is damaged, or another release has saved it", "from_binary_path");
    return {model, mj_deleteModel};
  }
  std::array<char, 2048> error{};
  // mj_parse goes by the extension, and the XML reader by the content.
  const bool archive = extension == ".mjz" || extension == ".zip" || extension.starts_with(".usd");
  const std::unique_ptr<mjVFS, void (*)(mjVFS*)> files(new mjVFS, [](mjVFS* vfs) {
    mj_deleteVFS(vfs);
    delete vfs;
  });
  mj_defaultVFS(files.get());
  const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
      archive ? mj_parse(path.c_str(), nullptr, files.get(), error.data(), error.size())
              : mj_parseXML(path.c_str(), files.get(), error.data(), error.size()),
      mj_deleteSpec);
  mjModel* model = spec ? mj_compile(spec.get(), files.get()) : nullptr;
  if (model != nullptr) return {model, mj_deleteModel};
  std::string reason = spec ? mjs_getError(spec.get()) : error.data();
  reason.erase(reason.find_last_not_of(" \n") + 1);
  refuse_model(reason, "from_xml_path");
}

CompiledModel compiled_model(const mjModel& model) {
  return {mj_versionString(), fields_of(&model), fields_of(&compiled_plain_model())};
}

MujocoData data_reader(const mjModel& model, const mjData& data) {
  MujocoFields fields = fields_of(&model, &data);
  fields.insert({{"ncon", later_copy_of(&data.ncon, {})},
                 {"nefc", later_copy_of(&data.nefc, {})},
                 {"contact_geom", of_contacts(data, &mjContact::geom)},
                 {"contact_dim", of_contacts(data, &mjContact::dim)},
                 {"contact_dist", of_contacts(data, &mjContact::dist)},
                 {"contact_pos", of_contacts(data, &mjContact::pos)},
                 {"contact_frame", of_contacts(data, &mjContact::frame)},
                 {"contact_includemargin", of_contacts(data, &mjContact::includemargin)},
                 {"contact_friction", of_contacts(data, &mjContact::friction)},
                 {"contact_solref", of_contacts(data, &mjContact::solref)},
                 {"contact_solreffriction", of_contacts(data, &mjContact::solreffriction)},
                 {"contact_solimp", of_contacts(data, &mjContact::solimp)},
                 {"contact_mu", of_contacts(data, &mjContact::mu)},
                 {"contact_efc_address", of_contacts(data, &mjContact::efc_address)},
                 {"contacts_full", any_warning(data, {mjWARN_CONTACTFULL})},
                 {"rows_full", any_warning(data, {mjWARN_CNSTRFULL})},
                 {"unstable", any_warning(data, {mjWARN_BADQPOS, mjWARN_BADQVEL, mjWARN_BADQACC})}});
  return [all = std::move(fields)](const std::string& name) { return all.at(name)(); };
}

Mujoco linked_mujoco(const mjModel& model, mjData& data) {
  const std::shared_ptr<mjModel> newton(mj_copyModel(nullptr, &model), mj_deleteModel);
  newton->opt.solver = mjSOL_NEWTON;
  newton->opt.noslip_iterations = 0;
  newton->opt.disableflags |= mjDSBL_WARMSTART;
  const std::shared_ptr<mjData> copy(mj_makeData(&model), mj_deleteData);
  return {.model = compiled_model(model),
          .names = names_in(model),
          // Without a keyframe this is a plain reset.
          .reset = [&] { mj_resetDataKeyframe(&model, &data, 0); },
          .set_controls = [&](const Array& controls) { std::ranges::copy(controls.values<double>(), data.ctrl); },
          .step = [&] { mj_step(&model, &data); },
          .read = data_reader(model, data),
          .forward =
              [&model, &data, newton, copy](std::optional<int> iterations) {
                mj_copyData(copy.get(), &model, &data);
                newton->opt.iterations = iterations.value_or(0);
                mj_forward(iterations ? newton.get() : &model, copy.get());
                return data_reader(model, *copy);
              }};
}

}  // namespace truestep
