#include "harness/rollout/wiring.hpp"

#include <set>
#include <utility>

#include "harness/core/poison.hpp"
#include "harness/stages/stage_data.hpp"
#include "truestep/contract.hpp"
#include "truestep/model.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The buffers of arrays that do not go by their own name. An empty one leaves the array out.
using Names = std::map<std::string, std::string>;

// A variant may take other values of these than its neighbour in another pipeline.
const std::set<std::string> own_options{"solver", "cg_rule", "stop_rule", "islands", "noslip_islands"};

// Only some variants of a stage write these, so they stay out of its hash.
const std::set<std::string> private_outputs{"qU", "tree_dense", "given_qLD", "given_qLDiagInv", "driver"};

// As gpu/instruments/outputs.cpp takes them.
Link link_on_outputs(const Variant& instrument, const std::vector<std::string>& outputs, const Names& others,
                     int slot) {
  Link link{nullptr, instrument, others, {}, {{"slot", filled(Type::int32, {}, slot)}}};
  for (std::size_t i = 0; i < outputs.size(); ++i) link.inputs[fmt::format("own/{}/{}", i, outputs[i])] = outputs[i];
  return link;
}

class Electrician {
 public:
  Electrician(Wiring& wiring, const Scenario& scenario, const Pipeline& pipeline, std::int64_t first_world)
      : wiring_(wiring),
        scenario_(scenario),
        pipeline_(pipeline),
        first_world_(first_world),
        constants_(scenario.model) {
    constants_.merge(pick(scenario.start, {"nconmax", "njmax"}));
    constants_["most_iterations"] = scenario.start.at("iterations");
    constants_["solvers"] = filled(Type::int32, {}, 1 << scenario.setting("solver"));
    Arrays sample = scenario.model;
    sample.merge(pick(scenario.start, {"qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat"}));
    extents_ = extents_of(*find_stage("dynamics"), stack({sample}));
    extents_["contacts"] = scenario.setting("nconmax");
    extents_["rows"] = scenario.setting("njmax");
  }

  void wire(Probes probes) {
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
    if (probes.screen) add_instrument("screen", of_solve);
    if (probes.stage_hashes) add_stage_hashes();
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
    }
    wiring_.buffers["qacc"] = wiring_.buffers["qacc_warmstart"] = {Type::float32, {extents_.at("nv")}};
    add_instrument("take-state");
  }

  // The later stages read the sparse factor, so dense blocks are converted.
  void add_mass_stages() {
    Names of_factor{{"breakdown", "mass_breakdown"}};
    const bool dense = pipeline_.variants.at("mass-factor").operand("qU") != nullptr;
    if (dense) of_factor.insert({{"qLD", "given_qLD"}, {"qLDiagInv", "given_qLDiagInv"}});
    add_stage("mass-factor", of_factor);
    if (dense) {
      // The judge wants to see that the slots of dense trees are left alone.
      if (wiring_.buffers.contains("given_qLD")) {
        add_buffer("given_qLD", Array(Type::float32, {extents_.at("nC")}));
        poison(wiring_.buffers["given_qLD"].filling.bytes(), Poison::output);
      }
      wiring_.buffers["qLD"] = {Type::float32, {extents_.at("nC")}};
      wiring_.buffers["qLDiagInv"] = {Type::float32, {extents_.at("nv")}};
      add_instrument("sparse-factor");
      Segment& segment = wiring_.segments.back();
      segment.outputs.insert(segment.outputs.begin(), {"qLD", "qLDiagInv"});
      ++segment.end;
    }
    Names of_solve{{"y", "qfrc_smooth"}, {"x", "qacc_smooth"}};
    if (pipeline_.variants.at("mass-solve").operand("qU") == nullptr) of_solve.insert({{"qU", ""}, {"tree_dense", ""}});
    add_stage("mass-solve", of_solve);
  }

  Names add_solve() {
    wiring_.buffers["dense"] = {Type::float32, {extents_.at("nv"), extents_.at("nv")}};
    wiring_.links.push_back(
        {nullptr, pipeline_.module.instrument("dense-mass"), {{"M", "M"}}, {{"dense", "dense"}}, constants_});
    for (const char* option : {"cg_rule", "stop_rule", "islands"}) add_option(option, "solve", option, 0);
    Names names{{"M", "dense"}};
    if (scenario_.setting("warmstart") == 0) names["qacc_warmstart"] = "qacc_smooth";
    if (scenario_.model.at("opt_cone").get(0) != elliptic_cones)
      names.insert({{"contact_mu", ""}, {"contact_friction", ""}});
    if (pipeline_.variants.contains("noslip")) {
      for (const std::string name : {"qacc", "efc_force", "qfrc_constraint"}) names[name] = name + "_primal";
    }
    add_stage("solve", names);
    --wiring_.segments.back().first;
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
    Segment segment{link.stage, wiring_.links.size(), wiring_.links.size(), 0, {}};
    const auto buffer_of = [&](const std::string& array) { return names.contains(array) ? names.at(array) : array; };
    for (const Field& field : link.stage->inputs()) {
      if (field.constant && constants_.contains(field.name)) link.constants[field.name] = constants_.at(field.name);
      if (!field.constant && wiring_.buffers.contains(buffer_of(field.name)))
        link.inputs[field.name] = buffer_of(field.name);
    }
    for (const Field& field : link.stage->outputs()) {
      const truestep_operand* operand = link.variant.operand(field.name);
      if (operand != nullptr && operand->starts_as != nullptr)
        throw InputError("{} writes {} in place, which a pipeline does not provide for", link.variant.name(),
                         field.name);
      if (operand == nullptr || (operand->flags & TRUESTEP_OPTIONAL) != 0) continue;
      const std::string buffer = link.outputs[field.name] = buffer_of(field.name);
      segment.outputs.push_back(buffer);
      const Shape shape = shape_of(field, extents_);
      wiring_.buffers.try_emplace(
          buffer, BufferPlan{field.integer ? Type::int32 : Type::float32, {shape.begin() + 1, shape.end()}});
    }
    wiring_.links.push_back(std::move(link));
    if (pipeline_.nudge && pipeline_.nudge->stage == name) add_nudge(*pipeline_.nudge);
    segment.end = wiring_.links.size();
    wiring_.segments.push_back(segment);
  }

  void add_nudge(const Nudge& nudge) {
    const Link& victim = wiring_.links.back();
    if (!victim.outputs.contains(nudge.output))
      throw InputError("the nudge is in '{}', which {} does not write", nudge.output, victim.variant.name());
    const std::string buffer = victim.outputs.at(nudge.output);
    const BufferPlan& plan = wiring_.buffers.at(buffer);
    const auto entries = static_cast<int>(Array(plan.type, plan.shape).size()) - (plan.type == Type::int32 ? 1 : 0);
    if (nudge.entry < 0 || nudge.entry >= entries)
      throw InputError("the nudge is in entry {}, and {} has {} to nudge", nudge.entry, nudge.output, entries);
    Link link = link_on_outputs(pipeline_.module.instrument("nudge"), {buffer}, {}, 0);
    const auto world = std::clamp<std::int64_t>(nudge.world - first_world_, -1, limit::worlds);
    link.constants = {{"world", filled(Type::int32, {}, world)},
                      {"entry", filled(Type::int32, {}, nudge.entry)},
                      {"onset", filled(Type::int32, {}, nudge.step)},
                      {"amount", filled(Type::float32, {}, nudge.by)}};
    wiring_.links.push_back(std::move(link));
  }

  void add_stage_hashes() {
    wiring_.buffers["stage_hashes"] = {Type::int32, {2 * std::ssize(wiring_.segments)}};
    for (int slot = 0; slot < std::ssize(wiring_.segments); ++slot) {
      std::vector<std::string> outputs = wiring_.segments[slot].outputs;
      std::erase_if(outputs, [](const std::string& buffer) { return private_outputs.contains(buffer); });
      wiring_.links.push_back(link_on_outputs(pipeline_.module.instrument("hash"), outputs,
                                              {{"stage_hashes", "stage_hashes"}, {"nefc", "nefc"}, {"ncon", "ncon"}},
                                              slot));
    }
  }

  Wiring& wiring_;
  const Scenario& scenario_;
  const Pipeline& pipeline_;
  std::int64_t first_world_;
  Arrays constants_;
  Extents extents_;
};

}  // namespace

Wiring::Wiring(const Scenario& scenario, const Pipeline& pipeline, Probes probes, std::int64_t first_world) {
  Electrician(*this, scenario, pipeline, first_world).wire(probes);
}

void Wiring::follow(const Wiring& leader, const Module& module) {
  const auto borrowed = [](const std::string& buffer) { return std::string(of_leader) + buffer; };
  const std::vector<Link> all = std::exchange(links, {});
  for (std::size_t number = 0; number < segments.size(); ++number) {
    Segment& segment = segments[number];
    const auto is_own = [&](const std::string& buffer) {
      return !leader.buffers.contains(buffer) || own_options.contains(buffer) ||
             std::ranges::count(segment.outputs, buffer) > 0;
    };
    const std::size_t first = links.size();
    // The leader has made whatever the links before the stage's own would.
    for (std::size_t index = segment.own; index < segment.end; ++index) {
      for (auto& [name, buffer] : links.emplace_back(all[index]).inputs) {
        if (!is_own(buffer)) buffer = borrowed(buffer);
      }
    }
    segment.first = segment.own = first;
    segment.end = links.size();

    std::vector<std::string> shared = segment.outputs;
    std::erase_if(shared, [&](const std::string& buffer) {
      return !leader.buffers.contains(buffer) || buffer.starts_with("given_");
    });
    Link comparison = link_on_outputs(module.instrument("compare"), {},
                                      {{"scores", "scores"}, {"nefc", borrowed("nefc")}, {"ncon", borrowed("ncon")}},
                                      static_cast<int>(compared.size()));
    for (std::size_t i = 0; i < shared.size(); ++i) {
      comparison.inputs[fmt::format("own/{}/{}", i, shared[i])] = borrowed(shared[i]);
      comparison.inputs[fmt::format("other/{}/{}", i, shared[i])] = shared[i];
      compared.push_back({number, shared[i]});
    }
    links.push_back(std::move(comparison));
  }
  buffers.erase("dense");
  buffers["scores"] = {Type::float32, {std::ssize(compared)}};
}

}  // namespace truestep
