"""Models that differ from a common one in one option, flag or element."""

import mujoco

VERSION = tuple(map(int, mujoco.mj_versionString().split(".")[:2]))

COMMON = """<mujoco><option {option}><flag {flag}/></option>
<worldbody><geom name="floor" type="plane" size="0 0 1" friction=".4 .02 .004" solref=".03 .8" solimp=".8 .9 .002"/>
<body name="arm" pos="0 0 .2"><joint name="shoulder" axis="0 1 0" range="-2 2" damping=".1" stiffness="1"
  frictionloss=".02" armature=".01"/><geom name="upper" type="capsule" fromto="0 0 0 .3 0 0" size=".04"/>
 <body name="hand" pos=".3 0 0"><joint name="wrist" type="ball" damping=".02"/>
  <geom type="capsule" fromto="0 0 0 .2 .03 -.17" size=".04"/></body></body>
<body name="ball" pos="1 0 .095"><freejoint/><geom name="ball" size=".1" condim="6" solref=".004 1"/></body>
<body name="box" pos="0 1 .045" euler="3 2 10"><freejoint/><geom type="box" size=".1 .07 .05" friction=".9"/></body>
{bodies}</worldbody>
<equality><connect body1="ball" body2="box" anchor="0 .1 0"/>{equalities}</equality>
<actuator><position joint="shoulder" kp="5" kv=".2" ctrlrange="-.1 .1"/>{actuators}</actuator>{more}</mujoco>"""

IMPLICIT = 'integrator="implicitfast"'
SLIDER = '<body pos="0 3 1"><joint name="rail" type="slide" axis="1 0 0" {}/><geom size=".1"/></body>'
ROD = '<body pos="{}" {}><freejoint/><geom type="capsule" size=".05 {}" {}/></body>'

# Each is a dict of what goes into COMMON.
FEATURES = {
    "common": {},
    **{
        f"without {flag}": {"flag": f'{flag}="disable"'}
        for flag in [
            "constraint",
            "equality",
            "frictionloss",
            "limit",
            "contact",
            "spring",
            "damper",
            "gravity",
            "clampctrl",
            "warmstart",
            "filterparent",
            "actuation",
            "refsafe",
            "sensor",
            "midphase",
            "eulerdamp",
            "autoreset",
            "nativeccd",
            "island",
            "multiccd",
        ]
    },
    **{f"with {flag}": {"flag": f'{flag}="enable"'} for flag in ("energy", "fwdinv", "invdiscrete", "sleep")},
    **{
        option: {"option": option}
        for option in (
            'timestep=".005"',
            'gravity="1 2 -5"',
            'impratio="7"',
            'cone="elliptic" impratio="7"',
            'jacobian="sparse"',
            'solver="CG"',
            IMPLICIT,
            'magnetic="1 0 0" wind="1 0 0" o_margin=".1" ccd_iterations="9" sdf_iterations="3"',
        )
    },
    "dampratio": {"actuators": '<position joint="shoulder" kp="9" dampratio="1"/>'},
    "solmix": {"bodies": '<body pos="2 0 .09"><freejoint/><geom size=".1" solmix="3" solref=".01 .5"/></body>'},
    "priority": {"bodies": '<body pos="2 0 .09"><freejoint/><geom size=".1" priority="1" friction=".1"/></body>'},
    "margin": {"bodies": '<body pos="2 0 .11"><freejoint/><geom size=".1" margin=".02" gap=".01"/></body>'},
    "direct solref": {"bodies": '<body pos="2 0 .09"><freejoint/><geom size=".1" solref="-900 -20"/></body>'},
    "clamped control": {
        "option": IMPLICIT,
        "bodies": SLIDER.format(""),
        "actuators": '<general joint="rail" gaintype="affine" gainprm="1 0 -9" ctrlrange="-.1 .1"/>',
    },
    "clamped joint": {
        "option": IMPLICIT,
        "bodies": SLIDER.format('actuatorfrcrange="-.01 .01"'),
        "actuators": '<velocity joint="rail" kv="40"/>',
    },
    "fixed child": {
        "option": IMPLICIT,
        "bodies": '<body pos="0 4 2"><freejoint/><geom type="box" size=".1 .2 .3"/>'
        '<body pos=".3 .1 0"><geom size=".1"/></body></body>',
    },
    "parallel capsules": {
        "flag": 'gravity="disable"',
        "bodies": ROD.format("3 0 1", "", ".3", "") + ROD.format("3.09 0 1.25", "", ".27", ""),
    },
    "capsule on end": {
        "bodies": '<geom type="plane" size="1 1 1" pos="5 0 1" euler="0 30 0" contype="2" conaffinity="2"/>'
        + ROD.format("5.16 0 1.2771", 'euler="0 30 0"', ".3", 'contype="2" conaffinity="2"')
    },
    "capsule through box": {
        "bodies": '<geom type="box" size=".2 .3 .1" pos="3 0 1"/>'
        + ROD.format("3.05 0 1.02", 'euler="80 10 0"', ".5", "")
    },
    "contact within a body": {
        "bodies": '<body pos="3 0 1"><freejoint/><geom name="a" size=".1"/>'
        '<geom name="b" pos=".1 0 0" size=".1"/></body>',
        "more": '<contact><pair geom1="a" geom2="b"/></contact>',
    },
    "rows of zeros": {"equalities": '<connect body1="arm" body2="hand" anchor=".3 0 0"/>'},
    "weld to mocap": {
        "bodies": '<body name="target" mocap="true" pos="1 0 .3"/>',
        "equalities": '<weld body1="target" body2="ball"/>',
    },
}

if VERSION >= (4, 1):
    for mixing in ('solmix="series"', 'fricmix="geometric"', 'fricmix="min"'):
        FEATURES[mixing] = FEATURES["direct solref"] | {"option": mixing}
    # MuJoCo 3.12 stops with an error on such a contact.
    FEATURES["pair of fixed geoms"] = {
        "bodies": '<body mocap="true" pos="3 0 .05"><geom name="held" size=".1"/></body>',
        "more": '<contact><pair geom1="floor" geom2="held"/></contact>',
    }

# What is refused by name, with the stages that are still judged.
UNCOVERED = {
    "tendons": (
        {"more": '<tendon><fixed><joint joint="shoulder" coef="1"/></fixed></tendon>'},
        "collision contact-sort",
    ),
    "gravity compensation": (
        {"bodies": '<body pos="2 0 1" gravcomp="1"><freejoint/><geom size=".1"/></body>'},
        "collision contact-sort rows integrate",
    ),
    "actuator activations": (
        {"actuators": '<general joint="shoulder" dyntype="filter"/>'},
        "collision contact-sort rows",
    ),
    "disabled actuator groups": ({"option": 'actuatorgroupdisable="0"'}, "collision contact-sort rows"),
    "fluid forces": ({"option": 'viscosity=".1"'}, "collision contact-sort rows"),
    "sleeping without islands": ({"flag": 'sleep="enable" island="disable"'}, "dynamics collision contact-sort rows"),
    "the RK4 integrator": ({"option": 'integrator="RK4"'}, "dynamics collision contact-sort rows"),
    "the full implicit integrator": ({"option": 'integrator="implicit"'}, "dynamics collision contact-sort rows"),
    "the PGS solver": ({"option": 'solver="PGS"'}, "dynamics collision contact-sort rows integrate"),
    "the flag override": ({"flag": 'override="enable"'}, "dynamics contact-sort"),
    "the flag diagexact": ({"flag": 'diagexact="enable"'}, "dynamics collision contact-sort"),
}

if VERSION >= (4, 2):
    UNCOVERED |= {
        "the discrete integrator": ({"option": 'integrator="discrete"'}, "dynamics collision contact-sort"),
        "the flag speculative": ({"flag": 'speculative="enable"'}, "dynamics contact-sort"),
        "the flag primalnoslip": ({"flag": 'primalnoslip="enable"'}, "dynamics collision contact-sort rows integrate"),
    }


def xml_with(parts):
    return COMMON.format(**dict.fromkeys(("option", "flag", "bodies", "equalities", "actuators", "more"), "") | parts)


def model_with(parts):
    return mujoco.MjModel.from_xml_string(xml_with(parts))
