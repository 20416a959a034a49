<!-- An 18-dof quadruped with position servos drops into its stance and shuffles: four point feet that make and break
     contact, friction loss, and force limits. -->
<mujoco model="quadruped">
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0" damping="0.6" armature="0.012" frictionloss="0.15"/>
    <geom type="capsule" friction="0.8"/>
    <position kp="70" kv="1" ctrlrange="-0.9 0.9" forcerange="-28 28"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="trunk" pos="0 0 0.44" euler="5 -4 0">
      <freejoint/>
      <geom type="box" size="0.19 0.07 0.05" mass="6.5"/>
      <replicate count="2" offset="-0.44 0 0" sep="_">
        <replicate count="2" offset="0 -0.24 0" sep="_">
          <body name="hip" pos="0.22 0.12 0">
            <joint name="abduct" axis="1 0 0" range="-14 14"/>
            <geom type="sphere" size="0.04" mass="0.6"/>
            <body name="thigh">
              <joint name="swing" range="-60 60"/>
              <geom size="0.02" fromto="-0.04 0 -0.05 -0.13 0 -0.16" mass="0.9"/>
              <body name="calf" pos="-0.13 0 -0.16">
                <joint name="knee" range="-45 16"/>
                <geom size="0.012" fromto="0 0 0 0.11 0 -0.14" mass="0.17"/>
                <geom type="sphere" size="0.023" pos="0.13 0 -0.165" mass="0.05"/>
              </body>
            </body>
          </body>
        </replicate>
      </replicate>
    </body>
  </worldbody>
  <actuator>
    <position joint="abduct"/>
    <position joint="swing"/>
    <position joint="knee"/>
  </actuator>
</mujoco>
