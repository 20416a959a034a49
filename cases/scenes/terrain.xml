<mujoco model="terrain">
  <option timestep="0.002"/>
  <asset>
    <hfield name="slope" nrow="12" ncol="12" size=".9 .9 .3 .1" elevation="
        63 61 54 51 46 34 27 32 19 19 30 26
        70 60 57 45 46 43 34 31 24 17 27 27
        64 55 59 49 47 43 36 33 21 26 24 31
        71 56 51 46 50 38 35 25 22 21 22 27
        67 65 57 55 48 45 35 24 27 28 29 27
        69 57 59 51 42 33 38 34 17 26 23 22
        64 64 60 44 46 33 36 26 27 28 24 32
        64 55 56 44 41 38 35 24 17 27 22 32
        71 59 55 50 46 40 34 29 28 22 23 29
        63 58 61 50 45 33 32 29 17 24 26 21
        68 60 57 48 47 42 28 23 24 28 21 25
        67 58 53 47 43 40 31 26 26 17 25 29"/>
    <mesh name="wedge" vertex="-.08 -.06 0  .08 -.06 0  .08 .06 0  -.08 .06 0  -.08 -.06 .07  -.08 .06 .07"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 1" pos="0 0 -.1"/>
    <geom name="slope" type="hfield" hfield="slope" euler="0 0 10"/>
    <body name="ball" pos="-.5 -.55 .33"><freejoint/><geom name="ball" size=".06" condim="6" friction="1 .01 .005"/></body>
    <body name="log" pos="-.5 -.25 .33" euler="90 0 0"><freejoint/><geom name="log" type="capsule" size=".04 .1"/></body>
    <body name="egg" pos="-.5 .05 .33"><freejoint/><geom name="egg" type="ellipsoid" size=".08 .06 .045"/></body>
    <body name="drum" pos="-.5 .35 .35" euler="70 0 0"><freejoint/><geom name="drum" type="cylinder" size=".06 .07"/></body>
    <body name="crate" pos="-.1 -.3 .28" euler="0 10 20"><freejoint/><geom name="crate" type="box" size=".14 .1 .05"/></body>
    <body name="wedge" pos="-.1 .3 .23"><freejoint/><geom name="wedge" type="mesh" mesh="wedge"/></body>
  </worldbody>
</mujoco>
