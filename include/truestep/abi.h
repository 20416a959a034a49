/* The C ABI of a kernel module. See docs/architecture.md.
 *
 * Every struct starts with its own size and only ever grows at the end, so lists hold pointers to structs.
 * A function that can fail returns NULL on success, or else a message that is valid until the thread's next call.
 */
#ifndef TRUESTEP_ABI_H
#define TRUESTEP_ABI_H

/* NOLINTBEGIN: this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRUESTEP_ABI_VERSION 1
#define TRUESTEP_MAX_RANK 4

enum { TRUESTEP_FLOAT32 = 1, TRUESTEP_FLOAT64 = 2, TRUESTEP_INT32 = 4 };

/* A named view of device memory. The world axis is first, and strides count elements. */
typedef struct truestep_array {
  size_t struct_size;
  const char* name;
  void* data;
  int32_t type;
  int32_t rank;
  int64_t shape[TRUESTEP_MAX_RANK];
  int64_t stride[TRUESTEP_MAX_RANK];
} truestep_array;

/* What an instance is made for. The arrays give shapes and strides; their data may be NULL. */
typedef struct truestep_problem {
  size_t struct_size;
  int64_t worlds;
  int32_t precision; /* TRUESTEP_FLOAT32 or TRUESTEP_FLOAT64 */
  int32_t array_count;
  const truestep_array* const* arrays; /* the stage's inputs and outputs */
  const int32_t* tunables;             /* one value for each of the variant's tunables */
  int64_t shared_bytes;                /* the most shared memory that a block may have */
  const char* fault;                   /* a fault to plant, or NULL */
  int32_t constant_count;
  const truestep_array* const* constants; /* the stage's inputs that never change: on the host, with no world axis */
} truestep_problem;

/* One call. The arrays have the shapes and strides of the problem. */
typedef struct truestep_call {
  size_t struct_size;
  int32_t array_count;
  const truestep_array* const* arrays;
  const int32_t* active; /* on the device, one flag a world; NULL means all. Other worlds are left untouched. */
  void* workspace;       /* on the device, aligned to 256 bytes, the same for every call of an instance */
  void* stream;
} truestep_call;

enum {
  TRUESTEP_FULL = 0,
  TRUESTEP_LOWER = 1, /* only entries on and below the diagonal mean anything */
  TRUESTEP_UPPER = 2  /* the transpose of that */
};

enum {
  TRUESTEP_OPTIONAL = 1, /* an output that the caller may leave out */
  TRUESTEP_KEPT = 2,     /* an output that is also state: the caller leaves it alone between calls */
  TRUESTEP_PARTIAL = 4,  /* an output of which only some entries are written */
  /* Of efc_J: the variant gives the same bits if the caller packs the rows. The call then has the int32 array efc_spans
   * [W,rows,4], with the first dof and the number of dofs of the lower tree that a row moves, and then of the higher
   * one. Both are 0 for no tree. A row of efc_J has the entries of those dofs alone. A row of efc_A has those of
   * inv(M) J' in the same layout, so that A[r,s] is the sum of its products with row s of J, in ascending order. */
  TRUESTEP_PACKABLE = 8
};

/* How a variant stores one of its stage's arrays. A variant lists every output that it writes, every optional
 * input that it follows, and every option of which it takes more than the standard value. */
typedef struct truestep_operand {
  size_t struct_size;
  const char* name;
  int32_t format;
  uint32_t flags;
  const char* starts_as; /* for work in place: the input that the caller copies into this output first, or NULL */
  uint32_t values;       /* of an option: bit k is set if the variant takes the value k */
} truestep_operand;

typedef struct truestep_tunable {
  size_t struct_size;
  const char* name;
  int32_t standard, least, most, step;
  const char* choices; /* names for the values from 0 on, separated by spaces, or NULL */
} truestep_tunable;

/* The claim to give the same bits as another variant. The two have the same value for any tunable that both have and
 * that the claim does not set. */
typedef struct truestep_twin {
  size_t struct_size;
  const char* variant; /* "stage/name", with any tunables after colons: "hessian/shared-tiled:width=64" */
  const char* output;  /* the outputs that are equal, separated by spaces, or NULL for all that both write */
  const char* where; /* the worlds for which it holds, by one of their scalars: "NAME" (not 0), "NAME=VALUE" or NULL */
  const char* given; /* tunables that both must have for it to hold, such as "narrow=0", or NULL */
} truestep_twin;

enum {
  TRUESTEP_REPEATABLE = 1,       /* the same bits on a repeat */
  TRUESTEP_BATCH_INVARIANT = 2,  /* ... at any batch size and position in the batch */
  TRUESTEP_DEVICE_INVARIANT = 4, /* ... on every device */
  TRUESTEP_CAPTURABLE = 8,       /* enqueue never allocates or synchronises, so a graph can record it */
  TRUESTEP_STRIDED = 16,         /* takes arrays with gaps between rows and between worlds */
  TRUESTEP_MASKED = 32,          /* honours truestep_call.active */
  TRUESTEP_STATEFUL = 64,        /* a call builds on the calls since the last reset */
  TRUESTEP_SHARP = 128           /* meets the stage's sharp bounds, which assume more of the algorithm */
};

typedef struct truestep_variant truestep_variant;
struct truestep_variant {
  size_t struct_size;
  const char* name; /* "stage/variant" */
  const char* summary;
  uint32_t precisions; /* TRUESTEP_FLOAT32 | TRUESTEP_FLOAT64 */
  uint32_t claims;
  int32_t operand_count, tunable_count, twin_count;
  const truestep_operand* const* operands;
  const truestep_tunable* const* tunables;
  const truestep_twin* const* twins;
  const void* context; /* the module's own */

  /* Why the variant cannot take this problem, or NULL if it can. */
  const char* (*declines)(const truestep_variant*, const truestep_problem*);
  const char* (*workspace_bytes)(const truestep_variant*, const truestep_problem*, size_t* bytes);
  const char* (*create)(const truestep_variant*, const truestep_problem*, void** instance);
  /* Makes the active worlds forget earlier calls. Every world is reset before its first call. */
  const char* (*reset)(void* instance, const truestep_call*);
  const char* (*enqueue)(void* instance, const truestep_call*);
  void (*destroy)(void* instance);
  /* The state, apart from TRUESTEP_KEPT outputs, as host bytes. NULL in a variant that is not TRUESTEP_STATEFUL. */
  size_t (*state_bytes)(void* instance);
  const char* (*save_state)(void* instance, const truestep_call*, void* state);
  const char* (*restore_state)(void* instance, const truestep_call*, const void* state);
};

typedef struct truestep_fault {
  size_t struct_size;
  const char* name;
  const char* summary;
  const char* variants; /* glob patterns, separated by spaces, of the variants that hold it */
} truestep_fault;

typedef struct truestep_device {
  size_t struct_size;
  void* stream;
  char name[256];
  int64_t shared_bytes;
  int64_t free_bytes;
  int32_t wave_width;
  int32_t padding;        /* which an earlier struct_size already covers */
  int32_t has_loop_nodes; /* whether a graph can hold a loop whose condition a kernel sets */
} truestep_device;

/* On the emulator a call's `stream` starts with this. Through it a plug-in's work on the host takes its place among
 * the launches, in a graph too. `work` gets a copy of the argument's bytes. */
typedef struct truestep_host_stream {
  size_t struct_size;
  void (*enqueue)(void* stream, void (*work)(const void* argument), const void* argument, size_t bytes);
} truestep_host_stream;

/* The order in which an emulator runs lanes and blocks. Any other value seeds a shuffle. */
enum { TRUESTEP_ASCENDING = 0, TRUESTEP_DESCENDING = 1 };

/* Memory, streams, graphs and clocks of a back end. Copies are complete when they return. */
typedef struct truestep_runtime {
  size_t struct_size;
  const char* (*count_devices)(int32_t* count);                /* no driver or no card is a count of 0, not an error */
  const char* (*open)(int32_t index, truestep_device* device); /* the emulator's device 0 has 32 lanes, and 1 has 64 */
  void (*close)(void* stream);
  const char* (*allocate)(void* stream, size_t bytes, void** memory);
  void (*release)(void* stream, void* memory);
  const char* (*copy)(void* stream, void* to, const void* from, size_t bytes); /* in any direction */
  const char* (*fill)(void* stream, void* memory, int32_t byte, size_t bytes); /* queued on the stream */
  const char* (*synchronize)(void* stream);
  const char* (*begin_capture)(void* stream);
  const char* (*end_capture)(void* stream, void** graph);
  const char* (*replay)(void* stream, void* graph);
  void (*release_graph)(void* graph);
  const char* (*start_clock)(void* stream);
  const char* (*stop_clock)(void* stream, double* seconds);
  void (*set_schedule)(void* stream, uint64_t schedule); /* a GPU ignores it */
  /* Divides a capture into parts, numbered from 0. This starts the next, which need wait only for the `count` earlier
   * ones in `awaited`. NULL in a back end whose graphs keep the order of the stream. */
  const char* (*begin_part)(void* stream, const int32_t* awaited, int32_t count);
  /* Fills in the name alone, and makes no context on the card. */
  const char* (*describe)(int32_t index, truestep_device* device);
  /* Makes an open device the calling thread's current one, on which kernels are launched and tables are made. */
  const char* (*select)(int32_t index);
} truestep_runtime;

typedef struct truestep_module {
  size_t struct_size;
  int32_t abi_version;
  const char* device_kind;         /* "cuda", "hip" or "emulator" */
  const char* profile;             /* "strict" or "fast-math" */
  const truestep_runtime* runtime; /* NULL in a module that only adds variants to a back end */
  int32_t variant_count, fault_count;
  const truestep_variant* const* variants;
  const truestep_fault* const* faults; /* those that this build can plant */
  /* The kernels that a rollout needs besides its stages, named "instrument/...". A module with a runtime has them. */
  int32_t instrument_count;
  const truestep_variant* const* instruments;
  /* Offers a plug-in's hessian or cholesky to the module's solvers, which take it if it is capturable, masked and
   * strided. Returns the module with that choice among their tunables. NULL in a plug-in. */
  const struct truestep_module* (*adopt)(const truestep_variant* foreign);
} truestep_module;

/* The one symbol that a module exports. */
__attribute__((visibility("default"))) const truestep_module* truestep_get_module(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
