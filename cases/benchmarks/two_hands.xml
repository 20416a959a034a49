<!-- The humanoid of scenes/humanoid.xml with a wrist and five fingers on each arm: one tree of 73 dofs. -->
<mujoco model="two_hands">
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint damping="1.5" armature="0.02" stiffness="4"/>
    <geom type="capsule" friction="0.9" density="950"/>
    <motor ctrlrange="-1 1" gear="60"/>
    <default class="arm"><motor gear="25"/></default>
    <default class="finger">
      <joint axis="0 1 0" range="-10 90" damping="0.02" armature="0.001" stiffness="0.05"/>
      <geom size="0.007" fromto="0 0 0 0 0 -0.028" contype="0"/>
      <motor gear="0.1"/>
    </default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="pelvis" pos="0 0 1.02" euler="2 3 10">
      <freejoint/>
      <geom size="0.085" fromto="0 -0.06 0 0 0.06 0"/>
      <body name="chest" pos="0 0 0.13">
        <joint name="waist_yaw" axis="0 0 1" range="-40 40"/>
        <joint name="waist_pitch" axis="0 1 0" range="-20 60"/>
        <joint name="waist_roll" axis="1 0 0" range="-25 25"/>
        <geom size="0.1" fromto="0 0 0.08 0 0 0.26"/>
        <geom type="sphere" size="0.095" pos="0.01 0 0.48"/>
        <replicate count="2" offset="0 -0.38 0" sep="_">
          <body name="upper_arm" pos="0 0.19 0.3">
            <joint name="shoulder_pitch" axis="0 1 0" range="-140 45"/>
            <joint name="shoulder_roll" axis="1 0 0" range="-70 70"/>
            <geom size="0.038" fromto="0 0 0 0 0 -0.27"/>
            <body name="forearm" pos="0 0 -0.29">
              <joint name="elbow" axis="0 1 0" range="-130 2"/>
              <geom size="0.03" fromto="0 0 0 0.02 0 -0.24"/>
              <body name="palm" pos="0.022 0 -0.27">
                <joint name="wrist_yaw" axis="0 0 1" range="-80 80"/>
                <joint name="wrist_pitch" axis="0 1 0" range="-60 60"/>
                <joint name="wrist_roll" axis="1 0 0" range="-25 25"/>
                <geom type="box" size="0.012 0.045 0.04" pos="0 0 -0.04"/>
                <replicate count="5" offset="0 0.019 0" sep="_">
                  <body name="proximal" pos="0 -0.038 -0.088" childclass="finger">
                    <joint name="spread" axis="1 0 0" range="-10 10"/>
                    <joint name="knuckle"/>
                    <geom/>
                    <body name="middle" pos="0 0 -0.032">
                      <joint name="middle"/>
                      <geom/>
                      <body name="tip" pos="0 0 -0.032"><joint name="tip"/><geom/></body>
                    </body>
                  </body>
                </replicate>
              </body>
            </body>
          </body>
        </replicate>
      </body>
      <replicate count="2" offset="0 -0.19 0" sep="_">
        <body name="thigh" pos="0 0.095 -0.06">
          <joint name="hip_yaw" axis="0 0 1" range="-35 35"/>
          <joint name="hip_roll" axis="1 0 0" range="-25 25"/>
          <joint name="hip_pitch" axis="0 1 0" range="-110 20"/>
          <geom size="0.058" fromto="0 0 -0.03 0 0 -0.37"/>
          <body name="shin" pos="0 0 -0.41">
            <joint name="knee" axis="0 1 0" range="-1 140"/>
            <geom size="0.045" fromto="0 0 0 0 0 -0.35"/>
            <body name="foot" pos="0 0 -0.41">
              <joint name="ankle_pitch" axis="0 1 0" range="-35 45"/>
              <joint name="ankle_roll" axis="1 0 0" range="-20 20"/>
              <geom type="box" size="0.115 0.045 0.022" pos="0.04 0 -0.03"/>
            </body>
          </body>
        </body>
      </replicate>
    </body>
  </worldbody>
  <actuator>
    <motor joint="waist_yaw"/>
    <motor joint="waist_pitch"/>
    <motor joint="waist_roll"/>
    <motor joint="shoulder_pitch" class="arm"/>
    <motor joint="shoulder_roll" class="arm"/>
    <motor joint="elbow" class="arm"/>
    <motor joint="hip_yaw"/>
    <motor joint="hip_roll"/>
    <motor joint="hip_pitch"/>
    <motor joint="knee"/>
    <motor joint="ankle_pitch" class="arm"/>
    <motor joint="ankle_roll" class="arm"/>
    <motor joint="knuckle" class="finger"/>
    <motor joint="middle" class="finger"/>
  </actuator>
</mujoco>
