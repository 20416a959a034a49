<!-- A driven four-bar linkage, closed by a connect constraint, is geared to a flywheel by a joint equality. A hammer is
     welded to its coupler and knocks a ball and a roller about, in elliptic contacts of condim 6. 22 dofs. -->
<mujoco model="linkage">
  <option timestep="0.002" cone="elliptic"/>
  <default>
    <joint axis="0 1 0" damping="0.02" armature="0.002"/>
    <geom condim="6" friction="0.8 0.02 0.005"/>
    <default class="bar"><geom type="capsule" size="0.012" contype="0" conaffinity="0"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="crank" pos="0 0 0.2" childclass="bar">
      <joint name="crank"/>
      <geom fromto="0 0 0 0 0 0.07"/>
      <body name="coupler" pos="0 0 0.07">
        <joint name="coupler"/>
        <geom fromto="0 0 0 0.3 0 0.11"/>
      </body>
    </body>
    <body name="rocker" pos="0.3 0 0.2" childclass="bar">
      <joint name="rocker" range="-60 60" frictionloss="0.02"/>
      <geom fromto="0 0 0 0 0 0.18"/>
    </body>
    <body name="flywheel" pos="-0.2 0 0.2" childclass="bar">
      <joint name="flywheel"/>
      <geom fromto="-0.08 0 0 0.08 0 0"/>
    </body>
    <body name="hammer" pos="0.12 0 0.17">
      <freejoint/>
      <geom type="box" size="0.03 0.06 0.03" density="500"/>
    </body>
    <body name="ball" pos="0.2 0.02 0.05"><freejoint/><geom type="sphere" size="0.045" density="400"/></body>
    <body name="roller" pos="0.08 -0.01 0.035" euler="88 10 0">
      <freejoint/>
      <geom type="capsule" size="0.028 0.07" density="400"/>
    </body>
  </worldbody>
  <equality>
    <connect body1="coupler" body2="rocker" anchor="0.3 0 0.11"/>
    <weld body1="coupler" body2="hammer"/>
    <joint joint1="flywheel" joint2="crank" polycoef="0 -2 0.01 0 0"/>
  </equality>
  <actuator><velocity joint="crank" kv="0.8" ctrlrange="-15 15"/></actuator>
  <keyframe><key name="turning" ctrl="6"/></keyframe>
</mujoco>
