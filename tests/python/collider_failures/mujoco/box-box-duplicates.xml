<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-21.0876617 9.70717716 22.3022194" quat="0.885215938 -0.15976049 -0.163413018 0.405173391">
      <geom name="a0" type="box" size="0.0562786981 0.0904021189 0.0375863723" contype="0" conaffinity="0"/>
    </body>
    <body pos="-21.0067673 9.54446983 22.1764507" quat="0.672120631 0.615770996 -0.203789234 0.357141256">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0729700699 0.110644788 0.0435722917" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
