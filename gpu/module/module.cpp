// Presents the registered variants through the C ABI.
#include <algorithm>
#include <cstring>
#include <deque>

#include "gpu/module/variant.hpp"
#include "gpu/simt/runtime.hpp"

namespace truestep::gpu {
namespace {

using simt::guarded;

struct Instance {
  const Variant* variant;
  Settings settings;
  std::size_t workspace_bytes = 0;
  int resets = 0;

  [[nodiscard]] bool stateful() const { return (variant->claims & TRUESTEP_STATEFUL) != 0; }

  void run(Call& call) const {
    if (stateful()) call.workspace<std::int32_t>();  // Call::primed
    const auto enqueue = settings.precision == TRUESTEP_FLOAT64 ? variant->float64 : variant->float32;
    if (enqueue == nullptr) Call::decline("is not built in this precision");
    enqueue(call);
  }
};

Fault find_fault(const char* name) {
  if (name == nullptr) return Fault::none;
  for (const FaultEntry& entry : fault_catalogue) {
    if (faults_built_in && std::strcmp(entry.name, name) == 0) return entry.fault;
  }
  throw std::runtime_error(std::string("this module cannot plant the fault '") + name + "'");
}

Instance plan(const truestep_variant& described, const truestep_problem& problem) {
  Instance instance{.variant = static_cast<const Variant*>(described.context),
                    .settings = {.worlds = static_cast<int>(problem.worlds),
                                 .precision = problem.precision,
                                 .shared_bytes = static_cast<std::size_t>(problem.shared_bytes),
                                 .fault = find_fault(problem.fault)}};
  for (int i = 0; i < described.tunable_count; ++i) {
    instance.settings.tunables.emplace_back(described.tunables[i]->name, problem.tunables[i]);
  }
  const truestep_call shapes{
      .struct_size = sizeof(truestep_call), .array_count = problem.array_count, .arrays = problem.arrays};
  Call dry_run(instance.settings, shapes, true);
  instance.run(dry_run);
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

struct Forget {
  static constexpr int max_threads = 128;
  Worlds worlds;
  Scalars<std::int32_t> primed;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (worlds.has(world)) primed[world] = 0;
  }
};

Instance& native(void* instance) { return *static_cast<Instance*>(instance); }

const char* reset(void* handle, const truestep_call* raw) {
  return guarded([&] {
    Instance& instance = native(handle);
    Call call(instance.settings, *raw, false);
    if (!instance.stateful() || (call.planted(Fault::ignored_reset) && instance.resets++ > 0)) return;
    call.launch(thread_per_world(call.worlds(), Forget::max_threads), Forget{call.worlds(), call.primed()});
  });
}

const char* enqueue(void* instance, const truestep_call* raw) {
  return guarded([&] {
    Call call(native(instance).settings, *raw, false);
    native(instance).run(call);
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
  Variant variant;
  List<truestep_operand> operands;
  List<truestep_tunable> tunables;
  List<truestep_twin> twins;
};

struct Registry {
  std::deque<Entry> entries;
  List<truestep_variant> variants;
  List<truestep_fault> faults;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

truestep_module describe_module() {
  auto& [entries, variants, faults] = registry();
  std::sort(variants.pointers.begin(), variants.pointers.end(),
            [](const auto* a, const auto* b) { return std::strcmp(a->name, b->name) < 0; });
  for (const FaultEntry& entry : fault_catalogue) {
    if (faults_built_in) faults.add({sizeof(truestep_fault), entry.name, entry.summary, entry.variants});
  }
  return {.struct_size = sizeof(truestep_module),
          .abi_version = TRUESTEP_ABI_VERSION,
          .device_kind = simt::device_kind,
          .profile = "strict",
          .runtime = &simt::runtime(),
          .variant_count = variants.count(),
          .fault_count = faults.count(),
          .variants = variants.pointers.data(),
          .faults = faults.pointers.data()};
}

}  // namespace

Registration::Registration(Variant variant) {
  Entry& entry = registry().entries.emplace_back(Entry{.variant = std::move(variant)});
  const Variant& kept = entry.variant;
  for (const Operand& o : kept.operands) {
    entry.operands.add({sizeof(truestep_operand), o.name, o.format, o.flags, o.starts_as});
  }
  for (const Tunable& t : kept.tunables) {
    entry.tunables.add({sizeof(truestep_tunable), t.name, t.standard, t.least, t.most, t.step});
  }
  for (const Twin& t : kept.twins) entry.twins.add({sizeof(truestep_twin), t.variant, t.output, t.where});

  truestep_variant described{
      .struct_size = sizeof(truestep_variant),
      .name = kept.name,
      .summary = kept.summary,
      .claims = kept.claims,
      .operand_count = entry.operands.count(),
      .tunable_count = entry.tunables.count(),
      .twin_count = entry.twins.count(),
      .operands = entry.operands.pointers.data(),
      .tunables = entry.tunables.pointers.data(),
      .twins = entry.twins.pointers.data(),
      .context = &kept,
      .declines = declines,
      .workspace_bytes =
          [](const truestep_variant* self, const truestep_problem* problem, std::size_t* bytes) {
            return guarded([&] { *bytes = plan(*self, *problem).workspace_bytes; });
          },
      .create = [](const truestep_variant* self, const truestep_problem* problem,
                   void** instance) { return guarded([&] { *instance = new Instance(plan(*self, *problem)); }); },
      .reset = reset,
      .enqueue = enqueue,
      .destroy = [](void* instance) { delete &native(instance); },
  };
  if (kept.float32 != nullptr) described.precisions |= TRUESTEP_FLOAT32;
  if (kept.float64 != nullptr) described.precisions |= TRUESTEP_FLOAT64;
  if ((kept.claims & TRUESTEP_STATEFUL) != 0) offer_state(described);
  registry().variants.add(described);
}

}  // namespace truestep::gpu

const truestep_module* truestep_get_module() {
  static const truestep_module module = truestep::gpu::describe_module();
  return &module;
}
