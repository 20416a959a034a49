<!-- RK4 with fast rotations in space, both fluid models, and gravity that is compensated in part. -->
<mujoco model="glider">
  <option integrator="RK4" timestep=".004" density="30" viscosity=".02" wind="1.5 -.6 .2"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="fuselage" pos="0 0 .6" euler="5 -10 0" gravcomp=".6">
      <freejoint/>
      <geom type="capsule" fromto="-.2 0 0 .2 0 0" size=".03" fluidshape="ellipsoid"/>
      <geom name="wing" type="box" pos=".03 0 .03" size=".06 .3 .006" euler="0 -6 0" fluidshape="ellipsoid"/>
      <site name="propeller" pos=".23 0 0" euler="0 80 0"/>
      <body name="tail" pos="-.24 0 0" gravcomp=".8">
        <joint name="elevator" axis="0 1 0" range="-30 30" damping=".01" armature=".001" actuatorgravcomp="true"/>
        <geom type="box" pos="-.05 0 0" size=".04 .1 .005"/>
      </body>
      <body name="rotor" pos="0 0 .1">
        <joint name="gimbal" type="ball" stiffness=".02"/>
        <geom type="box" size=".07 .04 .015" contype="0" conaffinity="0"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <general name="thrust" site="propeller" gear="0 0 2 0 0 .02" dyntype="filterexact" dynprm=".02" actrange="-.2 .8"/>
    <position name="elevator" joint="elevator" kp=".5"/>
    <motor name="rotor" jointinparent="gimbal" gear=".01 0 .03"/>
  </actuator>
  <keyframe>
    <key ctrl=".6 0 0" qvel="2 0 0 3 -1 2  0  9 -6 25"/>
  </keyframe>
</mujoco>
