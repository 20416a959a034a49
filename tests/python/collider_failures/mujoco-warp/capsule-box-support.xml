<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.260402441 -0.20702143 0.203721821" quat="0.332622319 -0.623989105 -0.332622319 0.623989105">
      <geom name="a0" type="capsule" size="0.00100000005 0.160695523 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.469799161 -0.248162135 0.255479038" quat="-0.387426913 0.591523767 -0.387426913 -0.591523767">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0510978587 0.19448179 0.0682944134" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
