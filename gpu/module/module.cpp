// Presents the registered variants through the C ABI.
#include <cstring>
#include <deque>
#include <mutex>
#include <numeric>

#include "gpu/module/fault_catalogue.hpp"
#include "gpu/module/foreign.hpp"
#include "gpu/module/profile.hpp"
#include "gpu/module/registry.hpp"
#include "gpu/simt/runtime.hpp"

namespace truestep::gpu {
namespace {

using simt::guarded;

struct Instance {
  const Variant* variant;
  Settings settings;
  Keepsakes keepsakes{};
  std::size_t workspace_bytes = 0;
  int resets = 0;
};

Fault find_fault(const char* name) {
  if (name == nullptr) return Fault::none;
  for (const FaultEntry& entry : fault_catalogue) {
    if (faults_built_in && std::strcmp(entry.name, name) == 0) return entry.fault;
  }
  throw std::runtime_error(std::string("this module cannot plant the fault '") + name + "'");
}

Instance plan(const truestep_variant& described, const truestep_problem& problem, bool for_use = false) {
  Instance instance{.variant = static_cast<const Variant*>(described.context),
                    .settings = {.worlds = static_cast<int>(problem.worlds),
                                 .precision = problem.precision,
                                 .shared_bytes = static_cast<std::size_t>(problem.shared_bytes),
                                 .fault = find_fault(problem.fault)},
                    .keepsakes = {.on_device = for_use}};
  for (int i = 0; i < described.tunable_count; ++i)
    tune(instance.settings, instance.variant->tunables[i], problem.tunables[i]);
  for (int i = 0; i < problem.constant_count; ++i) {
    const truestep_array& constant = *problem.constants[i];
    if (constant.type == TRUESTEP_FLOAT64) throw std::runtime_error(std::string(constant.name) + " should be float32");
    std::vector<std::int32_t>& words = instance.settings.constants[constant.name];
    words.resize(std::accumulate(constant.shape, constant.shape + constant.rank, std::int64_t{1}, std::multiplies()));
    std::memcpy(words.data(), constant.data, words.size() * sizeof(std::int32_t));
  }
  const truestep_call shapes{
      .struct_size = sizeof(truestep_call), .array_count = problem.array_count, .arrays = problem.arrays};
  Call dry_run(instance.settings, instance.keepsakes, shapes, true);
  run_variant(*instance.variant, dry_run, problem.precision);
  instance.workspace_bytes = dry_run.workspace_taken();
  return instance;
}

// Any other failure is left for `create` to report, so that it cannot pass for a skip.
const char* declines(const truestep_variant* variant, const truestep_problem* problem) {
  try {
    plan(*variant, *problem);
  } catch (const Call::Declined& reason) {
    return simt::abi_message(reason.what());
  } catch (const std::exception&) {
    return nullptr;
  }
  return nullptr;
}

Instance& native(void* instance) { return *static_cast<Instance*>(instance); }

const char* reset(void* handle, const truestep_call* raw) {
  return guarded([&] {
    Instance& instance = native(handle);
    Call call(instance.settings, instance.keepsakes, *raw, false);
    if (!call.planted(Fault::ignored_reset) || instance.resets++ == 0) reset_variant(*instance.variant, call);
  });
}

const char* enqueue(void* handle, const truestep_call* raw) {
  return guarded([&] {
    Instance& instance = native(handle);
    Call call(instance.settings, instance.keepsakes, *raw, false);
    run_variant(*instance.variant, call, instance.settings.precision);
  });
}

// All of an instance's state is in its workspace.
void offer_state(truestep_variant& described) {
  described.state_bytes = [](void* instance) { return native(instance).workspace_bytes; };
  described.save_state = [](void* instance, const truestep_call* call, void* state) {
    return guarded([&] { simt::copy(call->stream, state, call->workspace, native(instance).workspace_bytes); });
  };
  described.restore_state = [](void* instance, const truestep_call* call, const void* state) {
    return guarded([&] { simt::copy(call->stream, call->workspace, state, native(instance).workspace_bytes); });
  };
}

// A list in the ABI's form: pointers to structs that never move.
template <class Item>
struct List {
  std::deque<Item> items;
  std::vector<const Item*> pointers;

  void add(const Item& item) { pointers.push_back(&items.emplace_back(item)); }
  [[nodiscard]] std::int32_t count() const { return static_cast<std::int32_t>(items.size()); }
};

struct Entry {
  List<truestep_operand> operands;
  List<truestep_tunable> tunables;
  List<truestep_twin> twins;
  std::deque<std::string> choices;
};

truestep_variant describe(const Variant& variant, Entry& entry) {
  for (const Operand& o : variant.operands) {
    entry.operands.add({sizeof(truestep_operand), o.name, o.format, o.flags, o.starts_as, o.values});
  }
  for (const Tunable& t : variant.tunables) {
    std::string& names = entry.choices.emplace_back();
    for (const std::string& name : t.choices) names += (names.empty() ? "" : " ") + name;
    entry.tunables.add({sizeof(truestep_tunable), t.name, t.standard, t.least, t.most, t.step,
                        names.empty() ? nullptr : names.c_str()});
  }
  for (const Twin& t : variant.twins) {
    if (!fast_math || t.in_fast_math) entry.twins.add({sizeof(truestep_twin), t.variant, t.output, t.where, t.given});
  }
  // A compiler that is free to reorder may do it differently for each device, and for each alignment of a world.
  constexpr std::uint32_t given_up = fast_math ? TRUESTEP_BATCH_INVARIANT | TRUESTEP_DEVICE_INVARIANT : 0;

  truestep_variant described{
      .struct_size = sizeof(truestep_variant),
      .name = variant.name,
      .summary = variant.summary,
      .claims = variant.claims & ~given_up,
      .operand_count = entry.operands.count(),
      .tunable_count = entry.tunables.count(),
      .twin_count = entry.twins.count(),
      .operands = entry.operands.pointers.data(),
      .tunables = entry.tunables.pointers.data(),
      .twins = entry.twins.pointers.data(),
      .context = &variant,
      .declines = declines,
      .workspace_bytes =
          [](const truestep_variant* self, const truestep_problem* problem, std::size_t* bytes) {
            return guarded([&] { *bytes = plan(*self, *problem).workspace_bytes; });
          },
      .create = [](const truestep_variant* self, const truestep_problem* problem,
                   void** instance) { return guarded([&] { *instance = new Instance(plan(*self, *problem, true)); }); },
      .reset = reset,
      .enqueue = enqueue,
      .destroy = [](void* instance) { delete &native(instance); },
  };
  if (variant.float32 != nullptr) described.precisions |= TRUESTEP_FLOAT32;
  if (variant.float64 != nullptr) described.precisions |= TRUESTEP_FLOAT64;
  if ((variant.claims & TRUESTEP_STATEFUL) != 0) offer_state(described);
  return described;
}

struct Description {
  std::deque<Entry> entries;
  List<truestep_variant> variants, instruments;
  List<truestep_fault> faults;
  truestep_module module{};
};

// Earlier ones stay, since the caller may still hold them.
std::deque<Description> descriptions;
std::mutex describing;

const truestep_module* adopt(const truestep_variant* foreign);

const truestep_module* describe_module() {
  auto& [entries, variants, instruments, faults, described] = descriptions.emplace_back();
  for (const auto& [name, variant] : close_registry()) {
    if (variant.foreign != nullptr) continue;
    (name.starts_with("instrument/") ? instruments : variants).add(describe(variant, entries.emplace_back()));
  }
  for (const FaultEntry& entry : fault_catalogue) {
    if (faults_built_in) faults.add({sizeof(truestep_fault), entry.name, entry.summary, entry.variants});
  }
  described = {.struct_size = sizeof(truestep_module),
               .abi_version = TRUESTEP_ABI_VERSION,
               .device_kind = simt::device_kind,
               .profile = fast_math ? "fast-math" : "strict",
               .runtime = &simt::runtime(),
               .variant_count = variants.count(),
               .fault_count = faults.count(),
               .variants = variants.pointers.data(),
               .faults = faults.pointers.data(),
               .instrument_count = instruments.count(),
               .instruments = instruments.pointers.data(),
               .adopt = adopt};
  return &descriptions.back().module;
}

const truestep_module* adopt(const truestep_variant* foreign) {
  const std::scoped_lock lock(describing);
  return register_foreign(*foreign) ? describe_module() : &descriptions.back().module;
}

}  // namespace
}  // namespace truestep::gpu

const truestep_module* truestep_get_module() {
  static const truestep_module* const module = truestep::gpu::describe_module();
  return module;
}
