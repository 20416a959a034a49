<!-- Driven levers strike their stops at random, so two worlds seldom have the same number of rows. -->
<mujoco>
  <option timestep="0.005" gravity="0 0 0"/>
  <default>
    <joint axis="0 1 0" range="-1 1" damping="0.01"/>
    <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02" contype="0" conaffinity="0"/>
    <motor ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body><joint name="left"/><geom/></body>
    <body pos="0 0.5 0"><joint name="right" range="-8 8"/><geom/></body>
  </worldbody>
  <actuator><motor joint="left"/><motor joint="right" gear="0.3"/></actuator>
  <sensor>
    <jointlimitpos joint="left"/>
    <jointlimitvel joint="left"/>
    <jointlimitfrc joint="left"/>
    <jointlimitpos joint="right"/>
    <jointlimitvel joint="right"/>
    <jointlimitfrc joint="right"/>
  </sensor>
</mujoco>
