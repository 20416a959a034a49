<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.166986808 -0.179930821 0.892896116 -0.377460986">
      <geom name="a0" type="cylinder" size="0.0541572981 0.149778128 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.111996889 0.15121758 0.156931296" quat="0.910844266 -0.337331921 -0.237841502 0.00113292667">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="0.0526071899 0.0951743424 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
