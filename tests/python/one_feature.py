"""Models that differ from a common one in one option, flag or element."""

import re
from pathlib import Path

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
RK4, FULL = 'integrator="RK4"', 'integrator="implicit"'
FIXED = '<tendon><fixed name="cord" {}><joint joint="shoulder" coef="1.5"/></fixed></tendon>'
# A hub with two fingers, which are two branches of one tree.
FORK = """<body pos="0 5 1"><joint name="hub" axis="0 1 0"/><geom size=".1"/>
<site name="hub" pos=".03 .02 .1" euler="5 50 0"/>
<body pos=".2 0 0"><joint name="left" axis="1 0 0"/><geom size=".05" pos="0 .1 0"/>
<site name="left" pos=".1 .1 .1"/></body>
<body pos="-.2 0 0"><joint name="right"/><geom size=".05" pos="0 .1 0"/>
<site name="right" pos="0 .1 0" euler="20 0 70"/></body></body>"""
ACROSS = '<tendon><spatial name="cord" {}><site site="left"/><site site="right"/></spatial></tendon>'
FIN = """<body pos="0 6 2" euler="10 20 30">{}
<geom type="{}" size="{}" fluidshape="ellipsoid" contype="0" conaffinity="0"/>{}</body>"""
WATER = 'density="300" viscosity=".1" wind=".5 -.3 .2" '
# A tendon from a fixed site to one that is free to move around a geom.
WRAP = """<geom name="drum" type="{}" size=".1 .3" pos="0 7 1" euler="10 5 0" contype="0" conaffinity="0"/>
<site name="post" pos="-.3 7.04 1.05"/><site name="side" pos="{}"/>
<body pos=".25 7 1.1" gravcomp="1"><freejoint/><geom size=".05"/><site name="bead"/></body>"""
AROUND = '<tendon><spatial><site site="post"/><geom geom="drum" {}/><site site="bead"/></spatial></tendon>'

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

SCENES = {
    name: (Path(__file__).parents[2] / f"cases/scenes/{name}.xml").read_text()
    for name in ("sinews", "glider", "climber")
}


def with_flags_disabled(xml, flags):
    disabled = " ".join(f'{flag}="disable"' for flag in flags.split())
    return re.sub("(<option [^>]*)/>", rf"\1><flag {disabled}/></option>", xml)


FEATURES |= {
    **{option: {"option": option} for option in (RK4, FULL, 'solver="PGS"', 'actuatorgroupdisable="0"')},
    **{name: {"xml": xml} for name, xml in SCENES.items()},
    **{
        f"{name} by {integrator}": {"xml": re.sub('integrator="[^"]*"', f'integrator="{integrator}"', SCENES[name])}
        for name, others in (
            ("sinews", "Euler RK4 implicit"),
            ("glider", "implicitfast"),
            ("climber", "Euler implicitfast"),
        )
        for integrator in others.split()
    },
    **{
        f"{name} without {flags}": {"xml": with_flags_disabled(SCENES[name], flags)}
        for name, all_flags in (
            ("sinews", ["actuation", "spring", "damper", "limit frictionloss", "constraint"]),
            ("glider", ["actuation", "spring damper"]),
            ("climber", ["spring", "damper"]),
        )
        for flags in all_flags
    },
    "fixed tendon": {
        "more": FIXED.format('stiffness="3" damping=".2" armature=".1" frictionloss=".1" range="-.01 .01"')
    },
    "held tendon": {"more": FIXED.format(""), "equalities": '<tendon tendon1="cord" polycoef=".1 0 0 0 0"/>'},
    "tendon that nothing moves": {
        "bodies": '<site name="left"/><site name="right" pos="1 0 0"/>',
        "more": ACROSS.format('frictionloss="1" range="0 .5"'),
    },
    "tendon across branches": {"option": IMPLICIT, "bodies": FORK, "more": ACROSS.format('damping="9" armature="2"')},
    "cable": {"bodies": FORK, "more": ACROSS.format('stiffness="90" damping="9" springlength="0 .5"')},
    "limited tendon": {
        "option": IMPLICIT,
        "more": FIXED.format('actuatorfrclimited="true" actuatorfrcrange="-.3 .2"'),
        "actuators": '<velocity tendon="cord" kv="2" forcerange="-.25 .5"/>'
        '<motor tendon="cord" damping=".1" armature=".1"/>',
    },
    **{
        f"{name} a {kind}": {"bodies": WRAP.format(kind, place), "more": AROUND.format(side)}
        for kind in ("sphere", "cylinder")
        for name, place, side in (
            ("over", "0 7 1.2", ""),
            ("the long way round", "0 7.02 .8", 'sidesite="side"'),
            ("beside", ".1 7 .98", 'sidesite="side"'),
        )
    },
    "through a ring": {
        "bodies": WRAP.format("sphere", "0 7 1").replace("1.05", "1.2"),
        "more": AROUND.format('sidesite="side"'),
    },
    "clear of a sphere": {
        "bodies": WRAP.format("sphere", ".12 7 .95").replace("1.05", "1.2"),
        "more": AROUND.format('sidesite="side"'),
    },
    "servo between sites": {
        "option": IMPLICIT,
        "bodies": FORK,
        "actuators": '<position site="left" refsite="right" gear=".3 0 1 .2 1 0" kv=".3"/>'
        '<position site="right" refsite="hub" gear="0 0 0 0 .01 .02" kv="3"/>'
        '<velocity cranksite="left" slidersite="hub" cranklength=".4"/>'
        '<velocity cranksite="right" slidersite="left" cranklength=".01"/>',
    },
    "servo in the parent's frame": {
        "option": IMPLICIT,
        "bodies": '<body pos="0 4 2" euler="20 30 0"><freejoint name="loose"/><geom size=".1"/></body>',
        "actuators": '<intvelocity jointinparent="wrist" gear="0 .001 .0005" kv="90" actrange="-9 9"/>'
        '<velocity jointinparent="loose" gear="1 0 .5 .1 .2 0"/>',
    },
    "adhesion in elliptic cones": {
        "option": 'cone="elliptic" ' + IMPLICIT,
        "actuators": '<adhesion body="box" gain="9" ctrlrange="0 1"/>'
        '<general body="hand" biastype="affine" biasprm="1 0 -3"/>',
    },
    "polynomial damping alone": {
        "bodies": SLIDER.format('damping="0 2 3" stiffness="0 4 5" springref="1"')
        + '<body pos="0 4 2"><joint type="free" stiffness="0 4 5"/><geom size=".1"/></body>'
    },
    "armature of a simple body's actuator": {
        "bodies": SLIDER.format(""),
        "actuators": '<motor joint="rail" gear="2" armature=".3" damping=".2 .1 .3"/>',
    },
    "free bodies in water": {
        "option": WATER + IMPLICIT,
        "bodies": FIN.format("<freejoint/>", "ellipsoid", ".05 .1 .2", ""),
    },
    "fin on a fixed child": {
        "option": WATER + IMPLICIT,
        "bodies": FIN.format(
            "<freejoint/>", "cylinder", ".05 .1", FIN.format("", "box", ".03 .1 .2", "").replace("0 6 2", ".3 0 0")
        ),
    },
    "tiny fin": {
        "option": WATER + FULL,
        "bodies": FIN.format('<joint type="free" armature="1e-4"/>', "ellipsoid", ".0002 .0005 .001", ""),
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
    "adhesion of geoms": (
        {"bodies": '<body pos="2 0 .09"><freejoint/><geom size=".1" adhesion="1"/></body>'},
        "contact-sort",
    ),
    "DC motors, PID, SO3 or user actuators": (
        {"actuators": '<general joint="shoulder" dyntype="user"/>', "more": FIXED.format('range="-.01 .01"')},
        "collision contact-sort rows",
    ),
    "sleeping with tendons or activations": (
        {"flag": 'sleep="enable"', "bodies": SLIDER.format(""), "more": FIXED.format("").replace("shoulder", "rail")},
        "collision contact-sort",
    ),
    "sleeping under RK4": ({"flag": 'sleep="enable"', "option": RK4}, "dynamics collision contact-sort rows"),
    "integrating servos on rotations under RK4": (
        {"option": RK4, "actuators": '<intvelocity joint="wrist" actrange="-9 9"/>'},
        "dynamics collision contact-sort rows",
    ),
    "sleeping without islands": ({"flag": 'sleep="enable" island="disable"'}, "dynamics collision contact-sort rows"),
    "the flag override": ({"flag": 'override="enable"'}, "dynamics contact-sort"),
    "the flag diagexact": ({"flag": 'diagexact="enable"'}, "dynamics collision contact-sort"),
}

if VERSION >= (4, 2):
    UNCOVERED |= {
        "the discrete integrator": ({"option": 'integrator="discrete"'}, "dynamics collision contact-sort"),
        "wrapping chains, spools or capstans": (
            {
                "bodies": '<body pos="0 7 1"><joint axis="0 0 1"/><geom name="drum" type="cylinder" size=".1 .1" '
                'contype="0" conaffinity="0"/><site name="anchor" pos=".1 0 0"/></body><site name="post" pos="1 7 1"/>',
                "more": '<tendon><spatial><site site="anchor"/><geom geom="drum" turns="2"/><site site="post"/>'
                "</spatial></tendon>",
            },
            "collision contact-sort",
        ),
        "the flag speculative": ({"flag": 'speculative="enable"'}, "dynamics contact-sort"),
        "the flag primalnoslip": ({"flag": 'primalnoslip="enable"'}, "dynamics collision contact-sort rows integrate"),
    }


def xml_with(parts):
    if "xml" in parts:
        return parts["xml"]
    return COMMON.format(**dict.fromkeys(("option", "flag", "bodies", "equalities", "actuators", "more"), "") | parts)


def model_with(parts):
    return mujoco.MjModel.from_xml_string(xml_with(parts))
