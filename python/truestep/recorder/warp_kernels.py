"""The recorder's kernels. They read the engine's arrays through tables of addresses, so one launch serves them all."""

# Warp's annotations are calls, and its decorators have no types.
# mypy: disable-error-code="valid-type, untyped-decorator, empty-body"

import warp as wp

from .recorder import BLOWN_UP, OVERFLOWED

wp.set_module_options({"enable_backward": False})

#: What is kept of each world: its count of steps, this step's trouble, the trouble that has been recorded, its sound
#: steps in a row, and the engine's flags of overflow after the step before.
STEPS, TROUBLE, RECORDED, SOUND, FLAGS = range(5)
WORLD_WORDS = 5

HEADER = "ready world steps_low steps_high nefc nacon ncollision flags"
HEADER_WORDS = len(HEADER.split())


@wp.func_native("return size == 1 ? *(const unsigned char*)address : *(const unsigned int*)address;")
def _load(address: wp.uint64, size: int) -> wp.uint32: ...


@wp.func_native("return *(const float*)address;")
def _load_real(address: wp.uint64) -> float: ...


@wp.func_native("#ifdef __CUDA_ARCH__\n__threadfence_system();\n#endif\n")
def _show_to_host():  # type: ignore[no-untyped-def]
    ...


@wp.kernel
def copy_columns(
    first: int,
    columns: wp.array2d(dtype=wp.uint64),
    limits: wp.array(dtype=float),
    ring: wp.array3d(dtype=wp.uint32),
    worlds: wp.array2d(dtype=wp.int64),
) -> None:
    world, number = wp.tid()
    column = first + number
    address = columns[column, 0] + wp.uint64(world) * columns[column, 1]
    ring[world, int(worlds[world, STEPS] % wp.int64(ring.shape[1])), column] = _load(address, 4)
    # A NaN is under no limit. All threads that write here write the same.
    if limits[column] >= 0.0 and not wp.abs(_load_real(address)) < limits[column]:
        worlds[world, TROUBLE] = wp.int64(BLOWN_UP)


@wp.func
def _freeze(
    world: int, ring: wp.array3d(dtype=wp.uint32), fields: wp.array2d(dtype=wp.uint64), slot: wp.array(dtype=wp.uint32)
) -> None:
    place = int(HEADER_WORDS)
    for step in range(ring.shape[1]):
        for column in range(ring.shape[2]):
            slot[place] = ring[world, step, column]
            place += 1
    for field in range(fields.shape[0]):
        row = fields[field, 0] + wp.uint64(world) % fields[field, 2] * fields[field, 1]
        size = int(fields[field, 4])
        for word in range(int(fields[field, 3])):
            slot[place] = _load(row + wp.uint64(word * size), size)
            place += 1


@wp.kernel
def end_step(
    nefc: wp.array(dtype=int),
    njmax: int,
    nacon: wp.array(dtype=int),
    ncollision: wp.array(dtype=int),
    naconmax: int,
    flags: wp.array(dtype=int),
    watched_flags: int,
    ring: wp.array3d(dtype=wp.uint32),
    worlds: wp.array2d(dtype=wp.int64),
    claims: wp.array(dtype=int),
    most_overflows: int,
    fields: wp.array2d(dtype=wp.uint64),
    slots: wp.array2d(dtype=wp.uint32),
) -> None:
    world = wp.tid()
    own = worlds[world]
    steps = own[STEPS] + wp.int64(1)
    new_flags = flags[world] & watched_flags & ~int(own[FLAGS])
    trouble = int(own[TROUBLE])
    # All worlds share the buffers of contacts, and the first speaks for them.
    if nefc[world] > njmax or new_flags != 0 or (world == 0 and wp.max(nacon[0], ncollision[0]) > naconmax):
        trouble = trouble | OVERFLOWED
    own[STEPS] = steps
    own[FLAGS] = wp.int64(flags[world])
    own[TROUBLE] = wp.int64(0)
    if trouble == 0:
        own[SOUND] = own[SOUND] + wp.int64(1)
        # A world that swings about the limit is still in the same trouble.
        if int(own[SOUND]) == ring.shape[1]:
            own[RECORDED] = wp.int64(0)
        return
    recorded = int(own[RECORDED])
    own[SOUND] = wp.int64(0)
    own[RECORDED] = wp.int64(recorded | trouble)
    if (recorded & BLOWN_UP) != 0 or trouble == recorded or claims[0] >= slots.shape[0]:
        return
    if trouble == OVERFLOWED:  # noqa: SIM102 (Warp evaluates both sides of `and`)
        if wp.atomic_add(claims, 1, 1) >= most_overflows:
            return
    number = wp.atomic_add(claims, 0, 1)
    if number >= slots.shape[0]:
        return
    slot = slots[number]
    _freeze(world, ring, fields, slot)
    slot[1] = wp.uint32(world)
    slot[2] = wp.uint32(steps)
    slot[3] = wp.uint32(steps >> wp.int64(32))
    slot[4] = wp.uint32(nefc[world])
    slot[5] = wp.uint32(nacon[0])
    slot[6] = wp.uint32(ncollision[0])
    slot[7] = wp.uint32(new_flags)
    _show_to_host()
    slot[0] = wp.uint32(1)
