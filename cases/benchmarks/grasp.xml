<!-- An arm of seven mesh links holds a mesh jar above a table, on which two more meshes lie. 27 dofs. -->
<mujoco model="grasp">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <geom type="mesh" density="600"/>
    <joint range="-2.8 2.8" damping="2" armature="0.1"/>
    <position kp="800" kv="40" ctrlrange="-2.8 2.8"/>
    <default class="finger">
      <joint type="slide" range="0 0.045" damping="10" armature="0.1"/>
      <geom mesh="finger" condim="4" friction="1.2 0.01"/>
    </default>
  </default>
  <asset>
    <mesh name="link" builtin="supersphere" params="12 0.8 0.5" scale="0.05 0.05 0.1"/>
    <mesh name="palm" builtin="supersphere" params="12 0.4 0.4" scale="0.03 0.07 0.025"/>
    <mesh name="finger" vertex="-.01 0 0  .01 0 0  -.012 .016 0  .012 .016 0  -.01 0 .06  .01 0 .06  -.008 .006 .06  .008 .006 .06"/>
    <mesh name="jar" builtin="cone" params="12 1" scale="0.025 0.025 0.035"/>
    <mesh name="cup" builtin="cone" params="16 0.7" scale="0.04 0.04 0.04"/>
    <mesh name="pear" builtin="supersphere" params="10 1 0.8" scale="0.035 0.03 0.025"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" pos="0 0 -0.7"/>
    <geom name="table" type="box" size="0.7 0.6 0.02" pos="0.3 0 -0.02"/>
    <body name="link1" pos="0 0 0.005">
      <joint name="a1"/><geom mesh="link" pos="0 0 0.1"/>
      <body name="link2" pos="0 0 0.2">
        <joint name="a2" axis="0 1 0"/><geom mesh="link" pos="0 0 0.1"/>
        <body name="link3" pos="0 0 0.2">
          <joint name="a3"/><geom mesh="link" pos="0 0 0.1"/>
          <body name="link4" pos="0 0 0.2" euler="0 1.5708 0">
            <joint name="a4" axis="0 1 0"/><geom mesh="link" pos="0 0 0.1"/>
            <body name="link5" pos="0 0 0.2">
              <joint name="a5"/><geom mesh="link" pos="0 0 0.1"/>
              <body name="link6" pos="0 0 0.2" euler="0 1.5708 0">
                <joint name="a6" axis="0 1 0"/><geom mesh="link" pos="0 0 0.1"/>
                <body name="palm" pos="0 0 0.2">
                  <joint name="a7"/><geom mesh="palm" pos="0 0 0.025"/>
                  <body name="left" pos="0 0.0045 0.05" childclass="finger">
                    <joint name="left" axis="0 1 0" ref="0.02"/><geom pos="0 0.02 0"/>
                  </body>
                  <body name="right" pos="0 -0.0045 0.05" euler="0 0 3.14159" childclass="finger">
                    <joint name="right" axis="0 1 0" ref="0.02"/><geom pos="0 0.02 0"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
    <body name="jar" pos="0.4 0 0.305" euler="0 0 0.2618"><freejoint/><geom mesh="jar"/></body>
    <body name="cup" pos="0.55 0.2 0.04"><freejoint/><geom mesh="cup"/></body>
    <body name="pear" pos="0.5 -0.25 0.026"><freejoint/><geom mesh="pear"/></body>
  </worldbody>
  <equality><joint joint1="left" joint2="right"/></equality>
  <actuator>
    <position joint="a1"/><position joint="a2"/><position joint="a3"/><position joint="a4"/>
    <position joint="a5"/><position joint="a6"/><position joint="a7"/>
    <general name="grip" joint="left" gainprm="20" biastype="affine" biasprm="-20" ctrlrange="-0.5 0.5"/>
  </actuator>
</mujoco>
