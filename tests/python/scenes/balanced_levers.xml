<!-- Three damped levers, each with its centre of mass on its own hinge, and sunk into a fixed hub. Their
     body_invweight0 is 0, so the contacts get MuJoCo's largest stiffness, and some pull against each other. -->
<mujoco model="balanced_levers">
  <default>
    <joint axis="0 1 0" damping="0.1"/>
    <geom contype="0"/>
  </default>
  <worldbody>
    <geom name="hub" size="0.05" contype="1"/>
    <body pos="0.06 0 0.002">
      <joint name="first"/>
      <inertial pos="0 0 0" mass="0.02" diaginertia="1e-5 1e-5 1e-5"/>
      <geom size="0.02" pos="-0.004 0.002 0.003"/>
      <geom size="0.015" pos="-0.005 -0.004 -0.004"/>
    </body>
    <body pos="-0.06 0.003 0">
      <joint name="second"/>
      <inertial pos="0 0 0" mass="0.02" diaginertia="2e-5 2e-5 2e-5"/>
      <geom size="0.02" pos="0.003 0.002 0.005"/>
      <geom size="0.018" pos="0.002 -0.003 0.001"/>
    </body>
    <body pos="0 0.004 0.07">
      <joint name="third"/>
      <inertial pos="0 0 0" mass="0.02" diaginertia="1e-5 1e-5 1e-5"/>
      <geom size="0.02" pos="0.01 0 -0.008"/>
    </body>
  </worldbody>
</mujoco>
