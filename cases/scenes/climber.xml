<!-- The transmissions that are neither joints nor tendons, and the slopes that only the full implicit step has. -->
<mujoco model="climber">
  <option integrator="implicit" timestep=".003" density="200" viscosity=".05" actuatorgroupdisable="2"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <site name="target" pos=".7 .1 .6" euler="10 20 30"/>
    <body name="pad" pos="0 0 .024" euler="2 1 0">
      <freejoint/>
      <geom type="box" size=".1 .08 .02" margin=".002" gap=".004"/>
      <site name="cylinder" pos="-.08 0 .03" euler="0 50 0"/>
      <body name="crank" pos=".02 0 .13">
        <joint name="crank" axis="0 1 0" stiffness=".05 .02 .03" damping=".002 .001 .0002" armature=".001"/>
        <geom type="capsule" fromto="0 0 0 .05 0 0" size=".012"/>
        <site name="pin" pos=".05 0 0"/>
      </body>
    </body>
    <body name="boom" pos=".5 0 .5">
      <joint name="slew" axis="0 0 1"/>
      <geom type="capsule" fromto="0 0 0 .2 0 0" size=".02"/>
      <body name="paddle" pos=".2 0 0">
        <joint name="wrist" type="ball" stiffness=".2 0 .3"/>
        <geom type="box" pos=".05 0 0" size=".06 .04 .008" fluidshape="ellipsoid"/>
        <site name="tool" pos=".08 .01 0" euler="0 15 40"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <adhesion name="sucker" body="pad" gain="15" ctrlrange="0 1"/>
    <position name="piston" cranksite="pin" slidersite="cylinder" cranklength=".12" kp="10" kv="1"/>
    <position name="reach" site="tool" refsite="target" gear="0 1 .3 0 0 0" kp="8" kv="1"/>
    <intvelocity name="aim" site="tool" refsite="target" gear="0 0 0 1 0 .2" kp=".2" kv=".01" actrange="-9 9"/>
    <motor name="slew" joint="slew" gear=".5" damping=".1" armature=".02"/>
    <general name="spare" joint="slew" group="2" dyntype="filter" dynprm=".1"/>
  </actuator>
  <keyframe>
    <key ctrl=".7 0 0 0 1 1" qvel="0 0 0 0 0 1  8  4  5 -7 9"/>
  </keyframe>
</mujoco>
