#include "harness/rollout/wiring.hpp"

#include "harness/stages/stage_data.hpp"
#include "truestep/contract.hpp"
#include "truestep/model.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The buffers of arrays that do not go by their own name. An empty one leaves the array out.
using Names = std::map<std::string, std::string>;

class Electrician {
 public:
  Electrician(Wiring& wiring, const Scenario& scenario, const Pipeline& pipeline)
      : wiring_(wiring), scenario_(scenario), pipeline_(pipeline), constants_(scenario.model) {
    constants_.merge(pick(scenario.start, {"nconmax", "njmax"}));
    constants_["most_iterations"] = scenario.start.at("iterations");
    constants_["solvers"] = filled(Type::int32, {}, 1 << scenario.setting("solver"));
    Arrays sample = scenario.model;
    sample.merge(pick(scenario.start, {"qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat"}));
    extents_ = extents_of(*find_stage("dynamics"), stack({sample}));
    extents_["contacts"] = scenario.setting("nconmax");
    extents_["rows"] = scenario.setting("njmax");
  }

  void wire(bool screened) {
    add_state();
    add_stage("dynamics");
    add_mass_stages();
    for (const char* stage : {"collision", "contact-sort", "rows"}) add_stage(stage);
    const Names of_solve = add_solve();
    if (pipeline_.variants.contains("noslip")) {
      add_stage("dual-build");
      add_option("noslip_islands", "noslip", "islands", 0);
      add_stage("noslip", {{"islands", "noslip_islands"}});
      add_stage("dual-finish");
    }
    add_stage("integrate");
    wiring_.buffers["watch"] = {Type::int32, {watch::words}};
    add_instrument("watch");
    if (screened) add_instrument("screen", of_solve);
  }

 private:
  void add_buffer(const std::string& name, const Array& filling) {
    wiring_.buffers[name] = {filling.type(), filling.shape(), filling};
  }

  // With the standard value, unless the stage's variant takes only another.
  void add_option(const std::string& buffer, const std::string& stage, const std::string& option, int standard) {
    Arrays call{{option, filled(Type::int32, {}, standard)}};
    pipeline_.variants.at(stage).abilities().adapt(call, option, standard);
    add_buffer(buffer, call.at(option));
  }

  void add_state() {
    for (const auto& [name, values] : scenario_.start) {
      if (!constants_.contains(name)) add_buffer(name, values);
    }
    for (const auto& [name, values] : pick(scenario_.initial_state(0), {"qpos", "qvel", "tree_asleep"})) {
      add_buffer(name, values);
      add_buffer(name + "_next", values);
      add_instrument(values.type() == Type::int32 ? "copy-integers" : "copy-reals",
                     {{"from", name + "_next"}, {"to", name}});
    }
    wiring_.buffers["qacc"] = wiring_.buffers["qacc_warmstart"] = {Type::float32, {extents_.at("nv")}};
    add_instrument("copy-reals", {{"from", "qacc"}, {"to", "qacc_warmstart"}});
  }

  // The later stages read the sparse factor, so dense blocks are converted.
  void add_mass_stages() {
    Names of_factor{{"breakdown", "mass_breakdown"}};
    const bool dense = pipeline_.variants.at("mass-factor").operand("qU") != nullptr;
    if (dense) of_factor.insert({{"qLD", "given_qLD"}, {"qLDiagInv", "given_qLDiagInv"}});
    add_stage("mass-factor", of_factor);
    if (dense) {
      wiring_.buffers["qLD"] = {Type::float32, {extents_.at("nC")}};
      wiring_.buffers["qLDiagInv"] = {Type::float32, {extents_.at("nv")}};
      add_instrument("sparse-factor");
    }
    Names of_solve{{"y", "qfrc_smooth"}, {"x", "qacc_smooth"}};
    if (pipeline_.variants.at("mass-solve").operand("qU") == nullptr) of_solve.insert({{"qU", ""}, {"tree_dense", ""}});
    add_stage("mass-solve", of_solve);
  }

  Names add_solve() {
    wiring_.buffers["dense"] = {Type::float32, {extents_.at("nv"), extents_.at("nv")}};
    add_instrument("dense-mass");
    for (const char* option : {"cg_rule", "stop_rule", "islands"}) add_option(option, "solve", option, 0);
    Names names{{"M", "dense"}};
    if (scenario_.setting("warmstart") == 0) names["qacc_warmstart"] = "qacc_smooth";
    if (scenario_.model.at("opt_cone").get(0) != elliptic_cones)
      names.insert({{"contact_mu", ""}, {"contact_friction", ""}});
    if (pipeline_.variants.contains("noslip")) {
      for (const std::string name : {"qacc", "efc_force", "qfrc_constraint"}) names[name] = name + "_primal";
    }
    add_stage("solve", names);
    return names;
  }

  // It sees every buffer.
  void add_instrument(const std::string& name, const Names& names = {}) {
    Link& link = wiring_.links.emplace_back(Link{nullptr, pipeline_.module.instrument(name), names, {}, constants_});
    for (const auto& [buffer, plan] : wiring_.buffers) link.inputs.try_emplace(buffer, buffer);
    std::erase_if(link.inputs, [](const auto& entry) { return entry.second.empty(); });
  }

  void add_stage(const std::string& name, const Names& names = {}) {
    Link link{find_stage(name), pipeline_.variants.at(name)};
    const auto buffer_of = [&](const std::string& array) { return names.contains(array) ? names.at(array) : array; };
    for (const Field& field : link.stage->inputs()) {
      if (field.constant && constants_.contains(field.name)) link.constants[field.name] = constants_.at(field.name);
      if (!field.constant && wiring_.buffers.contains(buffer_of(field.name)))
        link.inputs[field.name] = buffer_of(field.name);
    }
    for (const Field& field : link.stage->outputs()) {
      const truestep_operand* operand = link.variant.operand(field.name);
      if (operand == nullptr || (operand->flags & TRUESTEP_OPTIONAL) != 0) continue;
      const std::string buffer = link.outputs[field.name] = buffer_of(field.name);
      const Shape shape = shape_of(field, extents_);
      wiring_.buffers.try_emplace(
          buffer, BufferPlan{field.integer ? Type::int32 : Type::float32, {shape.begin() + 1, shape.end()}});
    }
    wiring_.links.push_back(std::move(link));
  }

  Wiring& wiring_;
  const Scenario& scenario_;
  const Pipeline& pipeline_;
  Arrays constants_;
  Extents extents_;
};

}  // namespace

Wiring::Wiring(const Scenario& scenario, const Pipeline& pipeline, bool screened) {
  Electrician(*this, scenario, pipeline).wire(screened);
}

}  // namespace truestep
