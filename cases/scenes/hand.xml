<!-- A four-fingered hand on a two-dof wrist closes around a block and holds it while its servos twitch: elliptic cones
     of condim 4 between light links, and friction loss in every finger joint. 24 dofs. -->
<mujoco model="hand">
  <option timestep="0.002" cone="elliptic" impratio="5" integrator="implicitfast"/>
  <default>
    <joint axis="0 -1 0" range="-10 95" damping="0.02" armature="0.0005" frictionloss="0.002"/>
    <geom type="capsule" size="0.011" fromto="0 0 0 0.036 0 0" condim="4" friction="1 0.01 0.0001"/>
    <general gainprm="0.6" biastype="affine" biasprm="0.75 -0.6 0" ctrlrange="-0.8 0.8"/>
    <default class="wrist">
      <joint range="-30 30" damping="0.3" armature="0.005" frictionloss="0"/>
      <general gainprm="10" biasprm="0 -10 0" ctrlrange="-0.5 0.5"/>
    </default>
  </default>
  <worldbody>
    <body name="palm" pos="0 0 0.3">
      <joint name="wrist_pitch" class="wrist" axis="0 1 0"/>
      <joint name="wrist_roll" class="wrist" axis="1 0 0"/>
      <geom type="box" size="0.036 0.01" fromto="-0.036 0 -0.01 0.036 0 -0.01"/>
      <replicate count="4" euler="0 0 90" sep="_">
        <body name="proximal" pos="0.048 0.004 -0.005">
          <joint name="spread" axis="0 0 1" range="-15 15" stiffness="0.3"/>
          <joint name="knuckle"/>
          <geom/>
          <body name="middle" pos="0.04 0 0">
            <joint name="middle"/>
            <geom/>
            <body name="tip" pos="0.04 0 0">
              <joint name="tip"/>
              <geom fromto="0 0 0 0.018 0 0"/>
            </body>
          </body>
        </body>
      </replicate>
    </body>
    <body name="block" pos="0.002 -0.001 0.36" euler="4 -3 8">
      <freejoint/>
      <geom type="box" size="0.034 0.036" fromto="0 0 -0.04 0 0 0.04" density="400"/>
    </body>
  </worldbody>
  <actuator>
    <general joint="wrist_pitch" class="wrist"/>
    <general joint="wrist_roll" class="wrist"/>
    <general joint="knuckle"/>
    <general joint="middle"/>
    <general joint="tip"/>
  </actuator>
</mujoco>
