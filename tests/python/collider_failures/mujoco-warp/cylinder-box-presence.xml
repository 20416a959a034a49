<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.669061244 -0.313788593 0.665615737 0.104160592">
      <geom name="a0" type="cylinder" size="0.0824795961 0.182795539 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.333178818 -0.164989337 0.098569788" quat="0.739040256 -0.00638227537 -0.222007126 0.635996521">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0974517837 0.14369145 0.0871947631" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
