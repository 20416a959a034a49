#include "harness/steppers/wiring.hpp"

#include <utility>

#include "harness/core/poison.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/dialects.hpp"
#include "harness/steppers/packed_rows.hpp"
#include "truestep/contract.hpp"
#include "truestep/model.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The buffers of arrays that do not go by their own name. An empty one leaves the array out.
using Names = std::map<std::string, std::string>;

// A variant that writes dense blocks gives its factor under this prefix, and an instrument makes the sparse one of it.
const std::string given_prefix = "given_";

// As gpu/instruments/outputs.cpp takes them.
Link link_on_outputs(const Variant& instrument, const std::vector<std::string>& outputs, const Names& others,
                     int slot) {
  Link link{nullptr, instrument, others, {}, {{"slot", filled(Type::int32, {}, slot)}}};
  for (std::size_t i = 0; i < outputs.size(); ++i) link.inputs[fmt::format("own/{}/{}", i, outputs[i])] = outputs[i];
  return link;
}

class WiringBuilder {
 public:
  WiringBuilder(Wiring& wiring, const Scenario& scenario, const Pipeline& pipeline, std::int64_t first_world)
      : wiring_(wiring),
        scenario_(scenario),
        pipeline_(pipeline),
        first_world_(first_world),
        constants_(scenario.model),
        stages_(stages_of_step(scenario.has_noslip(), scenario.has_sensors())) {
    constants_.merge(pick(scenario.start, {"nconmax", "njmax"}));
    constants_["most_iterations"] = scenario.start.at("iterations");
    constants_["solvers"] = filled(Type::int32, {}, 1 << scenario.setting("solver"));
    extents_ = scenario.extents();
    extents_.merge(extents_of_forest(scenario.model));
    extents_["samples"] = 1;
  }

  void wire(Probes probes) {
    add_state();
    if (!probes.dense_rows && !probes.stage_hashes && may_pack_rows()) add_packed_rows();
    const Stage* early = scenario_.has_adhesion() ? add_contacts_for_adhesion() : nullptr;
    Names screened;
    for (const Stage* stage : stages_) {
      if (stage == early) continue;
      const Names names = add_stage(*stage);
      if (stage->is(step::iterative)) screened = names;
    }
    std::ranges::sort(wiring_.segments, {}, [&](const Segment& one) { return std::ranges::find(stages_, one.stage); });
    wiring_.buffers["watch"] = {Type::int32, {watch::words}};
    add_instrument("watch");
    if (probes.screen) add_instrument("screen", screened);
    if (probes.stage_hashes) add_stage_hashes();
  }

 private:
  void add_buffer(const std::string& name, const Array& filling) {
    wiring_.buffers[name] = {filling.type(), filling.shape(), filling};
  }

  void add_buffer(const std::string& name, const Field& field) {
    const Shape shape = shape_of(field, extents_);
    wiring_.buffers.try_emplace(name, BufferPlan{field.type(), {shape.begin() + 1, shape.end()}});
  }

  [[nodiscard]] bool may_pack_rows() const {
    const auto takes_them = [&](const Stage* stage) {
      const truestep_operand* operand = pipeline_.variants.at(stage->name()).operand("efc_J");
      const bool has_rows = stage->takes("efc_J") || std::ranges::count(stage->outputs(), "efc_J", &Field::array) > 0;
      return !has_rows || (operand != nullptr && (operand->flags & TRUESTEP_PACKABLE) != 0);
    };
    // A nudge counts the entries of the dense form.
    return !pipeline_.nudge && packed_width(scenario_.model) > 0 && !has_rows_of_tendons(scenario_.model) &&
           std::ranges::all_of(stages_, takes_them);
  }

  void add_packed_rows() {
    const BufferPlan entries{Type::float32, {extents_.at("rows"), packed_width(scenario_.model)}};
    wiring_.buffers["efc_J"] = entries;
    if (scenario_.has_noslip()) wiring_.buffers["efc_A"] = entries;
    wiring_.buffers[Wiring::spans] = {Type::int32, {extents_.at("rows"), 4}};
  }

  // The stepper fills in each world's own state.
  void add_state() {
    for (const auto& [name, values] : scenario_.start) {
      if (!constants_.contains(name)) add_buffer(name, values);
    }
    const Arrays state = scenario_.initial_state(0);
    for (const step::State& row : step::state) {
      if (!state.contains(row.name)) continue;
      add_buffer(row.name, field_named(row.name));
      if (row.carried_from != nullptr) add_buffer(row.carried_from, field_named(row.name));
    }
    add_instrument("take-state");
  }

  // `dynamics` runs a first time for the frames alone. Its second run gives the same ones, and is the one that is
  // shown.
  const Stage* add_contacts_for_adhesion() {
    add_stage(*find_stage("dynamics"));
    wiring_.segments.clear();
    add_stage(*find_stage("collision"));
    return wiring_.segments.back().stage;
  }

  // Every buffer is among its inputs.
  void add_instrument(const std::string& name, const Names& names = {}) {
    Link& link = wiring_.links.emplace_back(Link{nullptr, pipeline_.module.instrument(name), names, {}, constants_});
    for (const auto& [buffer, plan] : wiring_.buffers) link.inputs.try_emplace(buffer, buffer);
    std::erase_if(link.inputs, [](const auto& entry) { return entry.second.empty(); });
  }

  [[nodiscard]] std::string buffer_of_input(const Field& field, const Variant& variant) const {
    if (field.array == "qacc_warmstart" && scenario_.setting("warmstart") == 0) return "qacc_smooth";
    const bool of_cones = field.array == "contact_mu" || field.array == "contact_friction";
    if (of_cones && field.optional && scenario_.model.at("opt_cone").get(0) != elliptic_cones) return "";
    const bool of_blocks = field.array == "qU" || field.array == "tree_dense";
    return of_blocks && variant.operand("qU") == nullptr ? "" : field.array;
  }

  [[nodiscard]] std::string buffer_of_output(const Field& field, const Stage& stage, const Variant& variant) const {
    const auto writes_it = [&](const Stage* later) {
      return std::ranges::count(later->outputs(), field.array, &Field::array) > 0;
    };
    if (std::any_of(std::ranges::find(stages_, &stage) + 1, stages_.end(), writes_it)) return field.array + "_primal";
    const bool of_factor = field.array == "qLD" || field.array == "qLDiagInv";
    return of_factor && variant.operand("qU") != nullptr ? given_prefix + field.array : field.array;
  }

  // Adds what no earlier stage writes: the dense form of M with its traces, and each option at a value that the variant
  // takes.
  void provide(const Field& field, const Variant& variant) {
    if (wiring_.buffers.contains(field.array)) return;
    if (field.option) {
      Arrays call{{field.name, Array(Type::int32, {})}};
      variant.abilities().adapt(call, field.name, 0);
      add_buffer(field.array, call.at(field.name));
    }
    if (field.array != "dense_M") return;
    add_buffer(field.array, field);
    wiring_.links.push_back(
        {nullptr, pipeline_.module.instrument("dense-mass"), {{"M", "M"}}, {{"dense_M", "dense_M"}}, constants_});
    if ((rules_of(scenario_.model) & rule::trace_scale) == 0) return;
    add_buffer("tree_inertia", field_named("tree_inertia"));
    wiring_.links.push_back({nullptr,
                             pipeline_.module.instrument("inertia-traces"),
                             {{"M", "M"}},
                             {{"tree_inertia", "tree_inertia"}, {"meaninertia", "meaninertia"}},
                             constants_});
  }

  // The later stages read the sparse factor.
  void convert_dense_blocks(Segment& segment) {
    // The judge wants to see that the slots of dense trees are left alone.
    if (wiring_.buffers.contains(given_prefix + "qLD")) {
      add_buffer(given_prefix + "qLD", Array(Type::float32, {extents_.at("nC")}));
      poison(wiring_.buffers[given_prefix + "qLD"].filling.bytes(), Poison::output);
    }
    for (const char* name : {"qLD", "qLDiagInv"}) add_buffer(name, field_named(name));
    add_instrument("sparse-factor");
    segment.outputs.insert(segment.outputs.begin(), {"qLD", "qLDiagInv"});
  }

  // Returns the buffer of each of the stage's arrays.
  Names add_stage(const Stage& stage) {
    Link link{&stage, pipeline_.variants.at(stage.name())};
    Segment segment{&stage, wiring_.links.size(), 0, 0, {}};
    Names names;
    for (const Field& field : stage.inputs()) {
      if (field.constant) {
        if (constants_.contains(field.name)) link.constants[field.name] = constants_.at(field.name);
        continue;
      }
      provide(field, link.variant);
      const std::string buffer = buffer_of_input(field, link.variant);
      if (wiring_.buffers.contains(buffer)) link.inputs[field.name] = buffer;
      names[field.name] = wiring_.buffers.contains(buffer) ? buffer : "";
    }
    for (const Field& field : stage.outputs()) {
      const truestep_operand* operand = link.variant.operand(field.name);
      if (operand != nullptr && operand->starts_as != nullptr)
        throw InputError("{} writes {} in place, which a pipeline does not provide for", link.variant.name(),
                         field.name);
      if (operand == nullptr || (operand->flags & TRUESTEP_OPTIONAL) != 0 || is_absent(field, extents_)) continue;
      const std::string buffer = buffer_of_output(field, stage, link.variant);
      link.outputs[field.name] = buffer;
      names[field.name] = buffer;
      segment.outputs.push_back(buffer);
      add_buffer(buffer, field);
    }
    for (auto* bindings : {&link.inputs, &link.outputs}) {
      if (wiring_.has_packed_rows() && bindings->contains("efc_J")) (*bindings)[Wiring::spans] = Wiring::spans;
    }
    segment.own = wiring_.links.size();
    wiring_.links.push_back(link);
    if (pipeline_.nudge && pipeline_.nudge->stage == stage.name()) add_nudge(*pipeline_.nudge);
    if (link.outputs.contains("qU")) convert_dense_blocks(segment);
    segment.end = wiring_.links.size();
    wiring_.segments.push_back(segment);
    return names;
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
                      {"onset", filled(Type::int32, {}, nudge.step * scenario_.evaluations())},
                      {"amount", filled(Type::float32, {}, nudge.by)}};
    wiring_.links.push_back(std::move(link));
  }

  void add_stage_hashes() {
    wiring_.buffers["stage_hashes"] = {Type::int32, {2 * std::ssize(wiring_.segments)}};
    for (int slot = 0; slot < std::ssize(wiring_.segments); ++slot) {
      std::vector<std::string> outputs = wiring_.segments[slot].outputs;
      std::erase_if(outputs, [](const std::string& buffer) {
        return field_named(buffer).unhashed || buffer.starts_with(given_prefix);
      });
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
  std::vector<const Stage*> stages_;
  Extents extents_;
};

}  // namespace

Wiring::Wiring(const Scenario& scenario, const Pipeline& pipeline, Probes probes, std::int64_t first_world) {
  WiringBuilder(*this, scenario, pipeline, first_world).wire(probes);
}

void Wiring::follow(const Wiring& leader, const Module& module) {
  const auto borrowed = [](const std::string& buffer) { return std::string(of_leader) + buffer; };
  const std::vector<Link> all = std::exchange(links, {});
  for (std::size_t number = 0; number < segments.size(); ++number) {
    Segment& segment = segments[number];
    const auto is_own = [&](const std::string& buffer) {
      return !leader.buffers.contains(buffer) || field_named(buffer).option ||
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
      return !leader.buffers.contains(buffer) || buffer.starts_with(given_prefix);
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
  buffers.erase("dense_M");
  buffers["scores"] = {Type::float32, {std::ssize(compared)}};
}

}  // namespace truestep
