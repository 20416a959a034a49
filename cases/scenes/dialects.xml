<!-- The bodies show the rules by which MuJoCo 4.2 differs from 3.12. -->
<mujoco model="dialects">
  <option integrator="implicitfast" cone="elliptic" noslip_iterations="6" solmix="series" fricmix="geometric"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" friction=".6 .01 .002" solref=".03 .9"/>
    <geom name="shelf" type="box" size=".2 .3 .1" pos="2 0 .1"/>
    <geom name="rail" type="capsule" size=".05" fromto="3 -.4 .05 3 .4 .05"/>
    <body name="dumbbell" pos="0 0 .16" euler="10 20 0">
      <freejoint/>
      <geom type="box" size=".1 .07 .05"/>
      <body name="weight" pos=".2 .05 0">
        <geom name="weight" size=".07" solref="-4000 -90"/>
        <geom name="collar" size=".03" pos=".08 0 0"/>
      </body>
    </body>
    <body name="roller" pos="1 0 .099">
      <freejoint/>
      <geom size=".1" condim="6"/>
    </body>
    <body name="skewer" pos="2.03 0 .18" euler="86 4 0">
      <freejoint/>
      <geom type="capsule" size=".03 .4"/>
    </body>
    <body name="rider" pos="3 .152 .1495">
      <joint type="slide" axis="0 0 1"/>
      <joint type="slide" axis="0 1 0" damping="2"/>
      <geom type="capsule" size=".05" fromto="0 -.25 0 0 .25 0"/>
    </body>
    <body name="post" pos="4 0 .249">
      <joint type="slide" axis="0 0 1"/>
      <geom type="capsule" size=".05 .2" solref=".003 1" priority="1"/>
    </body>
    <body name="arm" pos="5 0 1">
      <joint name="shoulder" axis="0 1 0" actuatorfrcrange="-3 3"/>
      <geom type="capsule" size=".03" fromto="0 0 0 .3 0 0"/>
      <body name="forearm" pos=".3 0 0">
        <joint name="elbow" axis="0 1 0"/>
        <geom type="capsule" size=".03" fromto="0 0 0 .2 0 0"/>
      </body>
    </body>
  </worldbody>
  <contact>
    <pair geom1="weight" geom2="collar"/>
  </contact>
  <equality>
    <connect name="idle" body1="arm" body2="forearm" anchor=".3 0 0"/>
  </equality>
  <actuator>
    <velocity joint="shoulder" kv="8"/>
    <general joint="elbow" gaintype="affine" gainprm=".5 0 -.4" ctrlrange="0 1"/>
  </actuator>
  <keyframe>
    <key ctrl="0 1.5" qvel="0 0 0 2 1 3  .6 .2 0 0 0 4  0 0 0 0 0 0  0 .2  0  0 0"/>
  </keyframe>
</mujoco>
